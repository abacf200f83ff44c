"""Differential evolution, rand/1/bin (Storn and Price, 1997)."""

import numpy as np

from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import compiled
from fcmlab.learners.parameters import PopulationSize
from fcmlab.problems.objective import Objective
from fcmlab.validation import Positive, Probability


@compiled
def de(
    objective: Objective,
    rng: Random,
    population: PopulationSize = 100,
    delta: Positive = 0.25,
    crossover: Probability = 0.5,
    per_column: bool = False,
) -> None:
    pool = objective.populate(rng, population)
    x, trial = pool.members, np.empty(objective.size, np.float32)
    while objective.remaining:
        for i in range(population):
            a = rng.other(population, i)
            b = rng.other(population, i, a)
            c = rng.other(population, i, a, b)
            chance, forced = rng.uniforms(len(trial)), rng.below(len(trial))
            for j in range(len(trial)):
                parent, mutant = x[i, j], x[a, j] + np.float32(delta) * (x[b, j] - x[c, j])
                trial[j] = mutant if (chance[j] < crossover) | (j == forced) else parent
            objective.replace_if_better(
                pool, i, trial, per_column
            )  # a better trial replaces it at once
