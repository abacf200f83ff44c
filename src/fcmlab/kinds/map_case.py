"""Wrapping a `Problem` as a case of a study, for the kinds that learn maps."""

from typing import Any

import numpy as np

from fcmlab.dtypes import Floats
from fcmlab.kinds.map_task import MapTask, split_weights
from fcmlab.kinds.protocol import Case
from fcmlab.problems.problem import Problem

DIMENSIONS = {
    "weights": ("source", "target"),
    "lagged_weights": ("lag", "source", "target"),
    "bias": ("target",),
}


class MapCase(Case):
    """A case whose task is a `MapTask`."""

    task: MapTask

    @property
    def problem(self) -> Problem:
        """The problem that the task learns."""
        return self.task.problem


def map_case(problem: Problem, *, refit: Problem | None = None, **parts: Any) -> MapCase:
    """Wrap a problem as a `Case` that also stores its concepts' names and baseline errors.

    Parameters
    ----------
    problem : Problem
    refit : Problem, optional
        A second problem that each run learns too.
    **parts
        Further `facts`, `arrays`, `hidden` values and so on, as `Case` takes them.

    Returns
    -------
    Case

    Examples
    --------
    >>> import fcmlab
    >>> case = map_case(fcmlab.transition_problem([[0.0, 1.0]], [[0.5, 0.5]]))
    >>> case.facts["persistence_train_error"]
    0.25
    """
    facts = (
        {"concept_count": problem.n_concepts} | _baseline_errors(problem) | parts.pop("facts", {})
    )
    concepts = {"concepts": (("concept",), np.array(problem.concepts, object))}
    arrays = concepts | parts.pop("arrays", {})
    return MapCase(task=MapTask(problem, refit), facts=facts, arrays=arrays, **parts)


def map_arrays(prefix: str, weights: Floats, order: int = 1) -> dict[str, Any]:
    """Split a known (feature, target) matrix into entries for `Case.arrays`, named with `prefix`.

    With the prefix `true_` they are `true_weights` and, if the map has further lags or a bias,
    `true_lagged_weights` and `true_bias`. Each value is (names of the dimensions, array).
    """
    parts = split_weights(weights, order).items()
    return {prefix + name: (DIMENSIONS[name], array) for name, array in parts}


def _baseline_errors(problem: Problem) -> dict[str, float]:
    """The errors of predicting the mean training target, and of predicting no change.

    They are named like `mean_train_error`. A problem without transitions has none.
    """
    if "transitions" not in problem.capabilities:
        return {}
    mean = problem.train.targets.mean(axis=0)
    errors = {}
    for name, part in (("train", problem.train), ("test", problem.test)):
        if part:
            for predictor, error in part.baseline_errors(mean, problem.loss).items():
                errors[f"{predictor}_{name}_error"] = error
    return errors
