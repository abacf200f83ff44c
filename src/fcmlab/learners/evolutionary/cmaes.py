"""CMA-ES (Hansen and Ostermeier, 2001) through the `cmaes` library, restarted when it stalls."""

from typing import Annotated

import numpy as np
from pydantic import Field

from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import untimed
from fcmlab.learners.parameters import PopulationSize, Range
from fcmlab.problems.objective import Objective
from fcmlab.validation import Positive


def cmaes(
    objective: Objective,
    rng: Random,
    population: PopulationSize | None = None,
    first_step: Annotated[Positive, Range(0.02, 0.5, log=True)] = 0.2,
    separable_above: Annotated[int, Field(ge=0)] = 64,
) -> None:
    """Search by the covariance matrix adaptation evolution strategy, with restarts.

    `first_step` is roughly the first standard deviation, as a fraction of each weight's range. With
    more free weights than `separable_above`, the covariance matrix is diagonal. The search itself
    is unbounded: a cosine maps its points into the bounds, so weights can settle on one.
    """
    with untimed():
        from cmaes import CMA, SepCMA

    size, lower = objective.size, objective.lower
    span = objective.upper - objective.lower
    strategy = SepCMA if size > separable_above else CMA
    fractions = np.full(size, 0.5) if objective.start is None else (objective.start - lower) / span
    while True:
        angles = np.arccos(1 - 2.0 * fractions.clip(0, 1))
        mean = np.resize(angles, max(size, 2))  # the library needs two
        seed = rng.below(2**32)
        search = strategy(mean, 2 * first_step, seed=seed, population_size=population)
        while True:
            points = np.array([search.ask() for _ in range(search.population_size)])
            errors = objective(lower + span * (1 - np.cos(points[:, :size])) / 2)
            search.tell(list(zip(points, errors, strict=True)))
            if search.generation % 10 == 0 and search.should_stop():
                break
        fractions = rng.uniforms(size)
