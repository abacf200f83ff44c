"""A (μ/μ, λ) evolution strategy in which each member adapts its own step size."""

from typing import Annotated

import numpy as np

from fcmlab.kernels.arithmetic.arrays import argsort
from fcmlab.kernels.arithmetic.elementary import exp
from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import compiled
from fcmlab.learners.parameters import PopulationSize, Range
from fcmlab.problems.objective import Objective
from fcmlab.validation import Fraction, NonNegative, Positive


@compiled
def es(
    objective: Objective,
    rng: Random,
    population: PopulationSize = 100,
    parents: Annotated[Fraction, Range(0.05, 0.5)] = 0.15,
    first_step: Annotated[Positive, Range(0.01, 0.5, log=True)] = 0.1,
    adaptation: Annotated[NonNegative, Range(0.2, 3, log=True)] = 1.0,
) -> None:
    """Search by an evolution strategy that samples around the mean of its best members.

    `parents` is the fraction of the population in that mean. Step sizes start at `first_step`, as a
    fraction of each weight's range, and `adaptation` scales their random log-normal changes.
    """
    lower, upper, size = objective.lower, objective.upper, objective.size
    mu = max(1, int(parents * population + 0.5))
    tau = adaptation / np.sqrt(2 * size)
    pool = objective.populate(rng, population)
    steps = np.zeros(population)
    x = pool.members
    child = np.empty(size, np.float32)
    for i in range(population):
        steps[i] = first_step
    while objective.remaining:
        centre = np.zeros(size)
        step = 0.0
        for i in argsort(pool.errors)[:mu]:
            step += steps[i] / mu
            for j in range(size):
                centre[j] += x[i, j] / mu
        for i in range(population):
            z = rng.normals(size + 1)
            own_step = steps[i] = min(step * exp(tau * z[size]), 1.0)
            for j in range(size):
                child[j] = centre[j] + own_step * (upper[j] - lower[j]) * z[j]
            objective.replace(pool, i, child)
