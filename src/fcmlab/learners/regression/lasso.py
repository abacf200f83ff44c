"""`least_squares` with an L1 penalty, chosen by cross-validation within the training data."""

import math
from functools import reduce
from operator import add
from typing import Annotated

import numpy as np
from pydantic import Field

from fcmlab.kernels.arithmetic.algebra import table
from fcmlab.kernels.arithmetic.products import matmul
from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import Table, Vector32
from fcmlab.learners.parameters import Range
from fcmlab.learners.regression.least_squares import MANY_FEATURES, Regression, linearised
from fcmlab.problems.objective import Objective
from fcmlab.validation import NonNegative

PATH = 20  # penalties tried, each half the one before
VALIDATED_TARGETS = 16  # at most so many, evenly spread, choose the penalty for all
PATIENCE = 2  # with many features, the path ends so many penalties past its lowest error


def lasso(
    objective: Objective,
    rng: Random,
    l1: Annotated[NonNegative | None, Range(1e-5, 0.3, log=True)] = None,
    folds: Annotated[int, Field(ge=2, le=100)] = 5,
) -> Vector32:
    """Minimise each net input's mean squared residual plus `l1` Σ |w|, within the bounds."""
    signals, nets = linearised(objective)
    if l1 is None:
        l1 = _cross_validate(objective, signals, nets, min(folds, len(signals)))
    regression = Regression.of(signals, nets)
    return objective.space.candidate(regression.solve(objective.space.bounds, l1, tolerance=1e-12))


def _cross_validate(objective: Objective, signals: Table, nets: Table, folds: int) -> float:
    """The penalty with the lowest held-out error.

    Folds are consecutive samples, so that few held-out samples have a neighbour in training.
    """
    targets = slice(None, None, math.ceil(nets.shape[1] / VALIDATED_TARGETS))
    lower, upper = (table(bounds[:, targets]) for bounds in objective.space.bounds)
    pieces = np.array_split(signals, folds), np.array_split(nets[:, targets], folds)
    parts = [Regression.of(*piece) for piece in zip(*pieces, strict=True)]
    whole = reduce(add, parts)
    # The first penalty is the least that leaves every weight at 0.
    penalties = np.ldexp(2 * np.abs(whole.moments).max() / whole.count, -np.arange(PATH))
    objective.spend(PATH)  # for each penalty, each sample is predicted once
    if folds == 1:
        return float(penalties[0])

    others = [reduce(add, parts[:k] + parts[k + 1 :]) for k in range(folds)]
    weights, errors = [np.clip(0.0, lower, upper)] * folds, np.zeros(PATH)
    for i, penalty in enumerate(penalties):
        for k, held_out in enumerate(parts):
            weights[k] = others[k].solve((lower, upper), penalty, weights[k], tolerance=1e-8)
            terms = weights[k] * (matmul(held_out.gram, weights[k]) - 2 * held_out.moments)
            errors[i] += terms.cumsum()[-1]  # less a constant; cumsum has a fixed order
        best = int(errors[: i + 1].argmin())
        if len(lower) >= MANY_FEATURES and i - best >= PATIENCE and errors[i] > errors[best]:
            break
    return float(penalties[best])
