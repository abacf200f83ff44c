"""`least_squares` with an L1 penalty, chosen by cross-validation within the training data."""

from functools import reduce
from operator import add
from typing import Annotated

import numpy as np
from pydantic import Field

from fcmlab.kernels.arithmetic.algebra import matmul, table
from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import Table, Vector32
from fcmlab.learners.regression.least_squares import Regression, linearised
from fcmlab.problems.objective import Objective
from fcmlab.validation import NonNegative

PATH = 20  # penalties tried, each half the one before
JUDGES = 16  # at most so many target concepts, evenly spread, choose the penalty for all


def lasso(
    objective: Objective,
    rng: Random,
    l1: NonNegative | None = None,
    folds: Annotated[int, Field(ge=2, le=100)] = 5,
) -> Vector32:
    signals, nets = linearised(objective)
    if l1 is None:
        l1 = _cross_validate(objective, signals, nets, min(folds, len(signals)))
    whole = Regression.of(signals, nets)
    return objective.space.candidate(whole.solve(objective.space.bounds, l1=l1))


def _cross_validate(objective: Objective, signals: Table, nets: Table, folds: int) -> float:
    """Folds are consecutive samples, so that neighbours in time seldom vouch for each other."""
    judges = slice(None, None, -(-nets.shape[1] // JUDGES))
    lower, upper = (table(bounds[:, judges]) for bounds in objective.space.bounds)
    pieces = zip(
        np.array_split(signals, folds), np.array_split(nets[:, judges], folds), strict=True
    )
    parts = [Regression.of(inputs, table(outputs)) for inputs, outputs in pieces]
    whole = reduce(add, parts)
    # The first penalty is the least that leaves every weight at 0.
    penalties = np.ldexp(2 * np.abs(whole.moments).max() / whole.count, -np.arange(PATH))
    objective.spend(PATH)  # for each penalty, each sample is predicted once
    misses = np.zeros(PATH)
    for k, held_out in enumerate(parts if folds > 1 else []):
        rest, weights = reduce(add, parts[:k] + parts[k + 1 :]), None
        for i, penalty in enumerate(penalties):
            weights = rest.solve((lower, upper), l1=penalty, start=weights)
            miss = weights * (matmul(held_out.gram, weights) - 2 * held_out.moments)
            misses[i] += np.cumsum(miss)[-1]  # less a constant; cumsum has a fixed order
    return float(penalties[np.argmin(misses)])
