"""Artificial bee colony (Karaboga and Basturk, 2007)."""

import numpy as np

from fcmlab.kernels.arithmetic.arrays import assign, highest
from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import compiled
from fcmlab.learners.parameters import PopulationSize
from fcmlab.problems.objective import Objective
from fcmlab.validation import Count, Share


@compiled
def abc(
    objective: Objective,
    rng: Random,
    population: PopulationSize = 100,
    employed: Share = 0.5,
    limit: Count = 3,
) -> None:
    count = max(2, int(population * employed + 0.5))
    food = objective.populate(rng, count)
    failures, appeal = np.zeros(count, np.int64), np.empty(count)
    x, trial = food.members, np.empty(objective.size, np.float32)
    while objective.remaining:
        # Each employed bee works its own source. The onlookers then choose among the sources.
        for bee in range(population):
            if bee == count:
                total = 0.0
                for i in range(count):
                    total += 1 / (1 + food.errors[i])
                    appeal[i] = total
            i = bee if bee < count else rng.weighted(appeal)
            partner, j = rng.other(count, i), rng.below(len(trial))
            assign(trial, x[i])
            trial[j] += (2 * rng.uniform() - 1) * (x[i, j] - x[partner, j])
            failures[i] = (
                0 if objective.replace_if_better(food, i, trial, False) else failures[i] + 1
            )

        # At most one scout leaves an exhausted source.
        i = highest(failures)
        if failures[i] > limit:
            objective.replace(food, i, objective.sample_uniform(rng))
            failures[i] = 0
