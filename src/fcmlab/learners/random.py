"""Uniform sampling: the floor that any search should beat."""

from fcmlab.kernels.compiling import compiled
from fcmlab.kernels.objective import Objective
from fcmlab.kernels.random import Random


@compiled
def random(objective: Objective, rng: Random, per_column: bool = False) -> None:
    best = objective.populate(rng, 1)
    while objective.remaining:
        objective.challenge(best, 0, objective.anywhere(rng), per_column)
