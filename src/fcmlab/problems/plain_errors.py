"""The errors of many maps on one problem, from the formula in NumPy, to check stored errors."""

import numpy as np

from fcmlab.dtypes import Floats
from fcmlab.problems.losses import Transitions
from fcmlab.problems.problem import Problem

MAX_RESIDUALS = 2**15  # that are computed at once; more would not stay in the cache


def plain_errors_of_many(problem: Problem, weights: Floats) -> tuple[Floats, Floats]:
    """The training and the test error of each map in `weights`, which is (map, feature, target).

    They equal those of `Problem.plain_errors` but for rounding. Small one-step problems are
    computed for many maps at once, since a call for each would be spent mostly in Python.
    """
    train, test = problem.train, problem.test
    is_one_step = isinstance(train, Transitions) and problem.free_run == 1
    if not is_one_step or train.targets.size > MAX_RESIDUALS:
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
    by_target = np.ascontiguousarray(with_memory.transpose(0, 2, 1))
    signals = np.ascontiguousarray(inference.signals(transitions.inputs).T)
    targets = np.ascontiguousarray(transitions.targets.T)
    loss_of = np.abs if problem.loss == "absolute" else np.square

    errors = np.empty(len(weights))
    step = max(1, MAX_RESIDUALS // targets.size)
    for first in range(0, len(weights), step):
        residuals = inference.activate(by_target[first : first + step] @ signals)
        residuals -= targets  # (map, concept, sample)
        errors[first : first + step] = loss_of(residuals, out=residuals).mean(axis=(1, 2))
    return errors
