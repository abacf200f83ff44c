"""The minimum of a convex quadratic with an L1 penalty and bounds, by an active-set method."""

import numpy as np

from fcmlab.kernels.arithmetic.algebra import factorise, row_times, substitute
from fcmlab.kernels.jit.compiling import Matrix, Table, Vector, compiled, jitable

STEPS = 60
PASSES = 4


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
def relax(
    gradient: Vector, curvature: Matrix, start: Vector, lower: Vector, upper: Vector, l1: float
) -> Vector:
    """A quick, rough `minimise`: a few passes that each set one weight at a time."""
    x, slope, reach = start.copy(), gradient.copy(), np.empty(len(start))
    for i in range(len(x)):
        reach[i] = 1 / curvature[i, i]
    for _ in range(PASSES):
        for i in range(len(x)):
            aim = x[i] - slope[i] * reach[i]
            aim -= min(max(aim, -l1 * reach[i]), l1 * reach[i])
            aim = min(max(aim, lower[i]), upper[i])
            move, x[i] = aim - x[i], aim
            for j in range(len(x)):
                slope[j] += move * curvature[i, j]
    return x


@jitable
def minimise(
    gradient: Vector, curvature: Matrix, start: Vector, lower: Vector, upper: Vector, l1: float
) -> tuple[Vector, float]:
    """Minimise g·d + d·H·d / 2 + l1 Σ|x|, where d is x - `start`. Returns x and the gain.

    Each step is Newton's on the weights that are free to move. Should that not descend, it is one
    of `relax`, which always does.
    """
    x, slope, gain = start.copy(), gradient.copy(), 0.0
    settled, bend = False, np.empty(len(start))
    for _ in range(STEPS):
        aim = _newton(slope, curvature, x, lower, upper, l1, settled)
        change = _change(slope, curvature, x, aim, l1, bend)
        if settled and change == 0:
            break
        settled = change < 0
        if not settled:
            aim = relax(slope, curvature, x, lower, upper, l1)
            change = _change(slope, curvature, x, aim, l1, bend)
        if not change < -1e-12 * gain:
            break
        x, gain = aim, gain - change
        for i in range(len(x)):
            slope[i] += bend[i]
    return x, gain


@jitable
def _newton(
    slope: Vector,
    curvature: Matrix,
    x: Vector,
    lower: Vector,
    upper: Vector,
    l1: float,
    settled: bool,
) -> Vector:
    """The minimum over the weights that press on no bound, each kept on its own side of 0.

    A weight that would cross a bound is held there, and the rest are solved for again. If x is
    `settled` (such a minimum itself) and no weight leaves a bound, x is the answer.
    """
    size, aim = len(x), x.copy()
    low, high, pull, free = np.empty(size), np.empty(size), np.empty(size), np.empty(size, np.int64)
    count = 0
    for i in range(size):
        positive = x[i] > 0 or (x[i] == 0 and slope[i] < 0)
        pull[i] = slope[i] + (l1 if positive else -l1)
        low[i] = max(lower[i], 0.0) if l1 and positive else lower[i]
        high[i] = min(upper[i], 0.0) if l1 and not positive else upper[i]
        if (x[i] > low[i] or pull[i] < 0) and (x[i] < high[i] or pull[i] > 0):
            free[count] = i
            count += 1
            settled &= low[i] < x[i] < high[i]

    while not settled:
        system, move = np.empty((count, count)), np.empty(count)
        for a in range(count):
            move[a] = -pull[free[a]]
            for b in range(a, count):
                system[a, b] = curvature[free[a], free[b]]
        factorise(system)
        substitute(system, move)
        count = 0
        for a in range(len(move)):
            i = free[a]
            aim[i] = min(max(x[i] + move[a], low[i]), high[i])
            if aim[i] == x[i] + move[a]:
                free[count] = i
                count += 1
            else:
                for j in range(size):
                    pull[j] += (aim[i] - x[i]) * curvature[i, j]
        settled = count == len(move)
    return aim


@jitable
def _change(
    slope: Vector, curvature: Matrix, x: Vector, aim: Vector, l1: float, bend: Vector
) -> float:
    """What going from `x` to `aim` does to the value. `bend` receives what it does to the slope."""
    move, change = np.empty(len(x)), 0.0
    for i in range(len(x)):
        move[i] = aim[i] - x[i]
    row_times(move, curvature, bend)
    for i in range(len(x)):
        change += move[i] * (slope[i] + bend[i] / 2) + l1 * (abs(aim[i]) - abs(x[i]))
    return change
