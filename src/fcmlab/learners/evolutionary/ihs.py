"""Improved harmony search (Mahdavi, Fesanghary and Damangir, 2007)."""

from typing import Annotated

from fcmlab.kernels.arithmetic.arrays import argmax
from fcmlab.kernels.arithmetic.elementary import interpolate_geometric
from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import compiled
from fcmlab.learners.evolutionary.hs import improvise
from fcmlab.learners.parameters import PopulationSize, Range
from fcmlab.problems.objective import Objective
from fcmlab.validation import Positive, Probability


@compiled
def ihs(
    objective: Objective,
    rng: Random,
    population: PopulationSize = 100,
    random_rate: Annotated[Probability, Range(0.0005, 0.3, log=True)] = 0.1,
    first_pitch_rate: Annotated[Probability, Range(0.01, 1, log=True)] = 0.1,
    last_pitch_rate: Annotated[Probability, Range(0.01, 1, log=True)] = 0.9,
    first_width: Annotated[Positive, Range(0.02, 1, log=True)] = 0.75,
    last_width: Annotated[Positive, Range(1e-5, 0.05, log=True)] = 0.0001,
    per_column: bool = False,
) -> None:
    """Search as `hs` does, with a pitch rate and a width that change as the budget is spent.

    Each goes from its first to its last value, the rate linearly and the width geometrically.
    """
    memory = objective.populate(rng, population)
    worst = argmax(memory.errors)
    while objective.remaining:
        pitch_rate = first_pitch_rate + (last_pitch_rate - first_pitch_rate) * objective.progress
        width = interpolate_geometric(first_width, last_width, objective.progress)
        harmony = improvise(objective, rng, memory.members, random_rate, pitch_rate, width)
        if objective.replace_if_better(memory, worst, harmony, per_column):
            worst = argmax(memory.errors)
