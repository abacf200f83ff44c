"""Differential evolution, rand/1/bin (Storn and Price, 1997)."""

from typing import Annotated

import numpy as np

from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import compiled
from fcmlab.learners.parameters import PopulationSize, Range
from fcmlab.problems.objective import Objective
from fcmlab.validation import Positive, Probability


@compiled
def de(
    objective: Objective,
    rng: Random,
    population: PopulationSize = 100,
    delta: Annotated[Positive, Range(0.05, 1)] = 0.25,
    crossover: Annotated[Probability, Range(0, 1)] = 0.5,
    per_column: bool = False,
) -> None:
    """Search by differential evolution.

    `delta` scales the difference of two members, and `crossover` is the rate per weight. With
    `per_column`, the weights into each concept are kept or rejected by that concept's error alone.
    """
    pool = objective.populate(rng, population)
    x = pool.members
    trial = np.empty(objective.size, np.float32)
    while objective.remaining:
        for i in range(population):
            a = rng.below_except(population, i)
            b = rng.below_except(population, i, a)
            c = rng.below_except(population, i, a, b)
            chance = rng.uniforms(len(trial))
            forced = rng.below(len(trial))
            for j in range(len(trial)):
                parent = x[i, j]
                mutant = x[a, j] + np.float32(delta) * (x[b, j] - x[c, j])
                trial[j] = mutant if (chance[j] < crossover) | (j == forced) else parent
            # A better trial replaces its parent at once, not at the end of the generation.
            objective.replace_if_better(pool, i, trial, per_column)
