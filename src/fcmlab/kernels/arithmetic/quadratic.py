"""Minimise a convex quadratic plus an L1 penalty within bounds, by an active-set method.

Given the gradient g at a point x and the Hessian H, the task is to find the step d that minimises

    g·d + d·H·d / 2 + l1 Σ|x + d|    with    lower ≤ x + d ≤ upper.
"""

import numpy as np

from fcmlab.kernels.arithmetic.algebra import as_float64, cholesky, cholesky_solve
from fcmlab.kernels.jit.compiling import ConstMatrix, Matrix, Vector, compiled, jitable
from fcmlab.kernels.jit.threads import parallel_map, threads_for

STEPS = 60  # of the active-set method, at most
PASSES = 4  # over all weights, in one step of coordinate descent
MANY_WEIGHTS = 64  # from here on, an L1 problem is first solved for its nonzero weights


def minimise_columns(
    gradients: ConstMatrix,
    hessian: Matrix,
    starts: ConstMatrix,
    lower: ConstMatrix,
    upper: ConstMatrix,
    l1: float,
) -> Matrix:
    """Solve the module's problem for each column, with one Hessian; return the points x + d.

    The result and all matrices but `hessian` are (weight, problem). `starts` holds the points x, at
    which `gradients` are taken. No argument is changed.
    """
    gradients = gradients.T.copy()
    x = starts.T.copy()
    low = lower.T.copy()
    high = upper.T.copy()
    threads = threads_for(x.size * int(np.count_nonzero(low[0] < high[0])) ** 2)

    def solve_part(part: int) -> None:
        """Solve the problems that fall to thread number `part`."""
        _minimise_rows(gradients, hessian, x, low, high, l1, part, threads)

    parallel_map(solve_part, range(threads), threads)
    return as_float64(x.T)


@compiled
def _minimise_rows(
    gradients: Matrix,
    hessian: Matrix,
    x: Matrix,
    lower: Matrix,
    upper: Matrix,
    l1: float,
    first: int,
    stride: int,
) -> None:
    """Apply `minimise` in place to every `stride`-th row of the matrices, from row `first`."""
    low, high = np.empty(len(hessian)), np.empty(len(hessian))
    for t in range(first, len(x), stride):
        if l1 and len(hessian) >= MANY_WEIGHTS:
            # Hold the zero weights at first, or the first step would move nearly all of them.
            for i in range(len(hessian)):
                low[i], high[i] = (lower[t, i], upper[t, i]) if x[t, i] else (0.0, 0.0)
            minimise(gradients[t], hessian, x[t], low, high, l1, STEPS)
        minimise(gradients[t], hessian, x[t], lower[t], upper[t], l1, STEPS)


@jitable
def minimise(
    gradient: Vector,
    hessian: Matrix,
    x: Vector,
    lower: Vector,
    upper: Vector,
    l1: float,
    steps: int,
) -> float:
    """Move `x` in place towards the minimum of the module's problem; return the fall in value.

    `gradient` is updated in place to the gradient at the new `x`. Each of at most `steps` steps is
    a Newton step in the weights that are free to move or, if that does not descend, some coordinate
    descent.
    """
    gain, settled = 0.0, False
    proposal, gradient_change = np.empty(len(x)), np.empty(len(x))
    for _ in range(steps):
        _newton_step(gradient, hessian, x, lower, upper, l1, settled, proposal)
        change = _value_change(gradient, hessian, x, proposal, l1, gradient_change)
        if settled and change == 0:
            break
        settled = change < 0
        if not settled:
            _coordinate_descent(gradient, hessian, x, lower, upper, l1, proposal, gradient_change)
            change = _value_change(gradient, hessian, x, proposal, l1, gradient_change)
        if not change < -1e-12 * gain:
            break
        gain -= change
        for i in range(len(x)):
            x[i] = proposal[i]
            gradient[i] += gradient_change[i]
    return gain


@jitable
def _coordinate_descent(
    gradient: Vector,
    hessian: Matrix,
    x: Vector,
    lower: Vector,
    upper: Vector,
    l1: float,
    proposal: Vector,
    work: Vector,
) -> None:
    """Write to `proposal` where `PASSES` passes of coordinate descent lead from `x`.

    `work` is overwritten.
    """
    for i in range(len(x)):
        proposal[i], work[i] = x[i], gradient[i]
    for _ in range(PASSES):
        for i in range(len(x)):
            inverse = 1 / hessian[i, i]
            value = proposal[i] - work[i] * inverse
            value -= min(max(value, -l1 * inverse), l1 * inverse)  # soft thresholding
            value = min(max(value, lower[i]), upper[i])
            move = value - proposal[i]
            proposal[i] = value
            if move:
                for j in range(len(x)):
                    work[j] += move * hessian[i, j]


@jitable
def _newton_step(
    gradient: Vector,
    hessian: Matrix,
    x: Vector,
    lower: Vector,
    upper: Vector,
    l1: float,
    settled: bool,
    proposal: Vector,
) -> None:
    """Write to `proposal` the result of a Newton step from `x` in the free weights.

    A weight is free unless it is on a bound that its gradient pushes it against. With an L1
    penalty, 0 is a bound too. A weight that would cross a bound is held there, and the rest are
    solved for again. `settled` says that `x` came from such a step; if no weight is then about to
    leave a bound, the proposal is `x` itself.
    """
    size = len(x)
    count = 0
    low, high = np.empty(size), np.empty(size)
    full_gradient = np.empty(size)  # the gradient with the penalty's
    free = np.empty(size, np.int64)  # its first `count` entries list the free weights
    for i in range(size):
        positive = x[i] > 0 or (x[i] == 0 and gradient[i] < 0)
        proposal[i] = x[i]
        full_gradient[i] = gradient[i] + (l1 if positive else -l1)
        low[i] = max(lower[i], 0.0) if l1 and positive else lower[i]
        high[i] = min(upper[i], 0.0) if l1 and not positive else upper[i]
        if (x[i] > low[i] or full_gradient[i] < 0) and (x[i] < high[i] or full_gradient[i] > 0):
            free[count] = i
            count += 1
            settled &= low[i] < x[i] < high[i]

    while not settled:
        system, move = np.empty((count, count)), np.empty(count)
        for a in range(count):
            move[a] = -full_gradient[free[a]]
            for b in range(a, count):
                system[a, b] = hessian[free[a], free[b]]
        cholesky(system)
        cholesky_solve(system, move)
        count = 0
        for a in range(len(move)):
            i = free[a]
            proposal[i] = min(max(x[i] + move[a], low[i]), high[i])
            if proposal[i] == x[i] + move[a]:
                free[count] = i
                count += 1
            else:
                for j in range(size):
                    full_gradient[j] += (proposal[i] - x[i]) * hessian[i, j]
        settled = count == len(move)


@jitable
def _value_change(
    gradient: Vector,
    hessian: Matrix,
    x: Vector,
    proposal: Vector,
    l1: float,
    gradient_change: Vector,
) -> float:
    """The penalised quadratic's value at `proposal` minus its value at `x`.

    The change of the gradient over the same move is written to `gradient_change`.
    """
    for j in range(len(x)):
        gradient_change[j] = 0.0
    for i in range(len(x)):
        move = proposal[i] - x[i]
        if move:
            for j in range(len(x)):
                gradient_change[j] += move * hessian[i, j]
    change = 0.0
    for i in range(len(x)):
        move = proposal[i] - x[i]
        change += move * (gradient[i] + gradient_change[i] / 2) + l1 * (
            abs(proposal[i]) - abs(x[i])
        )
    return change
