"""The minimum of a convex quadratic with an L1 penalty and bounds, by an active-set method."""

import numpy as np

from fcmlab.kernels.arithmetic.algebra import factorise, substitute, table
from fcmlab.kernels.jit.compiling import Matrix, Table, Vector, compiled, jitable
from fcmlab.kernels.jit.threads import spread, threads_for

STEPS = 60
PASSES = 4
MANY = 64  # weights


def minimise_columns(
    gradients: Table, hessian: Matrix, starts: Table, lower: Table, upper: Table, l1: float
) -> Matrix:
    """`minimise` for each column, all with the same Hessian."""
    slopes, x, low, high = gradients.T.copy(), starts.T.copy(), lower.T.copy(), upper.T.copy()
    threads = threads_for(x.size * int(np.count_nonzero(low[0] < high[0])) ** 2)

    def solve(part: int) -> None:
        _minimise_rows(slopes, hessian, x, low, high, l1, part, threads)

    spread(solve, range(threads), threads)
    return table(x.T)


@compiled
def _minimise_rows(
    slopes: Matrix,
    hessian: Matrix,
    x: Matrix,
    lower: Matrix,
    upper: Matrix,
    l1: float,
    first: int,
    stride: int,
) -> None:
    """`minimise` for every `stride`-th row of `x` from `first`, in place."""
    low, high = np.empty(len(hessian)), np.empty(len(hessian))
    for t in range(first, len(x), stride):
        if l1 and len(hessian) >= MANY:
            # Solve first for the weights that are not 0, or all the rest would leave 0 too.
            for i in range(len(hessian)):
                low[i], high[i] = (lower[t, i], upper[t, i]) if x[t, i] else (0.0, 0.0)
            minimise(slopes[t], hessian, x[t], low, high, l1, STEPS)
        minimise(slopes[t], hessian, x[t], lower[t], upper[t], l1, STEPS)


@jitable
def minimise(
    slope: Vector, hessian: Matrix, x: Vector, lower: Vector, upper: Vector, l1: float, steps: int
) -> float:
    """Move `x` by the d that minimises `slope`·d + d·H·d / 2 + l1 Σ|x + d|, and return the gain.

    `slope` is updated with it. Each of up to `steps` is Newton's on the weights that are free to
    move. Should that not descend, it is one of coordinate descent, which always does.
    """
    gain, settled = 0.0, False
    aim, slope_change = np.empty(len(x)), np.empty(len(x))
    for _ in range(steps):
        _newton(slope, hessian, x, lower, upper, l1, settled, aim)
        change = _change(slope, hessian, x, aim, l1, slope_change)
        if settled and change == 0:
            break
        settled = change < 0
        if not settled:
            _coordinate_descent(slope, hessian, x, lower, upper, l1, aim, slope_change)
            change = _change(slope, hessian, x, aim, l1, slope_change)
        if not change < -1e-12 * gain:
            break
        gain -= change
        for i in range(len(x)):
            x[i] = aim[i]
            slope[i] += slope_change[i]
    return gain


@jitable
def _coordinate_descent(
    slope: Vector,
    hessian: Matrix,
    x: Vector,
    lower: Vector,
    upper: Vector,
    l1: float,
    aim: Vector,
    work: Vector,
) -> None:
    """Write to `aim` the result of a few passes that each set one weight at a time."""
    for i in range(len(x)):
        aim[i], work[i] = x[i], slope[i]
    for _ in range(PASSES):
        for i in range(len(x)):
            inverse = 1 / hessian[i, i]
            value = aim[i] - work[i] * inverse
            value -= min(max(value, -l1 * inverse), l1 * inverse)
            value = min(max(value, lower[i]), upper[i])
            move, aim[i] = value - aim[i], value
            if move:
                for j in range(len(x)):
                    work[j] += move * hessian[i, j]


@jitable
def _newton(
    slope: Vector,
    hessian: Matrix,
    x: Vector,
    lower: Vector,
    upper: Vector,
    l1: float,
    settled: bool,
    aim: Vector,
) -> None:
    """Write to `aim` the minimum over the weights that press on no bound, each on its side of 0.

    A weight that would cross a bound is held there, and the rest are solved for again. If x is
    `settled` (such a minimum itself) and no weight leaves a bound, x is the answer.
    """
    size, count = len(x), 0
    low, high, pull, free = np.empty(size), np.empty(size), np.empty(size), np.empty(size, np.int64)
    for i in range(size):
        positive = x[i] > 0 or (x[i] == 0 and slope[i] < 0)
        aim[i], pull[i] = x[i], slope[i] + (l1 if positive else -l1)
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
                system[a, b] = hessian[free[a], free[b]]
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
                    pull[j] += (aim[i] - x[i]) * hessian[i, j]
        settled = count == len(move)


@jitable
def _change(
    slope: Vector, hessian: Matrix, x: Vector, aim: Vector, l1: float, slope_change: Vector
) -> float:
    """What going from `x` to `aim` does to the value. `slope_change` is written too."""
    for j in range(len(x)):
        slope_change[j] = 0.0
    for i in range(len(x)):
        move = aim[i] - x[i]
        if move:
            for j in range(len(x)):
                slope_change[j] += move * hessian[i, j]
    change = 0.0
    for i in range(len(x)):
        move = aim[i] - x[i]
        change += move * (slope[i] + slope_change[i] / 2) + l1 * (abs(aim[i]) - abs(x[i]))
    return change
