"""The minimum of a convex quadratic with an L1 penalty and bounds, by projected Newton steps."""

import numpy as np

from fcmlab.kernels.algebra import factorise, row_times, substitute
from fcmlab.kernels.compiling import Matrix, Table, Vector, compiled, jitable

STEPS = 60
HALVINGS = 30


@compiled
def minimise_columns(
    gradients: Table, curvature: Matrix, starts: Table, lower: Table, upper: Table, l1: float
) -> Matrix:
    """`minimise` for each column, all with the same curvature."""
    minima = np.empty(starts.shape)
    for t in range(starts.shape[1]):
        bounds = _column(lower, t), _column(upper, t)
        x, _ = minimise(_column(gradients, t), curvature, _column(starts, t), *bounds, l1)
        for s in range(len(x)):
            minima[s, t] = x[s]
    return minima


@jitable
def _column(matrix: Table, t: int) -> Vector:
    column = np.empty(len(matrix))
    for s in range(len(matrix)):
        column[s] = matrix[s, t]
    return column


@jitable
def minimise(
    gradient: Vector, curvature: Matrix, start: Vector, lower: Vector, upper: Vector, l1: float
) -> tuple[Vector, float]:
    """Minimise g·d + d·H·d / 2 + l1 Σ|x|, where d is x - `start`. Returns x and the gain.

    A step holds the weights that press on a bound, and keeps the others on their side of 0, where
    the penalty is linear (Bertsekas, 1982; Andrew and Gao, 2007).
    """
    size = len(start)
    x, slope = start.copy(), gradient.copy()
    low, high, pull = np.empty(size), np.empty(size), np.empty(size)
    move, bend, free = np.empty(size), np.empty(size), np.empty(size, np.int64)
    exact, gain = False, 0.0
    for _ in range(STEPS):
        count = released = 0
        for i in range(size):
            positive = x[i] > 0 or (x[i] == 0 and slope[i] < 0)
            pull[i] = slope[i] + (l1 if positive else -l1)
            low[i] = max(lower[i], 0.0) if l1 and positive else lower[i]
            high[i] = min(upper[i], 0.0) if l1 and not positive else upper[i]
            if (x[i] > low[i] or pull[i] < 0) and (x[i] < high[i] or pull[i] > 0):
                free[count] = i
                count += 1
                released += x[i] == low[i] or x[i] == high[i]
        if count == 0 or (exact and not released):
            break

        system, newton = np.empty((count, count)), np.empty(count)
        for a in range(count):
            newton[a] = -pull[free[a]]
            for b in range(a, count):
                system[a, b] = curvature[free[a], free[b]]
        factorise(system)
        substitute(system, newton)

        length, change = 1.0, 0.0
        for _ in range(HALVINGS):
            exact = length == 1
            for i in range(size):
                move[i] = 0.0
            for a in range(count):
                i = free[a]
                aim = x[i] + length * newton[a]
                exact &= low[i] <= aim <= high[i]
                move[i] = min(max(aim, low[i]), high[i]) - x[i]
            row_times(move, curvature, bend)
            change = 0.0
            for i in range(size):
                change += move[i] * (pull[i] + bend[i] / 2)
            if change < 0:
                break
            length /= 2
        if not change < 0:
            break
        for i in range(size):
            aim = x[i] + move[i]
            x[i] = (
                low[i]
                if move[i] == low[i] - x[i]
                else high[i]
                if move[i] == high[i] - x[i]
                else aim
            )
            slope[i] += bend[i]
        gain -= change
    return x, gain
