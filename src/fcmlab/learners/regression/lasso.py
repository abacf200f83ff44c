"""`least_squares` with an L1 penalty, chosen by cross-validation within the training data."""

import math
from functools import reduce
from operator import add
from typing import Annotated

import numpy as np
from pydantic import Field

from fcmlab.kernels.arithmetic.algebra import as_float64
from fcmlab.kernels.arithmetic.products import matmul
from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import ConstMatrix, Vector32
from fcmlab.learners.parameters import Range
from fcmlab.learners.regression.least_squares import MANY_FEATURES, Regression, regression_data
from fcmlab.problems.objective import Objective
from fcmlab.validation import NonNegative

N_PENALTIES = 20  # penalties tried, each half the one before
VALIDATED_TARGETS = 16  # at most so many, evenly spread, choose the penalty for all
PATIENCE = 2  # with many features, the path ends so many penalties past its lowest error


def lasso(
    objective: Objective,
    rng: Random,
    l1: Annotated[NonNegative | None, Range(1e-5, 0.3, log=True)] = None,
    folds: Annotated[int, Field(ge=2, le=100)] = 5,
) -> Vector32:
    """Minimise each net input's mean squared residual plus `l1` Σ |w|, within the bounds.

    Unless it is given, `l1` is chosen by cross-validation with this many `folds`.
    """
    signals, nets = regression_data(objective)
    if l1 is None:
        l1 = _cross_validate(objective, signals, nets, min(folds, len(signals)))
    regression = Regression.of(signals, nets)
    return objective.space.candidate(regression.solve(objective.space.bounds, l1, tolerance=1e-12))


def _cross_validate(
    objective: Objective, signals: ConstMatrix, nets: ConstMatrix, folds: int
) -> float:
    """The L1 penalty with the lowest held-out error, among penalties that halve at each try.

    The error is that of at most `VALIDATED_TARGETS` targets. Folds are blocks of consecutive
    samples, so that few held-out samples have a neighbour in training. With a single fold, the
    result is the largest penalty. This spends `N_PENALTIES` evaluations.
    """
    targets = slice(None, None, math.ceil(nets.shape[1] / VALIDATED_TARGETS))
    lower, upper = (as_float64(bounds[:, targets]) for bounds in objective.space.bounds)
    signal_folds = np.array_split(signals, folds)
    net_folds = np.array_split(nets[:, targets], folds)
    parts = list(map(Regression.of, signal_folds, net_folds))
    whole = reduce(add, parts)
    # The first penalty is the least that leaves every weight at 0.
    penalties = np.ldexp(2 * np.abs(whole.moments).max() / whole.count, -np.arange(N_PENALTIES))
    objective.spend(N_PENALTIES)  # for each penalty, each sample is predicted once
    if folds == 1:
        return float(penalties[0])

    training_parts = [reduce(add, parts[:k] + parts[k + 1 :]) for k in range(folds)]
    weights = [np.clip(0.0, lower, upper)] * folds
    errors = np.zeros(N_PENALTIES)
    for i, penalty in enumerate(penalties):
        for k, held_out in enumerate(parts):
            weights[k] = training_parts[k].solve(
                (lower, upper), penalty, weights[k], tolerance=1e-8
            )
            terms = weights[k] * (matmul(held_out.gram, weights[k]) - 2 * held_out.moments)
            # The held-out squared error, less a constant. cumsum adds in a fixed order.
            errors[i] += terms.cumsum()[-1]
        best = int(errors[: i + 1].argmin())
        if len(lower) >= MANY_FEATURES and i - best >= PATIENCE and errors[i] > errors[best]:
            break
    return float(penalties[best])
