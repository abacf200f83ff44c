"""Bounded linear regression of each target's net input, found by inverting the transfer.

A net input is the weighted sum that the transfer is applied to, so it is linear in the weights.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np

from fcmlab.kernels.arithmetic.algebra import as_float64
from fcmlab.kernels.arithmetic.elementary import log
from fcmlab.kernels.arithmetic.products import gram_matrix, matmul
from fcmlab.kernels.arithmetic.quadratic import minimise_columns
from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.arithmetic.shared_hessian import SharedHessian
from fcmlab.kernels.jit.compiling import ConstMatrix, Matrix, Vector32, compiled
from fcmlab.learners.parameters import Range
from fcmlab.problems.objective import Objective
from fcmlab.validation import NonNegative

REGRESSION_COST = 2  # evaluations: one for the Gram matrix, and one for the moments
MANY_FEATURES = 64  # from here on, one inverse for all targets beats a factorisation for each

Ridge = Annotated[NonNegative, Range(1e-6, 1.0, log=True)]


def least_squares(objective: Objective, rng: Random, ridge: Ridge = 0.0) -> Vector32:
    """Minimise each net input's mean squared residual plus `ridge` Σ w², within the bounds."""
    signals, nets = regression_data(objective)
    regression = Regression.of(signals, nets, ridge)
    return objective.space.candidate(regression.solve(objective.space.bounds))


def regression_data(objective: Objective) -> tuple[ConstMatrix, ConstMatrix]:
    """The linear regression's (sample, feature) signals and (sample, target) net inputs.

    Signals are the values that the weights multiply. The net inputs are those that would give the
    targets exactly, less the concept's own signal if the rule adds that. This also scores the
    candidate nearest to 0, as a fallback result, and spends `REGRESSION_COST` more evaluations.
    """
    train, inference = objective.train, objective.inference
    objective(objective.space.origin)  # the result, should the budget end here
    objective.spend(REGRESSION_COST)
    span = 1 - inference.floor
    signals = as_float64(inference.signals(train.inputs))
    nets = np.empty(train.targets.shape)
    _invert_transfer(as_float64(train.targets), inference.floor, span * inference.steepness, nets)
    if inference.memory:
        nets -= signals[:, : objective.n_concepts]
    return signals, nets


@compiled
def _invert_transfer(targets: ConstMatrix, floor: float, gain: float, nets: Matrix) -> None:
    """Write to `nets` the inverse transfer of `targets`: logit((y - floor) / (1 - floor)) / gain.

    A value outside the transfer's open range is first moved to the most extreme value of its column
    inside the range on the same side, or to the range's middle if that side has none. A column with
    no value inside but the middle is moved to 1% and 99% of the range.
    """
    count, size = targets.shape
    lowest, highest = np.full(size, 0.5), np.full(size, 0.5)
    for n in range(count):
        for t in range(size):
            nets[n, t] = fraction = (targets[n, t] - floor) / (1 - floor)
            inside = (fraction > 1e-300) & (fraction < 1)
            lowest[t] = min(lowest[t], fraction if inside else 0.5)
            highest[t] = max(highest[t], fraction if inside else 0.5)
    for t in range(size):
        if lowest[t] == highest[t]:  # as in a column of 0s and 1s, or of 0, 0.5 and 1
            lowest[t], highest[t] = 0.5 - 0.49, 0.5 + 0.49
    for n in range(count):
        for t in range(size):
            fraction = min(max(nets[n, t], lowest[t]), highest[t])
            nets[n, t] = log(fraction / (1 - fraction)) / gain


@dataclass(frozen=True)
class Regression:
    """The sufficient statistics of a linear regression of net inputs Y on signals X."""

    gram: Matrix
    """Xᵀ X, as (feature, feature)."""
    moments: Matrix
    """Xᵀ Y, as (feature, target)."""
    count: int
    """The number of samples."""
    ridge: float = 0.0

    @classmethod
    def of(cls, signals: ConstMatrix, nets: ConstMatrix, ridge: float = 0.0) -> "Regression":
        """The statistics of (sample, feature) `signals` and (sample, target) `nets`."""
        return cls(gram_matrix(signals), matmul(signals.T, nets), len(signals), ridge)

    def __add__(self, other: "Regression") -> "Regression":
        """The statistics of both sets of samples together, without a ridge."""
        return Regression(
            self.gram + other.gram, self.moments + other.moments, self.count + other.count
        )

    def solve(
        self,
        bounds: tuple[ConstMatrix, ConstMatrix],
        l1: float = 0.0,
        start: Matrix | None = None,
        tolerance: float = 1e-14,
    ) -> Matrix:
        """The (feature, target) weights within `bounds` that minimise the penalised error.

        The error is each target's mean squared residual plus `ridge` Σ w² plus `l1` Σ |w|. `bounds`
        is (lower, upper), and `start` is a first guess. `tolerance` is relative, and applies only
        to a large map of mostly free weights, whose targets are solved together by iteration. An
        active-set method solves all other maps, and any target that the iteration leaves
        unconverged.
        """
        lower, upper = bounds
        hessian = self._shared_hessian.hessian
        moments = 2 * self.moments / self.count
        if start is None:
            start = np.clip(0.0, lower, upper)
        mostly_free = 2 * np.count_nonzero(lower < upper) > lower.size
        if len(moments) < MANY_FEATURES or not mostly_free:
            gradients = matmul(hessian, start) - moments
            return minimise_columns(gradients, hessian, start, lower, upper, l1)

        by_target, solved = self._shared_hessian.minimise(
            as_float64(moments.T),
            as_float64([lower.T, upper.T]),
            l1,
            as_float64(start.T),
            tolerance,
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
    def _shared_hessian(self) -> SharedHessian:
        """The Hessian that all targets share, with a tiny ridge that keeps it invertible."""
        gram = self.gram / self.count
        return SharedHessian(2 * (gram + np.diag(self.ridge + 1e-12 * gram.diagonal() + 1e-300)))
