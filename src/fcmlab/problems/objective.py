"""What a learner works on. It alone scores candidates, counts them and keeps the best."""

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
from fcmlab.problems.ledger import Ledger
from fcmlab.problems.population import Population, adopt
from fcmlab.problems.scoring import score_changed, take_better_columns
from fcmlab.problems.space import Space

GRADIENT_COST = 1  # evaluations beyond the one that goes with it: one more pass over the samples


class BudgetSpent(BaseException):
    """Ends a Python learner that asks for more than its budget. It is no error."""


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
    starts: Matrix32  # one row to start from, or none
    columns: Integers  # where in a candidate the weights of each term start
    sources: Indices  # the feature of each weight
    slots: Indices  # of each weight in `matrix`
    pieces: Indices  # where in a candidate each piece starts that one vector can move
    first_pieces: Indices  # of each term
    ledger: Ledger
    begun: int  # the ledger's count when this learner took over
    limit: int
    kernel: int  # the addresses of its code and of its data
    data: int
    # Working space.
    matrix: Matrix32  # [target, feature], of the candidate that was last scored
    flat: Vector32  # the same memory
    moved: Integers
    terms: Vector
    scratch: Vector32
    offered: Vector32
    last: Vector32
    last_terms: Vector
    # What a Python learner may read besides.
    space: Space
    candidate_shape: Any  # (size,), which is quicker to read here than from an array
    gradient: Gradient | None  # the kernel's, if the error has one
    inference: Inference
    train: Any  # the training Transitions, or the Goal of a control problem
    packed: Any  # the same as the kernel reads it

    @classmethod
    def over(
        cls,
        space: Space,
        kernel: Kernel,
        ledger: Ledger,
        limit: int,
        start: Vector32 | None,
        **facts: Any,
    ) -> Self:
        """An objective that stops when `ledger` has counted up to `limit`."""
        size = len(space.lower)
        columns = space.columns if kernel.separable else np.array([0, size])
        terms, matrix = len(columns) - 1, space.matrix.copy()
        return cls.of(
            lower=space.lower.copy(),
            upper=space.upper.copy(),
            starts=np.array([] if start is None else start, np.float32).reshape(-1, size),
            columns=columns,
            sources=space.sources,
            slots=space.slots,
            pieces=space.pieces.astype(np.uint32),
            first_pieces=np.searchsorted(space.pieces, columns).astype(np.uint32),
            ledger=ledger,
            begun=int(ledger.used[0]),
            limit=limit,
            kernel=kernel.code.address,
            data=kernel.data.address,
            matrix=matrix,
            flat=matrix.ravel(),
            moved=np.empty(terms, np.int64),
            terms=np.empty(terms),
            scratch=np.empty(kernel.scratch, np.float32),
            offered=np.empty(size, np.float32),
            last=np.zeros(size, np.float32),
            last_terms=np.full(terms, np.nan),
            space=space,
            candidate_shape=(size,),
            gradient=kernel.gradient,
            packed=kernel.data,
            **facts,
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
        """The evaluations left."""
        return self.limit - int(self.ledger.used[0])

    @property
    def progress(self) -> float:
        """The fraction of the budget that is spent."""
        return (int(self.ledger.used[0]) - self.begun) / (self.limit - self.begun)

    # Python learners

    @property
    def start(self) -> Vector32 | None:
        """The starting map or the result of the chain's previous link, if there is one."""
        return self.starts[0].copy() if len(self.starts) else None

    def weights(self, candidate: ArrayLike) -> Matrix:
        """`candidate` as a whole map, [feature, target]."""
        return self.space.weights(candidate)

    def __call__(self, candidates: ArrayLike, threshold: float = np.inf) -> Any:
        """The error of a candidate, or of each row of a batch, after clipping to the bounds.

        An error above `threshold` may come back as infinite, sooner.
        """
        candidates = np.asarray(candidates)
        if candidates.shape != self.candidate_shape:
            if candidates.shape[1:] != self.candidate_shape:
                self.space.check(candidates)
            return np.array([self(candidate, threshold) for candidate in candidates])
        self.offered[...] = candidates
        error = _score_offered.unchecked(self, threshold)  # type: ignore[attr-defined]
        if error >= 0:
            return error
        if error < 0:
            raise BudgetSpent
        raise InputError("the candidate holds NaN")

    def terms_of(self, candidate: ArrayLike) -> Vector:
        """The error of `candidate` as one term per target concept, for one evaluation."""
        self.space.check(candidate)
        self(candidate)
        return self.terms.copy()

    def error_and_gradient(self, candidate: ArrayLike) -> tuple[float, Vector]:
        """The error of `candidate`, and its exact gradient in the free weights."""
        if self.gradient is None:
            raise InputError("this problem has no gradient; use a search such as de")
        self.space.check(candidate)
        error = self(candidate)
        self.spend(GRADIENT_COST)
        return error, self.gradient(self.packed, self.matrix).take(self.slots)

    def spend(self, evaluations: int) -> None:
        """Pay for work that scores no candidate."""
        if evaluations > self.remaining:
            raise BudgetSpent
        self.ledger.charge(evaluations)

    def set_result(self, candidate: ArrayLike) -> None:
        """Make `candidate` the result, best or not. With no budget left it is still scored."""
        self.space.check(candidate)
        self.ledger.used[0] = min(self.ledger.used[0], self.limit - 1)
        self.ledger.best_error[0] = np.nan
        self(candidate)

    # Compiled learners

    @compiled
    def sample_uniform(self, rng: Random) -> Vector32:
        """A candidate drawn uniformly within the bounds."""
        lower, upper, candidate = self.lower, self.upper, rng.uniforms(self.size)
        for j in range(len(candidate)):
            candidate[j] = min(lower[j] + candidate[j] * (upper[j] - lower[j]), upper[j])
        return candidate

    @compiled
    def first(self, rng: Random) -> Vector32:
        """The starting map if there is one, or else a uniform candidate."""
        return self.starts[0].copy() if len(self.starts) else self.sample_uniform(rng)

    def populate(self, rng: Random, count: int) -> Population:
        """`count` scored candidates: one from `first`, and the rest uniform."""
        population = self.empty_population(count)
        for i in range(count):
            self.replace(population, i, self.sample_uniform(rng) if i else self.first(rng))
        return population

    def empty_population(self, count: int) -> Population:
        """Room for `count` members, each with an infinite error."""
        terms, errors = np.empty((count, len(self.terms))), np.empty(count)
        for i in range(count):
            errors[i] = np.inf
            for t in range(terms.shape[1]):
                terms[i, t] = np.nan
        return Population(np.zeros((count, self.size), np.float32), terms, errors)

    @without_refcounts
    def score(self, candidate: Vector32, threshold: float) -> float:
        """The error of a candidate outside any population, with its terms left in `terms`.

        An error above `threshold` may come back as infinite.
        """
        error = score_changed(self, candidate, self.last, self.last_terms, threshold)
        if error < np.inf:
            assign(self.last, candidate)
            assign(self.last_terms, self.terms)
        return error

    @without_refcounts
    def replace(self, population: Population, i: int, candidate: Vector32) -> float:
        """Score `candidate` and put it in the place of member `i`."""
        self.accept(population, i, candidate, np.inf)
        return float(population.errors[i])

    @without_refcounts
    def accept(self, population: Population, i: int, candidate: Vector32, threshold: float) -> bool:
        """Put `candidate` in the place of member `i` if its error is at most `threshold`."""
        member, terms = population.members[i], population.terms[i]
        error = score_changed(self, candidate, member, terms, threshold)
        accepted = error <= threshold and error < np.inf
        if accepted:
            adopt(population, i, candidate, self.terms, error)
        return accepted

    @without_refcounts
    def replace_if_better(
        self, population: Population, i: int, candidate: Vector32, per_column: bool
    ) -> bool:
        """Put `candidate` in the place of member `i` if it is better.

        With `per_column`, each column takes the place of the member's if its own term is lower.
        """
        member, terms, old_error = population.members[i], population.terms[i], population.errors[i]
        error = score_changed(self, candidate, member, terms, np.inf if per_column else old_error)
        if per_column and error < np.inf and old_error < np.inf:
            error = take_better_columns(self, candidate, member, terms)
            population.errors[i] = error
            self.ledger.keep(member, error)
        elif error < old_error:
            adopt(population, i, candidate, self.terms, error)
        return bool(error < old_error)


@compiled
def _score_offered(objective: Objective, threshold: float) -> float:
    """The error of `objective.offered`; -1 if the budget is spent, and NaN if it holds a NaN."""
    candidate, nans = objective.offered, 0
    for j in range(len(candidate)):
        nans += np.isnan(candidate[j])
    if nans or objective.remaining <= 0:
        return np.nan if nans else -1.0
    return objective.score(candidate, threshold)
