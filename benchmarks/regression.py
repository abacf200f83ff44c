"""The regression learners on large maps, beside what a user could run instead, on one core.

Each map has 3,000 samples of uniform states, and targets with noise of standard deviation 0.02.
Its weights are uniform within ±1, with 12 sources a target on average. Our times are of a first
call to `learn` on the problem, which also hashes, packs and rescores the data.

`gauss_newton`'s rival is float32 NumPy: regression on the inverse transfer, then gradient steps
preconditioned by the inverse Gram matrix, timed to within 0.03% of the optimum. The optimum is that
of `gauss_newton` at a tolerance of 1e-8.

`Lasso` gets one penalty, where `lasso` cross-validates, and an intercept, without which it does not
converge. Without `precompute` it is timed on a tenth of the targets, times 10.
"""

import time

import numpy as np
from scipy.special import expit, logit
from sklearn.linear_model import Lasso, Ridge

import fcmlab
from benchmarks.bench import one_core

SAMPLES, NOISE, SOURCES = 3000, 0.02, 12


def noisy_samples(size, sources=SOURCES, noise=NOISE):
    """The inputs and noisy targets of a random map with about `sources` edges into each concept."""
    rng = np.random.default_rng(size)
    weights = rng.uniform(-1, 1, (size, size)) * (rng.random((size, size)) < sources / size)
    np.fill_diagonal(weights, 0)
    inputs = rng.random((SAMPLES, size))
    return inputs, expit(inputs + inputs @ weights) + rng.normal(0, noise, inputs.shape)


def net_inputs(inputs, targets):
    """The weighted sums that would give `targets` under the rule `modified`."""
    return logit(targets.clip(0.01, 0.99)) - inputs


def numpy_descent(inputs, targets, goal, max_steps=200):
    """The NumPy rival of `gauss_newton`. Returns whether it reached the error `goal` in time."""
    x, t = inputs.astype(np.float32), targets.astype(np.float32)
    inverse = np.linalg.inv(inputs.T @ inputs).astype(np.float32)

    def solve(moments):
        """The least-squares weights for these `moments`, with the diagonal pinned to 0."""
        step = inverse @ moments
        return step - inverse * (step.diagonal() / inverse.diagonal())

    weights = solve(x.T @ net_inputs(x, t)).clip(-1, 1)
    for _ in range(max_steps):
        y = 0.5 + 0.5 * np.tanh(0.5 * (x + x @ weights))
        residuals, slopes = y - t, y * (1 - y)
        if np.mean(residuals * residuals) <= goal:
            return True
        step = solve(x.T @ (residuals * slopes))
        change = slopes * (x @ step)
        lengths = (residuals * change).sum(axis=0) / ((change * change).sum(axis=0) + 1e-30)
        weights = (weights - lengths * step).clip(-1, 1)
    return False


def timed(job, *arguments, **settings):
    """Call `job`, and return its CPU seconds and its result."""
    start = time.process_time()
    result = job(*arguments, **settings)
    return time.process_time() - start, result


def compare_with_rival(name, data, rival, seconds):
    """Time the learner `name` on `data`. Returns its fit, and a row with the rival's time too."""
    ours, fit = timed(fcmlab.learn, fcmlab.transition_problem(*data), name)
    row = {"learner": name, "concepts": data[0].shape[1], "seconds": ours}
    return fit, row | {"rival": rival, "its seconds": seconds, "ours over its": ours / seconds}


def measure():
    """Yield a row for each learner, map size and rival."""
    one_core()
    for name in ("gauss_newton", "least_squares", "lasso"):  # compiles
        fcmlab.learn(fcmlab.transition_problem(*noisy_samples(70)), name)

    for size in (300, 450, 600, 1000):
        data = noisy_samples(size)
        optimum = fcmlab.learn(fcmlab.transition_problem(*data), tolerance=1e-8).train_error
        seconds, arrived = timed(numpy_descent, *data, optimum * 1.0003)
        fit, row = compare_with_rival(
            "gauss_newton", data, "NumPy" if arrived else "NumPy, stalled", seconds
        )
        yield row | {"gap to the optimum": fit.train_error / optimum - 1}

    data = noisy_samples(600)
    seconds, _ = timed(lambda: Ridge(1e-6, fit_intercept=False).fit(data[0], net_inputs(*data)))
    yield compare_with_rival("least_squares", data, "Ridge", seconds)[1]
    for rival, precompute in (("Lasso", False), ("Lasso(precompute=True)", True)):
        targets = net_inputs(*data)[:, :: 1 if precompute else 10]
        seconds, _ = timed(Lasso(0.002, precompute=precompute).fit, data[0], targets)
        yield compare_with_rival("lasso", data, rival, seconds * 600 / targets.shape[1])[1]
