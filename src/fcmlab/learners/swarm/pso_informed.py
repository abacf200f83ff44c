"""Standard particle swarm optimisation 2007, as in the R package `pso`.

Cisłak, Homenda and Jastrzębska ran that package in their comparison.
"""

from typing import Annotated

import numpy as np
from pydantic import Field

from fcmlab.kernels.arithmetic.arrays import argmin
from fcmlab.kernels.arithmetic.elementary import LN2, exp, log
from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import compiled
from fcmlab.learners.parameters import Range
from fcmlab.problems.objective import Objective
from fcmlab.validation import Count, NonNegative


@compiled
def pso_informed(
    objective: Objective,
    rng: Random,
    population: Annotated[int, Field(ge=0, le=10_000), Range(10, 200, log=True)] = 0,
    informants: Annotated[Count, Range(1, 10)] = 3,
    inertia: Annotated[NonNegative, Range(0.3, 0.9)] = 1 / (2 * LN2),
    own_pull: Annotated[NonNegative, Range(0.3, 2.2)] = 0.5 + LN2,
    social_pull: Annotated[NonNegative, Range(0.3, 2.2)] = 0.5 + LN2,
    per_column: bool = False,
) -> None:
    """Search by a swarm whose particles follow their own best and that of their informants.

    Each particle hears from about `informants` random others, redrawn after an iteration that finds
    no new best. `own_pull` and `social_pull` scale the two attractions, and `inertia` the velocity.
    A `population` of 0 stands for the standard size, 10 + 2 √(free weights). With `per_column`, a
    particle's best is updated for each target concept's weights separately.
    """
    lower, upper, size = objective.lower, objective.upper, objective.size
    swarm = population or int(10 + 2 * np.sqrt(size))
    link_rate = 1 - exp(informants * log(max(1 - 1 / swarm, 1e-300)))
    bests = objective.populate(rng, swarm)
    best, errors = bests.members, bests.errors
    x = best.copy()
    v = np.empty_like(best)
    for i in range(swarm):
        destination = objective.sample_uniform(rng)
        for j in range(size):
            v[i, j] = (destination[j] - x[i, j]) / 2

    links = rng.uniforms(swarm * swarm)
    while objective.remaining:
        best_before = errors[argmin(errors)]
        for i in rng.permutation(swarm):
            guide = i
            for k in range(swarm):
                if links[i * swarm + k] < link_rate and errors[k] < errors[guide]:
                    guide = k
            w, own = np.float32(inertia), np.float32(own_pull)
            social = np.float32(0 if guide == i else social_pull)
            r1, r2 = rng.uniforms(size), rng.uniforms(size)
            for j in range(size):
                speed = w * v[i, j] + own * r1[j] * (best[i, j] - x[i, j])
                speed += social * r2[j] * (best[guide, j] - x[i, j])
                place = x[i, j] + speed
                x[i, j] = min(max(place, lower[j]), upper[j])
                v[i, j] = speed if x[i, j] == place else np.float32(0)
            objective.replace_if_better(bests, i, x[i], per_column)
        if errors[argmin(errors)] == best_before:
            links = rng.uniforms(swarm * swarm)
