"""Random forests that rank each target's sources, after dynGENIE3 (vahuynh/dynGENIE3).

A concept is taken to decay at its own rate α, and to be made at a rate that depends on the others.
One forest for each target learns x(t + 1) - x(t) + α x(t) from the earlier states.
"""

import warnings
from typing import Annotated

import numpy as np

from fcmlab.dtypes import Flags, Floats
from fcmlab.errors import import_extra
from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import untimed
from fcmlab.kernels.jit.threads import parallel_map, threads_for
from fcmlab.learners.parameters import Range
from fcmlab.learners.regression.least_squares import least_squares
from fcmlab.problems.objective import Estimate, Objective
from fcmlab.validation import Count, NonNegative

WORK = 5_000  # multiply-adds that take as long as one sample does in one tree


def forest(
    objective: Objective,
    rng: Random,
    trees: Annotated[Count, Range(20, 500, log=True)] = 100,
    ridge: Annotated[NonNegative, Range(1e-4, 1.0, log=True)] = 0.01,
) -> Estimate:
    """Rank edges by each source's share of a target's feature importances in a random forest.

    The shares, over (source, target), are returned in place of probabilities; self-loops and edges
    pinned to 0 get none. A forest has no weights, so the map is that of `least_squares` with
    `ridge`.
    """
    with untimed():
        ensemble = import_extra("sklearn.ensemble", "rivals")
    weights = least_squares(objective, rng, ridge)
    objective.spend(min(trees, objective.remaining))
    train, n_concepts = objective.train, objective.n_concepts
    seed = rng.below(2**31)
    states, before = train.inputs[:, : train.order * n_concepts], train.inputs[:, :n_concepts]
    floor = objective.inference.floor
    production = train.targets - before + _decay_rates(before, train.follows) * (before - floor)

    def importances(t: int) -> Floats:
        """Fit target `t`'s forest, and return each source's importance, summed over the lags."""
        model = ensemble.RandomForestRegressor(trees, max_features="sqrt", random_state=seed + t)
        by_feature = model.fit(states, production[:, t]).feature_importances_
        return np.asarray(by_feature.reshape(train.order, n_concepts).sum(axis=0))

    threads = threads_for(WORK * trees * train.targets.size)
    # Each fit swaps the process's warning filters. On threads that can lose them, and scikit-learn
    # then warns of it for every tree. This block keeps those warnings, and restores the filters.
    with warnings.catch_warnings(record=True):
        scores = np.column_stack(parallel_map(importances, range(n_concepts), threads))
    lower, upper = (bounds[: states.shape[1]] for bounds in objective.space.bounds)
    possible = ((lower != 0) | (upper != 0)).reshape(-1, n_concepts, n_concepts).any(axis=0)
    scores[~possible | np.eye(n_concepts, dtype=bool)] = 0.0
    return Estimate(weights, scores / np.maximum(scores.sum(axis=0), 1e-300))


def _decay_rates(states: Floats, follows: Flags) -> Floats:
    """Estimate each concept's exponential decay rate per step.

    A run's rate is log(highest / lowest) divided by the number of steps between those two values,
    and the largest rate of any run is returned. A run starts at each row of `states` where
    `follows` is False. Values are measured from just below the concept's minimum, as scaling lost
    the true zero.
    """
    heights = states - states.min(axis=0) + 0.05 * np.ptp(states, axis=0) + 1e-12
    rates = np.zeros(states.shape[1])
    for run in np.split(heights, np.flatnonzero(~follows)[1:]):
        steps = np.maximum(np.abs(run.argmax(axis=0) - run.argmin(axis=0)), 1)
        rates = np.maximum(rates, np.log(run.max(axis=0) / run.min(axis=0)) / steps)
    return rates
