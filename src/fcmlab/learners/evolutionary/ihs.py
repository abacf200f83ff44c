"""Improved harmony search (Mahdavi, Fesanghary and Damangir, 2007)."""

from fcmlab.kernels.arithmetic.arrays import highest
from fcmlab.kernels.arithmetic.elementary import geometric
from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import compiled
from fcmlab.learners.evolutionary.hs import improvise
from fcmlab.learners.parameters import PopulationSize
from fcmlab.problems.objective import Objective
from fcmlab.validation import Positive, Probability


@compiled
def ihs(
    objective: Objective,
    rng: Random,
    population: PopulationSize = 100,
    random_rate: Probability = 0.1,
    first_pitch_rate: Probability = 0.1,
    last_pitch_rate: Probability = 0.9,
    first_width: Positive = 0.75,
    last_width: Positive = 0.0001,
    per_column: bool = False,
) -> None:
    memory = objective.populate(rng, population)
    worst = highest(memory.errors)
    while objective.remaining:
        pitch_rate = first_pitch_rate + (last_pitch_rate - first_pitch_rate) * objective.progress
        width = geometric(first_width, last_width, objective.progress)
        harmony = improvise(objective, rng, memory.members, random_rate, pitch_rate, width)
        if objective.replace_if_better(memory, worst, harmony, per_column):
            worst = highest(memory.errors)
