"""The simple particle swarm of Cisłak, Homenda and Jastrzębska, with independent particles."""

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
    """Search by a swarm in which each particle is attracted to its own best position alone.

    `pull` scales that attraction. `speed` is the largest move, as a fraction of a weight's range.
    With `per_column`, a particle's best is updated for each target concept's weights separately.
    """
    bests = objective.populate(rng, population)
    best = bests.members
    x = bests.members.copy()
    v = np.empty_like(bests.members)
    lower, upper, size = objective.lower, objective.upper, objective.size
    max_speed = np.empty(size, np.float32)
    for j in range(size):
        max_speed[j] = speed * (upper[j] - lower[j])
    for i in range(population):
        u = rng.uniforms(size)
        for j in range(size):
            v[i, j] = (2 * u[j] - 1) * max_speed[j]

    while objective.remaining:
        for i in range(population):
            u = rng.uniforms(size)
            for j in range(size):
                pulled = v[i, j] + np.float32(pull) * u[j] * (best[i, j] - x[i, j])
                v[i, j] = min(max(pulled, -max_speed[j]), max_speed[j])
                x[i, j] += v[i, j]
            objective.replace_if_better(bests, i, x[i], per_column)  # clips the position
