"""The extended great deluge algorithm, the second stage of Ren's method."""

from typing import Annotated

import numpy as np

from fcmlab.kernels.arithmetic.elementary import interpolate_geometric
from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import Vector32, compiled, jitable
from fcmlab.learners.parameters import Range
from fcmlab.problems.objective import Objective
from fcmlab.validation import Positive


@compiled
def egda(
    objective: Objective,
    rng: Random,
    first_step: Annotated[Positive, Range(0.001, 1, log=True)] = 0.2,
    last_step: Annotated[Positive, Range(1e-5, 0.1, log=True)] = 0.001,
    drain: Annotated[Positive, Range(0.01, 1, log=True)] = 0.1,
) -> None:
    """Search by random steps, accepting any whose error is no worse, or is below a falling level.

    The level falls from the first error to 0 over the fraction `drain` of the budget. The largest
    move of a weight goes geometrically from `first_step` to `last_step`.
    """
    current = objective.populate(rng, 1)
    first_error = current.errors[0]
    while objective.remaining:
        step = interpolate_geometric(first_step, last_step, objective.progress)
        level = first_error * (1 - objective.progress / drain)
        trial = neighbour(current.members[0], rng.uniforms(objective.size), step)
        objective.accept(current, 0, trial, max(level, current.errors[0]))


@jitable
def neighbour(weights: Vector32, uniforms: Vector32, step: float) -> Vector32:
    """Overwrite `uniforms` with `weights`, each moved by up to ±`step` (Ren's eq. 6); return it.

    On entry, `uniforms` holds a random number in [0, 1) for each weight. Bounds are not applied.
    """
    for j in range(len(weights)):
        uniforms[j] = weights[j] + (uniforms[j] - np.float32(0.5)) * np.float32(2 * step)
    return uniforms
