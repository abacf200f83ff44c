"""The objective that a user's learner is given: a thread-safe wrapper that hands out copies."""

from copy import deepcopy
from functools import cached_property
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fcmlab.dtypes import Floats, Integers
from fcmlab.errors import whole_number
from fcmlab.kernels.inference import Inference
from fcmlab.problems.objective import Objective


class UserObjective:
    """The first argument of your own learner. It scores candidates and keeps the best.

    A candidate is a flat array of the free weights, target by target. Every array that the
    objective hands out is the learner's own copy. Asking for more than the budget ends the run.

    Examples
    --------
    >>> import fcmlab
    >>> def guess(objective, rng):
    ...     while objective.remaining:
    ...         objective(rng.uniform(objective.lower, objective.upper))
    >>> problem = fcmlab.transition_problem([[0.0, 1.0]], [[0.5, 0.5]])
    >>> fcmlab.learn(problem, guess, evaluations=100).evaluations
    100
    """

    def __init__(self, objective: Objective) -> None:
        self._objective = objective
        self._lock = Lock()  # threads would share the objective's working space
        # A learner uses these at every evaluation, and they are quicker than the usual forms.
        self._score = objective.__call__
        self._used = objective.tracker.used.data  # a memoryview

    def __call__(self, candidates: ArrayLike, threshold: float = np.inf) -> Any:
        """The training error after clipping to the bounds. Each candidate costs one evaluation.

        Parameters
        ----------
        candidates : array of shape (size,) or (count, size)
        threshold : float, optional
            Scoring may stop early on an error above this, and return infinity.

        Returns
        -------
        float, or array of shape (count,)
        """
        self._lock.acquire()  # takes half as long as `with`
        try:
            return self._score(candidates, threshold)
        finally:
            self._lock.release()

    def terms_of(self, candidate: ArrayLike) -> Floats:
        """The terms that add up to the error (see `columns`). This costs one evaluation."""
        with self._lock:
            return self._objective.terms_of(candidate)

    def error_and_gradient(self, candidate: ArrayLike) -> tuple[float, Floats]:
        """The error and its gradient by the free weights, at `candidate` clipped to the bounds.

        This costs two evaluations. Raises an InputError if the problem has no gradient.
        """
        with self._lock:
            return self._objective.error_and_gradient(candidate)

    def spend(self, evaluations: int) -> None:
        """Count `evaluations` against the budget, for work that scores no candidate."""
        evaluations = whole_number("the evaluations to spend", evaluations)
        with self._lock:
            self._objective.spend(max(evaluations, 0))

    def weights(self, candidate: ArrayLike) -> Floats:
        """`candidate` as a whole (feature, target) matrix, with the pinned weights filled in."""
        return self._objective.weights(candidate)

    @property
    def size(self) -> int:
        """The number of free weights."""
        return self._objective.size

    @property
    def n_concepts(self) -> int:
        """The number of concepts, which are the columns of the weight matrix."""
        return self._objective.n_concepts

    @property
    def n_features(self) -> int:
        """The number of features, which are the rows of the weight matrix."""
        return self._objective.n_features

    @property
    def lower(self) -> NDArray[np.float32]:
        """The lower bound of each free weight."""
        return self._objective.lower.copy()

    @property
    def upper(self) -> NDArray[np.float32]:
        """The upper bound of each free weight."""
        return self._objective.upper.copy()

    @property
    def start(self) -> NDArray[np.float32] | None:
        """The candidate to start from, or None.

        It is the problem's starting map or, in a chain of learners, the previous learner's result.
        """
        return self._objective.start

    @property
    def columns(self) -> Integers:
        """The offsets that divide a candidate among the terms of the error.

        Term `t` depends on `candidate[columns[t]:columns[t + 1]]` alone. A one-step loss has a term
        for each target concept, and any other error is a single term.
        """
        return self._objective.columns.copy()

    @property
    def remaining(self) -> int:
        """The number of evaluations that this learner has left."""
        return self._objective.limit - self._used[0]

    @property
    def progress(self) -> float:
        """The fraction of this learner's own budget that is spent, from 0 to 1."""
        return self._objective.progress

    @property
    def inference(self) -> Inference:
        """The rule, the transfer and its steepness."""
        return self._objective.inference

    @cached_property
    def train(self) -> Any:
        """The training `Transitions`, or the goal of a control problem; never test data."""
        return deepcopy(self._objective.train)
