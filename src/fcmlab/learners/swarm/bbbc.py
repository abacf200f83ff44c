"""Big Bang-Big Crunch (Erol and Eksin, 2006)."""

from typing import Annotated

import numpy as np

from fcmlab.kernels.arithmetic.arrays import argmin, assign
from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import Vector, compiled, jitable
from fcmlab.learners.parameters import PopulationSize, Range
from fcmlab.problems.objective import Objective
from fcmlab.problems.population import Population
from fcmlab.validation import Positive


@compiled
def bbbc(
    objective: Objective,
    rng: Random,
    population: PopulationSize = 10,
    spread: Annotated[Positive, Range(0.1, 10, log=True)] = 3.0,
    centre_of_mass: bool = False,
) -> None:
    """Search by drawing each generation from a normal distribution that narrows over time.

    The distribution is centred on the last generation's best member or, with `centre_of_mass`, on
    its members' mean weighted by 1 / error. In generation k the standard deviation is `spread` / k
    times each weight's range; `spread` is the paper's x_max.
    """
    lower, upper, size = objective.lower, objective.upper, objective.size
    pool = objective.populate(rng, population)
    centre, point = np.empty(size), np.empty(size, np.float32)
    k = 0
    while objective.remaining:
        k += 1
        if centre_of_mass:
            centre = _centre_of_mass(pool)
        else:
            assign(centre, pool.members[argmin(pool.errors)])
        for i in range(population):
            z = rng.normals(size)
            for j in range(size):
                point[j] = centre[j] + z[j] * (spread / k) * (upper[j] - lower[j])
            objective.replace(pool, i, point)


@jitable
def _centre_of_mass(pool: Population) -> Vector:
    """The mean of the members, each weighted by 1 / its error."""
    count, size = pool.members.shape
    centre = np.zeros(size)
    total = 0.0
    for i in range(count):
        mass = 1 / (pool.errors[i] + 1e-30)
        total += mass
        for j in range(size):
            centre[j] += mass * pool.members[i, j]
    for j in range(size):
        centre[j] *= 1 / total
    return centre
