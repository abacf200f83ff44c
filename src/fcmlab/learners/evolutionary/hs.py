"""Harmony search (Geem, Kim and Loganathan, 2001)."""

from typing import Annotated

import numpy as np

from fcmlab.kernels.arithmetic.arrays import argmax
from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import Matrix32, Vector32, compiled, jitable
from fcmlab.learners.parameters import PopulationSize, Range
from fcmlab.problems.objective import Objective
from fcmlab.validation import Positive, Probability


@compiled
def hs(
    objective: Objective,
    rng: Random,
    population: PopulationSize = 100,
    random_rate: Annotated[Probability, Range(0.0005, 0.3, log=True)] = 0.1,
    pitch_rate: Annotated[Probability, Range(0.01, 1, log=True)] = 0.3,
    width: Annotated[Positive, Range(0.002, 0.5, log=True)] = 0.01,
    per_column: bool = False,
) -> None:
    """Search by making one candidate at a time, which replaces the worst member if it is better.

    The population is the harmony memory. `improvise` describes the two rates and `width`. With
    `per_column`, the weights into each concept are kept or rejected by that concept's error alone.
    """
    memory = objective.populate(rng, population)
    worst = argmax(memory.errors)
    while objective.remaining:
        harmony = improvise(objective, rng, memory.members, random_rate, pitch_rate, width)
        if objective.replace_if_better(memory, worst, harmony, per_column):
            worst = argmax(memory.errors)


@jitable
def improvise(
    objective: Objective,
    rng: Random,
    memory: Matrix32,
    random_rate: float,
    pitch_rate: float,
    width: float,
) -> Vector32:
    """Make a new candidate from `memory`, whose rows are the members.

    With probability `random_rate` a weight (a note) is uniform within its bounds. Otherwise it is
    copied from a random member and, with probability `pitch_rate`, shifted within an interval of
    `width` times its range.
    """
    lower, upper, size = objective.lower, objective.upper, objective.size
    harmony = objective.sample_uniform(rng)
    u = rng.uniforms(4 * size)
    chance, member, pitch, shift = u[:size], u[size:], u[2 * size :], u[3 * size :]
    for j in range(size):  # each draw of a member is overwritten by that member's note
        member[j] = memory[np.uint32(member[j] * np.float64(len(memory))), j]
    for j in range(size):
        adjustment = (shift[j] - np.float32(0.5)) * np.float32(width) * (upper[j] - lower[j])
        remembered, random_note = member[j], harmony[j]
        note = remembered + adjustment if pitch[j] < pitch_rate else remembered
        harmony[j] = random_note if chance[j] < random_rate else note
    return harmony
