"""Success-history based adaptive differential evolution (Tanabe and Fukunaga, 2013)."""

from typing import Annotated

import numpy as np
from pydantic import Field

from fcmlab.kernels.arithmetic.arrays import argsort, assign
from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import Vector, compiled, jitable
from fcmlab.learners.parameters import PopulationSize, Range
from fcmlab.problems.objective import Objective
from fcmlab.validation import Fraction


@compiled
def shade(
    objective: Objective,
    rng: Random,
    population: PopulationSize = 100,
    history: Annotated[int, Field(ge=1, le=10_000), Range(4, 200, log=True)] = 100,
    greed: Annotated[Fraction, Range(0.05, 0.5)] = 0.2,
    per_column: bool = False,
) -> None:
    """Search by differential evolution that adapts its rates to those that succeeded.

    `history` is the number of generations whose successful rates are remembered (the paper's H). A
    mutant moves towards one of the best few members: a random number of them, from two up to the
    fraction `greed`. `per_column` is as in `de`.
    """
    lower, upper, size = objective.lower, objective.upper, objective.size
    pool = objective.populate(rng, population)
    trial = np.empty(size, np.float32)
    x = np.empty((3 * population, size), np.float32)  # this generation, then the archive
    memory = np.zeros((history, 2))
    slot, archived = 0, 0
    for k in range(history):
        memory[k, 0] = memory[k, 1] = 0.5

    while objective.remaining:
        for i in range(population):
            assign(x[i], pool.members[i])
        order = argsort(pool.errors)
        before = pool.errors.copy()
        gains = crossovers = deltas = squared_deltas = 0.0
        for i in range(population):
            crossover, delta = _draw_settings(rng, memory[rng.below(history)])
            elite = 2 + rng.below(max(int(greed * population) - 1, 1))
            p = order[rng.below(elite)]
            a = rng.below_except(population, i)
            b = rng.below_except(population + archived, i, a)
            chance = rng.uniforms(size)
            forced = rng.below(size)
            for j in range(size):  # current-to-pbest/1/bin; past a bound, go halfway to it
                parent = x[i, j]
                mutant = parent + np.float32(delta) * (x[p, j] - parent + x[a, j] - x[b, j])
                bound = min(max(mutant, lower[j]), upper[j])
                mutant = mutant if mutant == bound else (parent + bound) * np.float32(0.5)
                trial[j] = mutant if (chance[j] < crossover) | (j == forced) else parent
            if objective.replace_if_better(pool, i, trial, per_column):
                gain = before[i] - pool.errors[i]
                gains += gain
                crossovers += gain * crossover
                deltas += gain * delta
                squared_deltas += gain * delta**2

        for i in range(population):  # every parent that was replaced joins the archive
            if pool.errors[i] < before[i]:
                assign(x[population + archived], x[i])
                archived += 1
        while archived > population:  # and then random members leave it
            leaving = rng.below(archived)
            archived -= 1
            assign(x[population + leaving], x[population + archived])
        if deltas > 0:  # the weighted mean and the weighted Lehmer mean of what succeeded
            memory[slot, 0], memory[slot, 1] = crossovers / gains, squared_deltas / deltas
            slot = (slot + 1) % history


@jitable
def _draw_settings(rng: Random, remembered: Vector) -> tuple[float, float]:
    """Draw a trial's (crossover rate, scale factor), around the two values in `remembered`.

    The rate is normal, clipped to [0, 1]. The factor is Cauchy, within (0, 1]. Both have scale 0.1.
    """
    while True:
        z = rng.normals(4)
        delta = remembered[1] + 0.1 * z[1] / z[2]
        if delta > 0:
            return min(max(remembered[0] + 0.1 * z[0], 0.0), 1.0), min(delta, 1.0)
