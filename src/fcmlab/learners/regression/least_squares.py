"""Bounded linear regression of each target's net input, found by inverting the transfer."""

from dataclasses import dataclass

import numpy as np

from fcmlab.kernels.arithmetic.algebra import matmul, table
from fcmlab.kernels.arithmetic.elementary import log
from fcmlab.kernels.arithmetic.quadratic import minimise_columns
from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import Matrix, Table, Vector32, compiled
from fcmlab.problems.objective import Objective
from fcmlab.validation import NonNegative

REGRESSION_PRICE = 2  # the products of the signals with each other, and with the net inputs


def least_squares(objective: Objective, rng: Random, ridge: NonNegative = 0.0) -> Vector32:
    signals, nets = linearised(objective)
    return objective.space.candidate(
        Regression.of(signals, nets).solve(objective.space.bounds, ridge=ridge)
    )


def linearised(objective: Objective) -> tuple[Table, Table]:
    """The signals, and the net inputs that would give the targets exactly.

    A target that the transfer cannot reach takes the most extreme value in its column that it can.
    """
    space, inference = objective.space, objective.inference
    objective(space.origin)  # the result, should the budget end here
    objective.spend(REGRESSION_PRICE)
    span = 1 - inference.floor
    shares = (objective.train.targets - inference.floor) / span
    inside = (shares > 1e-300) & (shares < 1)
    least = shares.min(axis=0, where=inside, initial=0.5)
    most = shares.max(axis=0, where=inside, initial=0.5)
    blind = ~inside.any(axis=0)  # as a column of 0s and 1s is
    logits = _logits(table(np.clip(shares, least - 0.49 * blind, most + 0.49 * blind)))
    signals = table(inference.signals(objective.train.inputs))
    own = signals[:, : objective.n_concepts]
    return signals, logits / (span * inference.steepness) - inference.memory * own


@dataclass(frozen=True)
class Regression:
    """What a regression needs to know of its samples."""

    gram: Matrix
    moments: Matrix
    count: int

    @classmethod
    def of(cls, signals: Table, nets: Table) -> "Regression":
        return cls(matmul(signals.T, signals), matmul(signals.T, nets), len(signals))

    def __add__(self, other: "Regression") -> "Regression":
        return Regression(
            self.gram + other.gram, self.moments + other.moments, self.count + other.count
        )

    def solve(
        self,
        bounds: tuple[Table, Table],
        ridge: float = 0.0,
        l1: float = 0.0,
        start: Matrix | None = None,
    ) -> Matrix:
        """Minimise each target's mean squared miss plus `ridge` Σ w² plus `l1` Σ |w|."""
        gram = self.gram / self.count
        curvature = 2 * (gram + np.diag(ridge + 1e-12 * gram.diagonal() + 1e-300))
        start = np.clip(0.0, *bounds) if start is None else start
        gradients = matmul(curvature, start) - 2 * self.moments / self.count
        return minimise_columns(gradients, curvature, start, *bounds, l1)


@compiled
def _logits(shares: Table) -> Matrix:
    logits = np.empty(shares.shape)
    for n in range(len(shares)):
        for t in range(shares.shape[1]):
            logits[n, t] = log(shares[n, t] / (1 - shares[n, t]))
    return logits
