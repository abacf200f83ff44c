"""Bounded linear regression of each target's net input, found by inverting the transfer."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np

from fcmlab.kernels.arithmetic.algebra import table
from fcmlab.kernels.arithmetic.elementary import log
from fcmlab.kernels.arithmetic.products import gram_of, matmul
from fcmlab.kernels.arithmetic.quadratic import minimise_columns
from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.arithmetic.shared_hessian import SharedHessian
from fcmlab.kernels.jit.compiling import Matrix, Table, Vector32, compiled
from fcmlab.learners.parameters import Range
from fcmlab.problems.objective import Objective
from fcmlab.validation import NonNegative

REGRESSION_COST = 2  # the products of the signals with each other, and with the net inputs
MANY_FEATURES = 64  # from here on, one inverse for all targets beats a factorisation for each

Ridge = Annotated[NonNegative, Range(1e-6, 1.0, log=True)]


def least_squares(objective: Objective, rng: Random, ridge: Ridge = 0.0) -> Vector32:
    """Minimise each net input's mean squared residual plus `ridge` Σ w², within the bounds."""
    signals, nets = linearised(objective)
    regression = Regression.of(signals, nets, ridge)
    return objective.space.candidate(regression.solve(objective.space.bounds))


def linearised(objective: Objective) -> tuple[Table, Table]:
    """The signals, and the net inputs that would give the targets exactly.

    A target that the transfer cannot reach takes the most extreme value in its column that it can.
    """
    train, inference = objective.train, objective.inference
    objective(objective.space.origin)  # the result, should the budget end here
    objective.spend(REGRESSION_COST)
    span = 1 - inference.floor
    signals, nets = table(inference.signals(train.inputs)), np.empty(train.targets.shape)
    _invert(table(train.targets), inference.floor, span * inference.steepness, nets)
    if inference.memory:
        nets -= signals[:, : objective.n_concepts]
    return signals, nets


@compiled
def _invert(targets: Table, floor: float, gain: float, nets: Matrix) -> None:
    """Write the logit of each target's place in the transfer's range, over `gain`."""
    count, size = targets.shape
    lowest, highest, reached = np.full(size, 0.5), np.full(size, 0.5), np.zeros(size)
    for n in range(count):
        for t in range(size):
            nets[n, t] = fraction = (targets[n, t] - floor) / (1 - floor)
            inside = (fraction > 1e-300) & (fraction < 1)
            lowest[t] = min(lowest[t], fraction if inside else 0.5)
            highest[t] = max(highest[t], fraction if inside else 0.5)
            reached[t] += inside
    for t in range(size):
        if not reached[t]:  # as in a column of 0s and 1s
            lowest[t], highest[t] = 0.5 - 0.49, 0.5 + 0.49
    for n in range(count):
        for t in range(size):
            fraction = min(max(nets[n, t], lowest[t]), highest[t])
            nets[n, t] = log(fraction / (1 - fraction)) / gain


@dataclass(frozen=True)
class Regression:
    """What a regression needs to know of its samples: the sums of their products."""

    gram: Matrix
    """(feature, feature)"""
    moments: Matrix
    """(feature, target)"""
    count: int
    ridge: float = 0.0

    @classmethod
    def of(cls, signals: Table, nets: Table, ridge: float = 0.0) -> "Regression":
        return cls(gram_of(signals), matmul(signals.T, nets), len(signals), ridge)

    def __add__(self, other: "Regression") -> "Regression":
        return Regression(
            self.gram + other.gram, self.moments + other.moments, self.count + other.count
        )

    def solve(
        self,
        bounds: tuple[Table, Table],
        l1: float = 0.0,
        start: Matrix | None = None,
        tolerance: float = 1e-14,
    ) -> Matrix:
        """Minimise each target's mean squared residual plus `ridge` Σ w² plus `l1` Σ |w|.

        With many features, all targets are solved together, to about `tolerance` as a fraction of
        the value. The exact method takes any that this leaves unsolved.
        """
        lower, upper = bounds
        hessian = self._shared.hessian
        moments = 2 * self.moments / self.count
        if start is None:
            start = np.clip(0.0, lower, upper)
        mostly_free = 2 * np.count_nonzero(lower < upper) > lower.size
        if len(moments) < MANY_FEATURES or not mostly_free:
            gradients = matmul(hessian, start) - moments
            return minimise_columns(gradients, hessian, start, lower, upper, l1)

        by_target, solved = self._shared.minimise(
            table(moments.T), table([lower.T, upper.T]), l1, table(start.T), tolerance
        )
        weights = by_target.T
        if not solved.all():
            rest = ~solved
            gradients = matmul(hessian, weights[:, rest]) - moments[:, rest]
            weights[:, rest] = minimise_columns(
                gradients, hessian, weights[:, rest], lower[:, rest], upper[:, rest], l1
            )
        return weights

    @cached_property
    def _shared(self) -> SharedHessian:
        gram = self.gram / self.count
        return SharedHessian(2 * (gram + np.diag(self.ridge + 1e-12 * gram.diagonal() + 1e-300)))
