"""`least_squares` with an L1 penalty, chosen by cross-validation within the training data."""

from functools import reduce
from operator import add
from typing import Annotated

import numpy as np
from pydantic import Field

from fcmlab.kernels.algebra import matmul
from fcmlab.kernels.compiling import Vector32
from fcmlab.kernels.objective import Objective
from fcmlab.kernels.random import Random
from fcmlab.learners.least_squares import Regression, linearised
from fcmlab.validation import NonNegative

PATH = 20  # penalties tried, each half the one before


def lasso(
    objective: Objective,
    rng: Random,
    l1: NonNegative | None = None,
    folds: Annotated[int, Field(ge=2, le=100)] = 5,
) -> Vector32:
    """Folds are consecutive samples, so that neighbours in time seldom vouch for each other."""
    space = objective.space
    signals, nets = linearised(objective)
    count = min(folds, len(signals))
    pieces = zip(np.array_split(signals, count), np.array_split(nets, count), strict=True)
    parts = [Regression.of(*piece) for piece in pieces]
    whole = reduce(add, parts)
    if l1 is None:
        # The first penalty is the least that leaves every weight at 0.
        penalties = np.ldexp(2 * np.abs(whole.moments).max() / whole.count, -np.arange(PATH))
        misses = np.zeros(PATH)
        for k, held_out in enumerate(parts if count > 1 else []):
            rest, weights = reduce(add, parts[:k] + parts[k + 1 :]), None
            for i, penalty in enumerate(penalties):
                objective.spend(1 if k == 0 else 0)  # over all folds, each sample is predicted once
                weights = rest.solve(space, l1=penalty, start=weights)
                miss = weights * (matmul(held_out.gram, weights) - 2 * held_out.moments)
                misses[i] += np.cumsum(miss)[-1]  # up to a constant; cumsum has a fixed order
        l1 = float(penalties[np.argmin(misses)])
    return space.candidate(whole.solve(space, l1=l1))
