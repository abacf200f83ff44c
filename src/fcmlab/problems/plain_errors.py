"""The errors of many maps on one problem, from the formula in NumPy, to check stored errors."""

import numpy as np

from fcmlab.dtypes import Floats
from fcmlab.problems.losses import Transitions
from fcmlab.problems.problem import Problem

MAX_RESIDUALS = 2**15  # that are computed at once; more would not stay in the cache
MAX_PRODUCT = 2**18  # multiply-adds in one product; for more, BLAS would wake its threads
MIN_SAMPLES = 64  # in one product, however large the map


def plain_errors_of_many(problem: Problem, weights: Floats) -> tuple[Floats, Floats]:
    """The training and the test error of each map in `weights`, which is (map, feature, target).

    The errors equal those of `Problem.plain_errors` but for rounding, and are NaN without test
    data. One-step errors are computed for many maps at once, which is faster than a call for each.
    """
    train, test = problem.train, problem.test
    if not isinstance(train, Transitions) or problem.free_run > 1:
        errors = np.array([problem.plain_errors(one) for one in weights])
        return errors[:, 0], errors[:, 1]
    test_errors = (
        _one_step_errors(problem, test, weights) if test else np.full(len(weights), np.nan)
    )
    return _one_step_errors(problem, train, weights), test_errors


def _one_step_errors(problem: Problem, transitions: Transitions, weights: Floats) -> Floats:
    """The mean loss of each map's one-step predictions of `transitions`."""
    inference = problem.inference
    with_memory = weights + inference.memory * np.eye(*weights.shape[1:])
    loss_of = np.abs if problem.loss == "absolute" else np.square
    n_samples = max(MIN_SAMPLES, MAX_PRODUCT // weights[0].size)

    totals = np.zeros(len(weights))
    for first_sample in range(0, len(transitions), n_samples):
        samples = slice(first_sample, first_sample + n_samples)
        signals = inference.signals(transitions.inputs[samples])
        targets = transitions.targets[samples]
        n_maps = max(1, MAX_RESIDUALS // targets.size)
        for first_map in range(0, len(weights), n_maps):
            maps = slice(first_map, first_map + n_maps)
            residuals = inference.activate(signals @ with_memory[maps])
            residuals -= targets  # (map, sample, concept)
            totals[maps] += loss_of(residuals, out=residuals).sum(axis=(1, 2))
    errors: Floats = totals / transitions.targets.size
    return errors
