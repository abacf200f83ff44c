"""Harmony search (Geem, Kim and Loganathan, 2001)."""

import numpy as np

from fcmlab.kernels.arrays import highest
from fcmlab.kernels.compiling import (
    Matrix32,
    Vector32,
    compiled,
    jitable,
)
from fcmlab.kernels.objective import Objective
from fcmlab.kernels.random import Random
from fcmlab.learners.parameters import PopulationSize
from fcmlab.validation import Positive, Probability


@compiled
def hs(
    objective: Objective,
    rng: Random,
    population: PopulationSize = 100,
    random_rate: Probability = 0.1,
    pitch_rate: Probability = 0.3,
    width: Positive = 0.01,
    per_column: bool = False,
) -> None:
    memory = objective.populate(rng, population)
    while objective.remaining:
        harmony = improvise(objective, rng, memory.members, random_rate, pitch_rate, width)
        objective.challenge(memory, highest(memory.errors), harmony, per_column)


@jitable
def improvise(
    objective: Objective,
    rng: Random,
    memory: Matrix32,
    random_rate: float,
    pitch_rate: float,
    width: float,
) -> Vector32:
    """Each note is random, or is taken from a random member and perhaps adjusted."""
    lower, upper, size = objective.lower, objective.upper, objective.size
    harmony, fresh = rng.uniforms(size), objective.anywhere(rng)
    for j in range(size):
        harmony[j] = memory[np.uint32(harmony[j] * np.float64(len(memory))), j]
    chance, pitch, shift = rng.uniforms(size), rng.uniforms(size), rng.uniforms(size)
    for j in range(size):
        adjustment = (shift[j] - 0.5) * width * (upper[j] - lower[j])
        note, random_note = harmony[j] + (pitch[j] < pitch_rate) * adjustment, fresh[j]
        harmony[j] = random_note if chance[j] < random_rate else note
    return harmony
