"""Many large bounded quadratics with one Hessian, solved together through one inverse.

Each row of a matrix here is one problem. A row's result does not depend on the other rows.
"""

from functools import cached_property

import numpy as np

from fcmlab.dtypes import Flags, Floats
from fcmlab.kernels.arithmetic.products import RightFactor, matmul
from fcmlab.kernels.jit.compiling import Matrix, Table, Vector, compiled
from fcmlab.kernels.jit.threads import split_evenly, spread, threads_for

SMALLEST_BLOCK = 24  # of `_inverse_factor`
PASSES = 100  # of `project`, at most
ROUNDS, ROUND = 30, 10  # ADMM checks its rows after each round of so many iterations
SPARSE = 0.2  # ADMM is slow on a row with a smaller fraction of its coordinates off 0


class SharedHessian:
    """Minimises x·H·x / 2 - m·x + l1 Σ|x| within bounds, for each row m of some `moments`."""

    def __init__(self, hessian: Floats) -> None:
        self.hessian, self.diagonal = hessian, hessian.diagonal().copy()

    @cached_property
    def inverse(self) -> Matrix:
        return _inverse(self.hessian)

    @cached_property
    def times_inverse(self) -> RightFactor:
        return RightFactor(self.inverse)

    def project(
        self, x: Matrix, multipliers: Matrix, lower: Table, upper: Table, tolerances: Vector
    ) -> None:
        """Move each row of `x` to the nearest point within the bounds, in the Hessian's metric.

        `multipliers` are those of the bounds: zeros, or a guess that `x` already takes account of.
        They are updated too. `tolerances` are squared distances.
        """
        _project(self.inverse, self.diagonal, x, multipliers, lower, upper, tolerances)

    def minimise(
        self, moments: Floats, bounds: Floats, l1: float, start: Floats, tolerance: float
    ) -> tuple[Floats, Flags]:
        """The minima, and which of them are within about `tolerance`, as a fraction, in value."""
        if l1:
            return self._admm(moments, bounds, l1, start, tolerance)
        x = np.ascontiguousarray(moments @ self.times_inverse)
        tolerances, multipliers = 1e-3 * tolerance * (x * moments).sum(axis=1), np.zeros(x.shape)
        lower, upper = np.ascontiguousarray(bounds)
        threads = threads_for(x.size * len(self.diagonal))

        def project_rows(rows: slice) -> None:
            self.project(x[rows], multipliers[rows], lower[rows], upper[rows], tolerances[rows])

        spread(project_rows, split_evenly(len(x), threads), threads)
        return x, self._is_minimum(x, moments, bounds, 0.0, tolerance)

    @cached_property
    def _times_hessian(self) -> RightFactor:
        return RightFactor(self.hessian)

    @cached_property
    def _splitting(self) -> tuple[float, RightFactor]:
        """ADMM's penalty ρ, and ρ (H + ρ I)⁻¹.

        ρ is the median pivot, a typical eigenvalue that the few huge ones do not sway.
        """
        lift = np.diag(0.01 * self.diagonal)
        rho = 1 / float(np.median(_inverse_factor(self.hessian + lift).diagonal() ** 2))
        return rho, RightFactor(rho * _inverse(self.hessian + rho * np.eye(len(lift))))

    def _admm(
        self, moments: Floats, bounds: Floats, l1: float, start: Floats, tolerance: float
    ) -> tuple[Floats, Flags]:
        """The alternating direction method of multipliers (Boyd et al., 2011, section 6.4).

        A sparse row is left unsolved after one round, as a start for an active-set method.
        """
        rho, smoother = self._splitting
        x, solved, threshold = start.copy(), np.zeros(len(start), bool), l1 / rho
        duals = np.clip((moments - x @ self._times_hessian) / rho, -threshold, threshold)
        rows = np.arange(len(x))
        for _ in range(ROUNDS):
            z, u, m, (lower, upper) = x[rows], duals[rows], moments[rows] / rho, bounds[:, rows]
            for _ in range(ROUND):
                u += (m + z - u) @ smoother
                z = np.minimum(np.maximum(u - np.clip(u, -threshold, threshold), lower), upper)
                u -= z
            x[rows], duals[rows] = z, u
            solved[rows] = self._is_minimum(z, moments[rows], bounds[:, rows], l1, tolerance)
            rows = rows[~solved[rows] & (np.count_nonzero(z, axis=1) > SPARSE * z.shape[1])]
            if not len(rows):
                break
        return x, solved

    def _is_minimum(
        self, x: Floats, moments: Floats, bounds: Floats, l1: float, tolerance: float
    ) -> Flags:
        """Whether moving the coordinates one by one could gain next to nothing."""
        aim, threshold = x + (moments - x @ self._times_hessian) / self.diagonal, l1 / self.diagonal
        move = np.clip(aim - np.clip(aim, -threshold, threshold), *bounds) - x
        gain = (move * move * self.diagonal).sum(axis=1)
        return np.asarray(gain <= tolerance * np.abs(x * moments).sum(axis=1))


def _inverse(matrix: Floats) -> Matrix:
    factor = _inverse_factor(matrix)
    return matmul(factor.T, factor)


def _inverse_factor(matrix: Floats) -> Floats:
    """The inverse of the lower Cholesky factor, by halves, so that the work is in products.

    A pivot that rounding has cancelled gives a row of zeros, which holds its unknown at 0.
    """
    size, half = len(matrix), len(matrix) // 2
    if size <= SMALLEST_BLOCK:
        rows = np.hstack([matrix, np.eye(size)])
        for i in range(size):
            rows[i] *= 1 / np.sqrt(rows[i, i]) if rows[i, i] > 1e-14 * abs(matrix[i, i]) else 0.0
            rows[i + 1 :] -= rows[i, i + 1 : size, None] * rows[i]
        return rows[:, size:]
    first = _inverse_factor(matrix[:half, :half])
    coupling = matmul(matrix[half:, :half], first.T)
    second = _inverse_factor(matrix[half:, half:] - matmul(coupling, coupling.T))
    corner = -matmul(second, matmul(coupling, first))
    return np.block([[first, np.zeros((half, size - half))], [corner, second]])


@compiled
def _project(
    inverse: Table,
    diagonal: Vector,
    x: Matrix,
    multipliers: Matrix,
    lower: Table,
    upper: Table,
    tolerances: Vector,
) -> None:
    """Coordinate ascent on the multipliers, whose work grows with the bounds that bind alone."""
    size = len(diagonal)
    for t in range(len(x)):
        for _ in range(PASSES):
            moved = 0.0
            for i in range(size):
                unbound = x[t, i] + multipliers[t, i] * inverse[i, i]
                bound = min(max(unbound, lower[t, i]), upper[t, i])
                distance = (bound - x[t, i]) * (bound - x[t, i]) * diagonal[i]
                if distance * size > tolerances[t] and inverse[i, i] > 0:
                    moved += distance
                    change = (bound - x[t, i]) / inverse[i, i]
                    multipliers[t, i] = (unbound - bound) / inverse[i, i]
                    for j in range(size):
                        x[t, j] += change * inverse[i, j]
            if moved <= tolerances[t]:
                break
        for i in range(size):
            unbound = x[t, i] + multipliers[t, i] * inverse[i, i]
            x[t, i] = min(max(unbound, lower[t, i]), upper[t, i])
