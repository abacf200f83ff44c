"""The simple particle swarm of Cisłak, Homenda and Jastrzębska: no particle hears of another."""

from typing import Annotated

import numpy as np

from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import compiled
from fcmlab.learners.parameters import PopulationSize, Range
from fcmlab.problems.objective import Objective
from fcmlab.validation import Positive


@compiled
def pso(
    objective: Objective,
    rng: Random,
    population: PopulationSize = 100,
    pull: Annotated[Positive, Range(0.2, 4)] = 1.5,
    speed: Annotated[Positive, Range(0.002, 0.5, log=True)] = 0.125,
    per_column: bool = False,
) -> None:
    """Each particle is pulled towards its own best position alone."""
    bests = objective.populate(rng, population)
    best, x, v = bests.members, bests.members.copy(), np.empty_like(bests.members)
    lower, upper, size = objective.lower, objective.upper, objective.size
    top = np.empty(size, np.float32)  # `speed` is a fraction of each weight's range
    for j in range(size):
        top[j] = speed * (upper[j] - lower[j])
    for i in range(population):
        u = rng.uniforms(size)
        for j in range(size):
            v[i, j] = (2 * u[j] - 1) * top[j]

    while objective.remaining:
        for i in range(population):
            u = rng.uniforms(size)
            for j in range(size):
                pulled = v[i, j] + np.float32(pull) * u[j] * (best[i, j] - x[i, j])
                v[i, j] = min(max(pulled, -top[j]), top[j])
                x[i, j] += v[i, j]
            objective.replace_if_better(bests, i, x[i], per_column)  # clips the position
