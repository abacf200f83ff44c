"""A bias, a higher order and the free-run loss, beside what a user could write in NumPy or JAX.

One core, float32, compilation excluded, on the memberships of a random walk on which nothing was
tuned. `error` is one call of the objective from Python on a fresh candidate, and `gradient` is the
error with its gradient, in µs. The rivals are concept-major with the sigmoid as one tanh; JAX runs
under `jit` and differentiates by itself. `fit` is the default learner in ms, beside SciPy's
L-BFGS-B on JAX's gradient from 0, each with its training error.
"""

import time
from itertools import cycle

import numpy as np
from scipy.optimize import minimize

import fcmlab
from benchmarks.bench import fastest, one_core
from fcmlab.problems.tracker import Tracker

MODELS = {
    "bias": {"bias": True},
    "order 3, bias": {"order": 3, "bias": True},
    "free run of 5": {"free_run": 5},
    "free run of 10, order 2, bias": {"free_run": 10, "order": 2, "bias": True},
}


def error_function(problem, xp):
    """The error as a function of a candidate, written in the array library `xp`.

    It holds for one unbroken series under the rule kosko at steepness 5.
    """
    size, lagged = problem.n_concepts, problem.order * problem.n_concepts
    inputs = xp.asarray(np.ascontiguousarray(problem.train.inputs.T, np.float32))
    targets = xp.asarray(np.ascontiguousarray(2 * problem.train.targets.T - 1, np.float32))
    count = sum(len(problem.train) - k for k in range(problem.free_run)) * size

    def error(x):
        matrix, features, total = 2.5 * x.reshape(size, -1), inputs, 0.0
        for k in range(problem.free_run):
            outputs = xp.tanh(matrix @ features)
            residuals = outputs - targets[:, k:]
            total += xp.vdot(residuals, residuals) if xp is np else xp.sum(residuals**2)
            if k + 1 < problem.free_run:
                older = features[: lagged - size, :-1], features[lagged:, :-1]
                features = xp.concatenate([0.5 + 0.5 * outputs[:, :-1], *older])
        return total / (4 * count)

    return error


def least_microseconds(function, candidates):
    """The least time of `function(candidate)` in µs, over calls repeated for 50 ms."""
    function(candidates[1])
    times, end = [], time.perf_counter() + 0.05
    for x in cycle(candidates):
        times.append(fastest(lambda x=x: function(x), 1)[0])
        if len(times) > 4 and time.perf_counter() > end:
            break
    return 1e6 * min(times)


def compare_with_rivals(label, problem):
    """One row of the table: the times of fcmlab and its rivals on `problem`."""
    import jax

    size = len(problem.space.lower)
    objective = problem.objective(Tracker.start(size, 10**9), 10**9, None)
    pair = np.random.default_rng(0).uniform(-0.3, 0.3, (2, size)).astype(np.float32)
    in_numpy, in_jax = error_function(problem, np), jax.jit(error_function(problem, jax.numpy))
    with_gradient = jax.jit(jax.value_and_grad(error_function(problem, jax.numpy)))
    assert np.allclose([in_numpy(pair[0]), in_jax(pair[0])], objective(pair[0]), rtol=1e-3)

    def jax_gradient(x):
        """JAX's error and gradient, in the types that SciPy takes."""
        error, gradient = with_gradient(x.astype(np.float32))
        return float(error), np.asarray(gradient, np.float64)

    def scipy_fit():
        """The error that L-BFGS-B reaches from 0 on JAX's gradient."""
        settings = {"method": "L-BFGS-B", "bounds": [(-1, 1)] * size}
        options = {"ftol": 1e-10, "gtol": 0}
        return minimize(jax_gradient, np.zeros(size), jac=True, options=options, **settings).fun

    calls = {
        "error": objective,
        "NumPy": in_numpy,
        "JAX": lambda x: float(in_jax(x)),
        "gradient": objective.error_and_gradient,
        "JAX's": jax_gradient,
    }
    row = {"model": label, "concepts": problem.n_concepts}
    row |= {name: least_microseconds(call, pair) for name, call in calls.items()}
    fcmlab.learn(problem, evaluations=200)
    for name, job in {"fit": lambda: fcmlab.learn(problem).train_error, "SciPy": scipy_fit}.items():
        seconds, error = fastest(job, 1)
        row[name] = f"{1e3 * seconds:,.0f} ({error:.6f})"
    return row


def measure():
    """Yield a row for each map size and model."""
    one_core()
    walk = np.random.default_rng(2).normal(size=2500).cumsum()
    for size in (5, 21):
        for label, model in MODELS.items():
            yield compare_with_rivals(label, fcmlab.series_problem(walk, size, 3, **model))
