"""Simulated annealing (Ghazanfari, Alizadeh, Fathian and Koulouriotis, 2007)."""

from typing import Annotated

from fcmlab.kernels.arithmetic.elementary import interpolate_geometric, log
from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import compiled
from fcmlab.learners.local.egda import neighbour
from fcmlab.learners.parameters import Range
from fcmlab.problems.objective import Objective
from fcmlab.validation import Positive


@compiled
def sa(
    objective: Objective,
    rng: Random,
    first_step: Annotated[Positive, Range(0.001, 1, log=True)] = 0.2,
    last_step: Annotated[Positive, Range(1e-5, 0.1, log=True)] = 0.001,
    first_temperature: Annotated[Positive, Range(1e-6, 0.1, log=True)] = 1e-3,
    last_temperature: Annotated[Positive, Range(1e-9, 1e-3, log=True)] = 1e-8,
) -> None:
    """Search by random steps, accepting a worse one by Metropolis's rule as the search cools.

    The largest move of a weight and the temperature each go geometrically from their first to their
    last value. Temperatures are fractions of the first error.
    """
    current = objective.populate(rng, 1)
    first_error = current.errors[0]
    while objective.remaining:
        step = interpolate_geometric(first_step, last_step, objective.progress)
        fraction = interpolate_geometric(first_temperature, last_temperature, objective.progress)
        temperature = first_error * fraction
        trial = neighbour(current.members[0], rng.uniforms(objective.size), step)
        # Metropolis: u < exp(-rise / T) is rise < -T log u, which can be drawn beforehand.
        rise = -temperature * log(1 - rng.uniform())
        objective.accept(current, 0, trial, current.errors[0] + rise)
