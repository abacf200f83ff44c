"""Artificial bee colony (Karaboga and Basturk, 2007)."""

from typing import Annotated

import numpy as np

from fcmlab.kernels.arithmetic.arrays import argmax, assign
from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import compiled
from fcmlab.learners.parameters import PopulationSize, Range
from fcmlab.problems.objective import Objective
from fcmlab.validation import Count, Fraction


@compiled
def abc(
    objective: Objective,
    rng: Random,
    population: PopulationSize = 100,
    employed: Annotated[Fraction, Range(0.1, 0.9)] = 0.5,
    limit: Annotated[Count, Range(2, 5000, log=True)] = 3,
) -> None:
    """Search by an artificial bee colony, which changes one weight at a time.

    The fraction `employed` of the bees each keep a candidate, called a food source. After each
    round, the source with the most failed moves in a row is replaced by a random candidate, if
    those failures exceed `limit`.
    """
    count = max(2, int(population * employed + 0.5))
    food = objective.populate(rng, count)
    failures = np.zeros(count, np.int64)
    cumulative_fitness = np.empty(count)
    x = food.members
    trial = np.empty(objective.size, np.float32)
    while objective.remaining:
        # Each employed bee works its own source. The onlookers then choose among the sources.
        for bee in range(population):
            if bee == count:
                total = 0.0
                for i in range(count):
                    total += 1 / (1 + food.errors[i])
                    cumulative_fitness[i] = total
            i = bee if bee < count else rng.weighted_index(cumulative_fitness)
            partner = rng.below_except(count, i)
            j = rng.below(len(trial))
            assign(trial, x[i])
            trial[j] += (2 * rng.uniform() - 1) * (x[i, j] - x[partner, j])
            if objective.replace_if_better(food, i, trial, False):
                failures[i] = 0
            else:
                failures[i] += 1

        # At most one scout leaves an exhausted source.
        i = argmax(failures)
        if failures[i] > limit:
            objective.replace(food, i, objective.sample_uniform(rng))
            failures[i] = 0
