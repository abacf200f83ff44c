"""The objective that a learner minimises. It scores candidates, counts them and keeps the best.

A candidate is a flat float32 array of a map's free weights. A column is the weights into one target
concept. The error is a sum of terms: one for each column under the one-step loss, and otherwise a
single term.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from fcmlab.errors import InputError
from fcmlab.kernels.arithmetic.arrays import assign
from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.inference import Inference
from fcmlab.kernels.jit.calling import Gradient, Kernel
from fcmlab.kernels.jit.compiling import (
    Indices,
    Integers,
    Matrix,
    Matrix32,
    Vector,
    Vector32,
    compiled,
    without_refcounts,
)
from fcmlab.kernels.jit.structs import Struct
from fcmlab.problems.population import Population, set_member
from fcmlab.problems.scoring import score_changed, take_better_columns
from fcmlab.problems.space import Space
from fcmlab.problems.tracker import Tracker

GRADIENT_COST = 1  # evaluations, on top of one for the error: a second pass over the samples


class BudgetSpent(BaseException):
    """Raised to end a Python learner that asks for more than its budget. The run ends normally."""


class Estimate(NamedTuple):
    """What a learner returns if it knows how likely each edge is.

    Attributes
    ----------
    weights : array
        A candidate, or a (feature, target) matrix.
    probabilities : array of shape (n_concepts, n_concepts)
        The probability of each edge, as [source, target]. It becomes `Fit.probabilities`.
    """

    weights: ArrayLike
    probabilities: ArrayLike


class Objective(Struct):
    """The objective of the built-in learners. A user's learner gets a `UserObjective` around it."""

    lower: Vector32
    upper: Vector32
    starts: Matrix32  # the candidate to start from as its one row, or no rows
    columns: Integers  # where in a candidate the weights of each term start, and the last end
    sources: Indices  # the feature of each free weight
    slots: Indices  # the index of each free weight in `flat`
    pieces: Indices  # as in `Space`
    first_pieces: Indices  # the index in `pieces` at which each term starts
    tracker: Tracker
    used_before: int  # the evaluations that had been used when this learner started
    limit: int  # the count of used evaluations at which it must stop
    kernel: int  # the address of the kernel's code
    data: int  # the address of the kernel's data
    # Working space.
    matrix: Matrix32  # [target, feature], of the candidate that was last scored
    flat: Vector32  # a flat view of `matrix`
    changed_terms: Integers  # the terms that have to be computed again
    terms: Vector  # of the candidate that was last scored
    scratch: Vector32  # for the kernel
    submitted: Vector32  # the candidate that a Python learner passed in
    last: Vector32  # the candidate that `score` last scored in full
    last_terms: Vector
    # Fields that only Python sees.
    space: Space
    candidate_shape: Any  # (size,), which is quicker to read here than from an array
    gradient: Gradient | None  # the kernel's, if the error has one
    inference: Inference
    train: Any  # the training Transitions, or the Goal of a control problem
    packed: Any  # `train` as the kernel reads it: Samples, FreeRuns or a PackedGoal

    @classmethod
    def build(
        cls,
        space: Space,
        kernel: Kernel,
        tracker: Tracker,
        limit: int,
        start: Vector32 | None,
        inference: Inference,
        train: Any,
    ) -> Self:
        """Build an objective that scores with `kernel` until `tracker` counts `limit` evaluations.

        `start` is the candidate that the learner should start from, if any. `train` is the training
        `Transitions`, or the `Goal` of a control problem.
        """
        size = len(space.lower)
        columns = space.columns if kernel.separable else np.array([0, size])
        terms = len(columns) - 1
        matrix = space.matrix.copy()
        return cls.of(
            lower=space.lower.copy(),
            upper=space.upper.copy(),
            starts=np.array([] if start is None else start, np.float32).reshape(-1, size),
            columns=columns,
            sources=space.sources,
            slots=space.slots,
            pieces=space.pieces.astype(np.uint32),
            first_pieces=np.searchsorted(space.pieces, columns).astype(np.uint32),
            tracker=tracker,
            used_before=int(tracker.used[0]),
            limit=limit,
            kernel=kernel.code.address,
            data=kernel.data.address,
            matrix=matrix,
            flat=matrix.ravel(),
            changed_terms=np.empty(terms, np.int64),
            terms=np.empty(terms),
            scratch=np.empty(kernel.scratch, np.float32),
            submitted=np.empty(size, np.float32),
            last=np.zeros(size, np.float32),
            last_terms=np.full(terms, np.nan),
            space=space,
            candidate_shape=(size,),
            gradient=kernel.gradient,
            packed=kernel.data,
            inference=inference,
            train=train,
        )

    @property
    def size(self) -> int:
        """The number of free weights."""
        return len(self.lower)

    @property
    def n_concepts(self) -> int:
        return len(self.matrix)

    @property
    def n_features(self) -> int:
        return int(self.matrix.shape[1])

    @property
    def remaining(self) -> int:
        """The number of evaluations that this learner has left."""
        return self.limit - int(self.tracker.used[0])

    @property
    def progress(self) -> float:
        """The fraction of this learner's own budget that is spent, from 0 to 1."""
        return (int(self.tracker.used[0]) - self.used_before) / (self.limit - self.used_before)

    # Python learners

    @property
    def start(self) -> Vector32 | None:
        """A copy of the candidate to start from, or None.

        It is the problem's starting map or, in a chain of learners, the previous learner's result.
        """
        return self.starts[0].copy() if len(self.starts) else None

    def weights(self, candidate: ArrayLike) -> Matrix:
        """`candidate` as a whole (feature, target) matrix, with the pinned weights filled in."""
        return self.space.weights(candidate)

    def __call__(self, candidates: ArrayLike, threshold: float = np.inf) -> Any:
        """The error of a candidate, or of each row of a batch, after clipping a copy to the bounds.

        Each candidate costs one evaluation. Scoring may stop early on an error above `threshold`,
        and return infinity. Raises `BudgetSpent` if no evaluation is left.
        """
        candidates = np.asarray(candidates)
        if candidates.shape != self.candidate_shape:
            if candidates.shape[1:] != self.candidate_shape:
                self.space.check(candidates)
            return np.array([self(candidate, threshold) for candidate in candidates])
        self.submitted[...] = candidates
        error = _score_submitted.unchecked(self, threshold)  # type: ignore[attr-defined]
        if error >= 0:
            return error
        if error < 0:
            raise BudgetSpent
        raise InputError("the candidate holds NaN")

    def terms_of(self, candidate: ArrayLike) -> Vector:
        """The terms that add up to the error of `candidate`. This costs one evaluation."""
        self.space.check(candidate)
        self(candidate)
        return self.terms.copy()

    def error_and_gradient(self, candidate: ArrayLike) -> tuple[float, Vector]:
        """The error and its gradient by the free weights, at `candidate` clipped to the bounds.

        This costs two evaluations. Raises an InputError if the problem has no gradient.
        """
        if self.gradient is None:
            raise InputError("this problem has no gradient; use a search such as de")
        self.space.check(candidate)
        error = self(candidate)
        self.spend(GRADIENT_COST)
        return error, self.gradient(self.packed, self.matrix).take(self.slots)

    def spend(self, evaluations: int) -> None:
        """Count `evaluations` against the budget, for work that scores no candidate.

        If fewer are left, this counts none and raises `BudgetSpent`.
        """
        if evaluations > self.remaining:
            raise BudgetSpent
        self.tracker.add_evaluations(evaluations)

    def set_result(self, candidate: ArrayLike) -> None:
        """Score `candidate` and make it the run's result, even if an earlier one was better.

        This takes one evaluation, which is waived if the budget is spent.
        """
        self.space.check(candidate)
        self.tracker.used[0] = min(self.tracker.used[0], self.limit - 1)
        self.tracker.best_error[0] = np.nan
        self(candidate)

    # Compiled learners

    @compiled
    def sample_uniform(self, rng: Random) -> Vector32:
        """A candidate drawn uniformly within the bounds."""
        lower, upper = self.lower, self.upper
        candidate = rng.uniforms(self.size)
        for j in range(len(candidate)):
            candidate[j] = min(lower[j] + candidate[j] * (upper[j] - lower[j]), upper[j])
        return candidate

    @compiled
    def initial_candidate(self, rng: Random) -> Vector32:
        """The candidate to start from if there is one, or else a uniform random candidate."""
        return self.starts[0].copy() if len(self.starts) else self.sample_uniform(rng)

    def populate(self, rng: Random, count: int) -> Population:
        """`count` scored candidates: the first from `initial_candidate`, and the rest uniform.

        If the budget runs out, the remaining members are placeholders with an infinite error.
        """
        population = self.empty_population(count)
        for i in range(count):
            self.replace(
                population, i, self.sample_uniform(rng) if i else self.initial_candidate(rng)
            )
        return population

    def empty_population(self, count: int) -> Population:
        """A population of `count` placeholders, each with an infinite error and unknown terms."""
        terms, errors = np.empty((count, len(self.terms))), np.empty(count)
        for i in range(count):
            errors[i] = np.inf
            for t in range(terms.shape[1]):
                terms[i, t] = np.nan
        return Population(np.zeros((count, self.size), np.float32), terms, errors)

    @without_refcounts
    def score(self, candidate: Vector32, threshold: float) -> float:
        """Clip `candidate` in place and return its error, leaving its terms in `terms`.

        The error is infinite if the budget is spent, and may be if it is above `threshold`.
        """
        error = score_changed(self, candidate, self.last, self.last_terms, threshold)
        if error < np.inf:
            assign(self.last, candidate)
            assign(self.last_terms, self.terms)
        return error

    @without_refcounts
    def replace(self, population: Population, i: int, candidate: Vector32) -> float:
        """Score `candidate` and make it member `i`, even if worse. Returns the member's error.

        If the budget is spent, the member stays as it was. Otherwise `candidate` is clipped in
        place.
        """
        self.accept(population, i, candidate, np.inf)
        return float(population.errors[i])

    @without_refcounts
    def accept(self, population: Population, i: int, candidate: Vector32, threshold: float) -> bool:
        """Score `candidate`, and make it member `i` if its error is at most `threshold`.

        Returns whether it was accepted, which it never is once the budget is spent. Scoring clips
        `candidate` in place.
        """
        member, terms = population.members[i], population.terms[i]
        error = score_changed(self, candidate, member, terms, threshold)
        accepted = error <= threshold and error < np.inf
        if accepted:
            set_member(population, i, candidate, self.terms, error)
        return accepted

    @without_refcounts
    def replace_if_better(
        self, population: Population, i: int, candidate: Vector32, per_column: bool
    ) -> bool:
        """Score `candidate`, and make it member `i` if it is better. Returns whether `i` improved.

        With `per_column`, the member instead takes each column in which the candidate has the lower
        term. Scoring clips `candidate` in place.
        """
        member, terms, old_error = population.members[i], population.terms[i], population.errors[i]
        error = score_changed(self, candidate, member, terms, np.inf if per_column else old_error)
        if per_column and error < np.inf and old_error < np.inf:
            error = take_better_columns(self, candidate, member, terms)
            population.errors[i] = error
            self.tracker.keep_if_best(member, error)
        elif error < old_error:
            set_member(population, i, candidate, self.terms, error)
        return bool(error < old_error)


@compiled
def _score_submitted(objective: Objective, threshold: float) -> float:
    """The error of `objective.submitted`; NaN if it holds a NaN, or -1 if the budget is spent."""
    candidate = objective.submitted
    nans = 0
    for j in range(len(candidate)):
        nans += np.isnan(candidate[j])
    if nans or objective.remaining <= 0:
        return np.nan if nans else -1.0
    return objective.score(candidate, threshold)
