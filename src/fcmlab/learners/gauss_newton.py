"""Levenberg-Marquardt within bounds, for each target concept on its own.

The error is a sum over target concepts, and each term depends on one column of the map alone.
"""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from fcmlab.kernels.compiling import Indices, Integers, Vector, Vector32, compiled
from fcmlab.kernels.derivatives import column_model, curvature_price
from fcmlab.kernels.objective import BudgetSpent, Objective
from fcmlab.kernels.quadratic import minimise
from fcmlab.kernels.random import Random
from fcmlab.kernels.samples import Samples
from fcmlab.kernels.threads import spread
from fcmlab.validation import Count, NonNegative, Positive

FIRST_DAMPING, LEAST_DAMPING = 1e-4, 1e-9  # shares of the mean curvature
SMOOTHING = 0.01  # under absolute loss, misses below this share of their mean count as squared
RESOLUTION = 1e-14  # of the float32 kernel's mean squared error


def gauss_newton(
    objective: Objective,
    rng: Random,
    starts: Count | None = None,
    iterations: Count = 100,
    tolerance: Positive = 1e-6,
    ridge: NonNegative = 0.0,
    l1: NonNegative = 0.0,
) -> Vector32:
    """Minimise each target's mean error plus `ridge` Σ w² plus `l1` Σ |w| over its weights.

    The first start is the starting map, or 0. The others are random; small maps, whose local
    minima differ most, get more of them by default.
    """
    space = objective.space
    concepts = len(space.matrix)
    best = objective.starts[0] if len(objective.starts) else space.candidate(0 * space.matrix)
    lowest = np.full(concepts, np.inf)
    with suppress(BudgetSpent):
        for attempt in range(starts or max(1, min(10, 400 // concepts**2))):
            x = objective.anywhere(rng) if attempt else best
            steps = _descend(objective, x, iterations, tolerance, ridge / concepts, l1 / concepts)
            for x, values in steps:
                best = np.where((values < lowest)[space.targets], x, best)
                lowest = np.minimum(values, lowest)
    return best


def _descend(
    objective: Objective, x: Vector32, iterations: int, tolerance: float, ridge: float, l1: float
) -> Iterator[tuple[Vector32, Vector]]:
    """The weights after each step, with each column's penalised error."""
    targets, concepts = objective.space.targets, len(objective.matrix)

    def penalised(x: Vector32) -> Vector:
        penalties = (ridge * np.abs(x, dtype=float) + l1) * np.abs(x)
        return objective.terms_of(x) + np.bincount(targets, penalties, concepts)

    values, damping = penalised(x), np.full(concepts, FIRST_DAMPING)
    moving = np.flatnonzero(np.diff(objective.columns))
    yield x, values
    for _ in range(iterations):
        price = curvature_price(objective, moving)
        objective.spend(price)
        trial, promised = x.copy(), np.zeros(concepts)
        state = objective, objective.packed, objective.space.sources, values, damping, ridge, l1

        def step(columns: Integers) -> None:
            _step(*state, columns, trial, promised)  # noqa: B023 (called within this iteration)

        spread(step, moving[:, None], price * objective.packed.inputs.size * concepts)
        reached = penalised(trial)
        gained = values - reached
        x, values = np.where((gained > 0)[targets], trial, x), np.minimum(reached, values)
        yield x, values
        damping = np.where(
            gained > promised / 4, damping / 10, np.maximum(damping * 10, FIRST_DAMPING)
        )
        damping = np.maximum(damping, LEAST_DAMPING)
        moving = moving[(promised > tolerance * values + RESOLUTION / concepts)[moving]]
        if not len(moving):
            return


@compiled
def _step(
    objective: Objective,
    samples: Samples,
    sources: Indices,
    values: Vector,
    damping: Vector,
    ridge: float,
    l1: float,
    columns: Integers,
    x: Vector32,
    promised: Vector,
) -> None:
    """Move `columns` of `x` to the minimum of their damped models, and note the gain promised."""
    for t in columns:
        first, size = objective.columns[t], objective.columns[t + 1] - objective.columns[t]
        weights = objective.matrix[t].copy()
        here, lower, upper = np.empty(size), np.empty(size), np.empty(size)
        for i in range(size):
            here[i] = weights[sources[first + i]] = x[first + i]
            lower[i], upper[i] = objective.lower[first + i], objective.upper[first + i]
        smoothing = SMOOTHING * values[t] * len(values) + 1e-9
        gradient, curvature = column_model(samples, weights, t, sources[first:][:size], smoothing)
        trace = 0.0
        for i in range(size):
            trace += curvature[i, i]
        for i in range(size):
            gradient[i] += 2 * ridge * here[i]
            curvature[i, i] += 2 * ridge + damping[t] * trace / size + 1e-30
        there, promised[t] = minimise(gradient, curvature, here, lower, upper, l1)
        for i in range(size):
            x[first + i] = there[i]
