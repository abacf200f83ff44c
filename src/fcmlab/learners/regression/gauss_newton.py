"""Bounded Gauss-Newton, for each target concept on its own.

The one-step error is a sum over target concepts, and each term depends on one column of the map
alone. `Descent` takes Levenberg-Marquardt steps on each column, and converges in a few. A step
costs features² for each sample and column, so a large map first takes the cheaper steps of
`SharedDescent`.
"""

from contextlib import suppress
from typing import Annotated

import numpy as np

from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import Vector32
from fcmlab.learners.parameters import Range
from fcmlab.learners.regression.descent import Descent
from fcmlab.learners.regression.shared_descent import SharedDescent, suits_shared_descent
from fcmlab.problems.objective import BudgetSpent, Objective
from fcmlab.validation import Count, NonNegative, Positive

Penalty = Annotated[NonNegative, Range(1e-8, 0.1, log=True)]


def gauss_newton(
    objective: Objective,
    rng: Random,
    starts: Count | None = None,
    iterations: Count = 100,
    tolerance: Positive = 1e-6,
    ridge: Penalty = 0.0,
    l1: Penalty = 0.0,
) -> Vector32:
    """Minimise each target's mean error plus `ridge` Σ w² plus `l1` Σ |w| over its weights.

    Each column (the weights into one target) keeps its best result from `starts` descents of at
    most `iterations` steps. The first descent begins at the starting map; without one, at 0 or, for
    a large map, at a linear regression. The others begin at random, and by default only small maps
    get any. A column has converged once a step is predicted to lower its error by less than the
    fraction `tolerance`.
    """
    n_concepts, given = objective.n_concepts, objective.start
    ridge, l1 = ridge / n_concepts, l1 / n_concepts  # a term is its column's part of the mean
    best = objective.space.origin if given is None else given
    lowest = np.full(n_concepts, np.inf)
    gram = np.zeros((objective.n_features,) * 2, np.float32)
    shared = None
    if not l1 and suits_shared_descent(objective):
        shared = SharedDescent(objective, ridge)
    default_starts = max(1, min(10, 400 // n_concepts**2))
    for attempt in range(starts or default_starts):
        start = objective.sample_uniform(rng) if attempt else best.copy()
        descent = Descent.from_candidate(objective, start, ridge, l1, tolerance, gram)
        steps = 0
        with suppress(BudgetSpent):
            if shared:
                steps = shared.run(
                    descent, iterations, from_regression=not attempt and given is None
                )
            descent.run(objective, iterations - steps)
        improved = descent.values < lowest  # for each column
        best = np.where(improved[objective.space.targets], descent.x, best)
        lowest = np.minimum(descent.values, lowest)
    return best
