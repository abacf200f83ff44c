"""Minimise many large bounded quadratics that share one Hessian, by inverting it once.

Each row of a matrix here is one problem. A row's result does not depend on the other rows.
"""

from functools import cached_property

import numpy as np

from fcmlab.dtypes import Flags, Floats
from fcmlab.kernels.arithmetic.products import RightFactor, matmul
from fcmlab.kernels.jit.compiling import ConstMatrix, Matrix, Vector, compiled
from fcmlab.kernels.jit.threads import parallel_map, split_evenly, threads_for

SMALLEST_BLOCK = 24  # `_inverse_factor` does not split a matrix of up to this many rows
PASSES = 100  # over the coordinates in `project`, at most
MAX_ROUNDS = 30  # of ADMM, which tests its rows for convergence after each
ROUND_ITERATIONS = 10
SPARSE = 0.2  # ADMM is slow on a row with a smaller fraction of nonzero coordinates


class SharedHessian:
    """Minimises x·H·x / 2 - m·x + l1 Σ|x| within bounds, for one Hessian H and many vectors m."""

    def __init__(self, hessian: Floats) -> None:
        self.hessian = hessian
        self.diagonal = hessian.diagonal().copy()

    @cached_property
    def inverse(self) -> Matrix:
        """H⁻¹."""
        return _inverse(self.hessian)

    @cached_property
    def times_inverse(self) -> RightFactor:
        """H⁻¹, prepared as the right factor of products."""
        return RightFactor(self.inverse)

    def project(
        self,
        x: Matrix,
        multipliers: Matrix,
        lower: ConstMatrix,
        upper: ConstMatrix,
        tolerances: Vector,
    ) -> None:
        """Move each row of `x` in place to the nearest point within its bounds.

        The squared length of a move d is d·H·d. A row is done when a pass over its coordinates
        moves it by no more than its entry of `tolerances`, in those units. `multipliers` are the
        bounds' Lagrange multipliers, updated in place. On entry they are zeros, or a guess whose
        effect `x` already includes.
        """
        _project(self.inverse, self.diagonal, x, multipliers, lower, upper, tolerances)

    def minimise(
        self, moments: Floats, bounds: Floats, l1: float, start: Floats, tolerance: float
    ) -> tuple[Floats, Flags]:
        """Return the minimising x for each row m of `moments`, and whether each has converged.

        `bounds` stacks the lower and the upper bounds, as (2, row, coordinate). `tolerance` is the
        gain that may remain, as a fraction of Σ|m x|. `start` has a first guess for each row, which
        is used only with an L1 penalty.
        """
        if l1:
            return self._admm(moments, bounds, l1, start, tolerance)
        x = np.ascontiguousarray(moments @ self.times_inverse)
        tolerances = 1e-3 * tolerance * (x * moments).sum(axis=1)
        multipliers = np.zeros(x.shape)
        lower, upper = np.ascontiguousarray(bounds)
        threads = threads_for(x.size * len(self.diagonal))

        def project_rows(rows: slice) -> None:
            """Move these rows of the unbounded minima `x` into their bounds, in place."""
            self.project(x[rows], multipliers[rows], lower[rows], upper[rows], tolerances[rows])

        parallel_map(project_rows, split_evenly(len(x), threads), threads)
        return x, self._is_minimum(x, moments, bounds, 0.0, tolerance)

    @cached_property
    def _times_hessian(self) -> RightFactor:
        """H, prepared as the right factor of products."""
        return RightFactor(self.hessian)

    @cached_property
    def _admm_operator(self) -> tuple[float, RightFactor]:
        """ADMM's penalty ρ, and the matrix ρ (H + ρ I)⁻¹ that each of its iterations applies.

        ρ is the median Cholesky pivot, a typical eigenvalue that the few huge ones do not affect.
        """
        damping = np.diag(0.01 * self.diagonal)
        rho = 1 / float(np.median(_inverse_factor(self.hessian + damping).diagonal() ** 2))
        return rho, RightFactor(rho * _inverse(self.hessian + rho * np.eye(len(damping))))

    def _admm(
        self, moments: Floats, bounds: Floats, l1: float, start: Floats, tolerance: float
    ) -> tuple[Floats, Flags]:
        """`minimise` by the alternating direction method of multipliers (Boyd et al., 2011, 6.4).

        A row that turns out sparse is returned unconverged, as a start for an active-set method.
        """
        rho, smoother = self._admm_operator
        x = start.copy()
        solved = np.zeros(len(start), bool)
        threshold = l1 / rho
        duals = np.clip((moments - x @ self._times_hessian) / rho, -threshold, threshold)
        rows = np.arange(len(x))
        for _ in range(MAX_ROUNDS):
            z, u = x[rows], duals[rows]  # Boyd's names
            m = moments[rows] / rho
            lower, upper = bounds[:, rows]
            for _ in range(ROUND_ITERATIONS):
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
        """For each row of `x`, whether moving one coordinate at a time would gain next to nothing.

        The gains are summed over the coordinates, and compared with `tolerance` times Σ|m x|.
        """
        unbounded = x + (moments - x @ self._times_hessian) / self.diagonal
        threshold = l1 / self.diagonal
        move = np.clip(unbounded - np.clip(unbounded, -threshold, threshold), *bounds) - x
        gain = (move * move * self.diagonal).sum(axis=1)
        return np.asarray(gain <= tolerance * np.abs(x * moments).sum(axis=1))


def _inverse(matrix: Floats) -> Matrix:
    """The inverse of a symmetric positive definite matrix."""
    factor = _inverse_factor(matrix)
    return matmul(factor.T, factor)


def _inverse_factor(matrix: Floats) -> Floats:
    """L⁻¹, where L Lᵀ is `matrix`. It recurses on halves, so most work is in matrix products.

    A pivot that is zero but for rounding gives a row of zeros, which holds its unknown at 0.
    """
    size = len(matrix)
    half = len(matrix) // 2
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
    inverse: ConstMatrix,
    diagonal: Vector,
    x: Matrix,
    multipliers: Matrix,
    lower: ConstMatrix,
    upper: ConstMatrix,
    tolerances: Vector,
) -> None:
    """`SharedHessian.project`, by coordinate ascent on the Lagrange multipliers.

    `inverse` is H⁻¹ and `diagonal` that of H. The work grows with the number of active bounds.
    """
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
