"""Limited-memory BFGS (Nocedal, 1980) projected onto the bounds, with the same bits on every CPU.

It needs only the error and its gradient, so it serves losses that do not split by concept.
"""

from collections import deque
from typing import Annotated

import numpy as np

from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import Matrix, Vector, Vector32, compiled, without_refcounts
from fcmlab.learners.parameters import Range
from fcmlab.learners.regression.least_squares import least_squares
from fcmlab.problems.objective import Objective
from fcmlab.validation import Count, Positive

WINDOW = 20  # iterations over which the gain is compared with the tolerance
HALVINGS = 12  # how often the line search may halve a step
FIRST_STEP = 0.05  # the largest change of a weight, until there is an estimate of the Hessian
RESOLUTION = 1e-14  # the float32 kernel cannot tell a smaller mean squared error from 0


def quasi_newton(
    objective: Objective,
    rng: Random,
    starts: Count = 2,
    iterations: Count = 2000,
    corrections: Annotated[Count, Range(3, 50, log=True)] = 20,
    tolerance: Positive = 1e-5,
) -> None:
    """Minimise the error by `starts` descents of projected L-BFGS.

    The first starts from the starting map or 0, the second from `least_squares`, and the rest from
    random weights. `corrections` is the number of past steps that estimate the Hessian. A descent
    ends once 20 iterations lower the error by less than the fraction `tolerance`.
    """
    for attempt in range(starts):
        if attempt == 0:
            start = objective.space.origin if objective.start is None else objective.start
        elif attempt == 1:
            start = least_squares(objective, rng)
        else:
            start = objective.sample_uniform(rng)
        _descend(objective, start, iterations, corrections, tolerance)


def _descend(
    objective: Objective, x: Vector32, iterations: int, corrections: int, tolerance: float
) -> None:
    """Run one L-BFGS descent from `x`. The best candidate is recorded by `objective`."""
    lower, upper = objective.lower, objective.upper
    steps, changes = np.zeros((2, corrections, objective.size))  # of x and of the gradient
    error, gradient = objective.error_and_gradient(x)
    recent = deque([error], maxlen=WINDOW + 1)
    count = 0
    for _ in range(iterations):
        held = ((x <= lower) & (gradient > 0)) | ((x >= upper) & (gradient < 0))
        direction = _search_direction(gradient, np.where(held, 0.0, 1.0), steps, changes, count)
        for halvings in range(HALVINGS):
            trial = np.clip(x + np.ldexp(direction, -halvings), lower, upper).astype(np.float32)
            trial_error, trial_gradient = objective.error_and_gradient(trial)
            if trial_error < error:
                break
        else:
            if not count:
                return
            count = 0  # forget the estimate, and try the steepest descent
            continue

        steps[count % corrections] = trial - x
        changes[count % corrections] = trial_gradient - gradient
        x, error, gradient = trial, trial_error, trial_gradient
        count += 1
        recent.append(error)
        if error < RESOLUTION or (len(recent) > WINDOW and recent[0] - error < tolerance * error):
            return


@compiled
def _search_direction(
    gradient: Vector, free: Vector, steps: Matrix, changes: Matrix, count: int
) -> Vector:
    """The L-BFGS search direction by the two-loop recursion, in the weights where `free` is 1.

    `steps` and `changes` are ring buffers of past changes in the weights and in the gradient, to
    which `count` rows have been written.
    """
    memory = len(steps)
    direction = np.empty(len(free))
    largest = 1e-300
    for j in range(len(free)):
        direction[j] = -gradient[j] * free[j]
        largest = max(largest, abs(direction[j]))

    rho, alpha = np.zeros(memory), np.zeros(memory)
    scale = 0.0
    for age in range(min(count, memory)):
        k = (count - 1 - age) % memory
        curvature = _masked_dot(steps[k], changes[k], free)
        squared = _masked_dot(changes[k], changes[k], free)
        if curvature > 1e-10 * squared:  # other pairs would make the estimate indefinite
            rho[k] = 1 / curvature
            scale = scale or curvature / squared
            alpha[k] = rho[k] * _masked_dot(steps[k], direction, free)
            _masked_add(direction, -alpha[k], changes[k], free)
    for j in range(len(free)):
        direction[j] *= scale or FIRST_STEP / largest
    for age in range(min(count, memory) - 1, -1, -1):
        k = (count - 1 - age) % memory
        beta = rho[k] * _masked_dot(changes[k], direction, free)
        _masked_add(direction, alpha[k] - beta, steps[k], free)
    return direction


@without_refcounts
def _masked_dot(a: Vector, b: Vector, free: Vector) -> float:
    """The dot product of `a` and `b` over the positions where `free` is 1."""
    total = 0.0
    for j in range(len(free)):
        total += a[j] * b[j] * free[j]
    return total


@without_refcounts
def _masked_add(total: Vector, factor: float, values: Vector, free: Vector) -> None:
    """Add `factor` times `values` to `total` in place, at the positions where `free` is 1."""
    for j in range(len(free)):
        total[j] += factor * values[j] * free[j]
