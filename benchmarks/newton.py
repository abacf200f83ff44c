"""`gauss_newton` and `de_split` against SciPy's L-BFGS-B with an exact float64 NumPy gradient.

The reference is the best of five tightly converged L-BFGS-B starts. A gap is the error over the
reference, less 1. The race at 27 concepts is to within 0.01% of the reference, on one core: each
side gets the fewest iterations that take it there, and is timed as a whole call (best of 5).
L-BFGS-B's time is the lower of its start from 0 and the median of its random starts. The call to
`learn` also rescores the training and test data in float64, which L-BFGS-B is not asked to do.
"""

from itertools import count, product
from statistics import geometric_mean, median

import numpy as np
from scipy.optimize import minimize

import fcmlab
from benchmarks.bench import DATASETS, SIZES, fastest, one_core, problem_of

NEAR = 1 + 1e-4


def lbfgsb(problem, start, target=0.0):
    """The error that SciPy's L-BFGS-B reaches from `start`, stopping early at `target`."""
    x, t, size = problem.train.inputs * 5, problem.train.targets, problem.n_concepts

    def error_and_gradient(flat):
        y = x @ -flat.reshape(size, size)
        np.exp(y, out=y)
        y += 1
        np.reciprocal(y, out=y)
        residuals = y - t
        error = np.vdot(residuals, residuals)
        residuals *= y
        residuals *= 1 - y
        return error / t.size, (x.T @ residuals).ravel() * (2 / t.size)

    def stop(intermediate_result):
        """End the search once the error is at most `target`."""
        if intermediate_result.fun <= target:
            raise StopIteration

    options = {"ftol": 1e-15, "gtol": 1e-12, "maxiter": 10_000}
    bounds = [(-1, 1)] * size**2
    settings = {"jac": True, "bounds": bounds, "callback": stop, "options": options}
    return minimize(error_and_gradient, start, method="L-BFGS-B", **settings).fun


def random_starts(problem):
    """Five fixed random starts, as rows of flat weights."""
    return np.random.default_rng(0).uniform(-1, 1, (5, problem.n_concepts**2))


def times_to_target(problem, target):
    """Seconds to the error `target`: L-BFGS-B's, `learn`'s, and `learn`'s without rescoring."""

    def lbfgsb_seconds(start):
        """L-BFGS-B's seconds from `start` to the target; infinite if it does not get there."""
        seconds, error = fastest(lambda: lbfgsb(problem, start, target), 2)
        return seconds if error <= target else np.inf

    starts = random_starts(problem)
    theirs = min(lbfgsb_seconds(0 * starts[0]), median(map(lbfgsb_seconds, starts)))
    steps = next(n for n in count(1) if fcmlab.learn(problem, iterations=n).train_error <= target)
    whole, _ = fastest(lambda: fcmlab.learn(problem, iterations=steps), 5)
    return theirs, whole, min(fcmlab.learn(problem, iterations=steps).cpu_seconds for _ in range(5))


def measure():
    """Yield each learner's gaps, then the times on each problem of 27 concepts, then a summary."""
    one_core()
    references, gaps = {}, {"gauss_newton": [], "de_split": []}
    for point in product(DATASETS, SIZES, (2, 3)):
        problem = problem_of(*point)
        references[point] = min(lbfgsb(problem, start) for start in random_starts(problem))
        for name, found in gaps.items():
            found.append(fcmlab.learn(problem, name).train_error / references[point] - 1)
    for name, found in gaps.items():
        summary = {"median gap": median(found), "largest gap": max(found)}
        yield {"learner": name, "problems": len(found), **summary}

    ratios = []
    for dataset, dimensionality in product(DATASETS, (2, 3)):
        problem = problem_of(dataset, 27, dimensionality)
        theirs, ours, alone = times_to_target(
            problem, references[dataset, 27, dimensionality] * NEAR
        )
        ratios.append(theirs / ours)
        yield {
            "problem": f"{dataset}, dimensionality {dimensionality}",
            "L-BFGS-B, ms": theirs * 1e3,
            "gauss_newton, ms": ours * 1e3,
            "times sooner": ratios[-1],
            "without rescoring": theirs / alone,
            "to its own stop, ms": fastest(lambda p=problem: fcmlab.learn(p))[0] * 1e3,
        }
    yield {"times sooner, geometric mean": geometric_mean(ratios), "least": min(ratios)}
