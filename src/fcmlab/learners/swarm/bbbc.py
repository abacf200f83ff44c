"""Big Bang-Big Crunch (Erol and Eksin, 2006)."""

from typing import Annotated

import numpy as np

from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import compiled
from fcmlab.learners.parameters import PopulationSize, Range
from fcmlab.problems.objective import Objective
from fcmlab.validation import Positive


@compiled
def bbbc(
    objective: Objective,
    rng: Random,
    population: PopulationSize = 100,
    spread: Annotated[Positive, Range(0.05, 5, log=True)] = 0.5,
) -> None:
    """`spread` is x_max, as a fraction of each weight's range."""
    lower, upper, size = objective.lower, objective.upper, objective.size
    pool = objective.populate(rng, population)
    x, point, k = pool.members, np.empty(size, np.float32), 0
    while objective.remaining:
        k += 1
        moment, total = np.zeros(size), 0.0
        for i in range(population):
            mass = 1 / (pool.errors[i] + 1e-30)
            total += mass
            for j in range(size):
                moment[j] += mass * x[i, j]
        for i in range(population):
            z = rng.normals(size)
            for j in range(size):
                point[j] = moment[j] * (1 / total) + z[j] * (spread / k) * (upper[j] - lower[j])
            objective.replace(pool, i, point)
