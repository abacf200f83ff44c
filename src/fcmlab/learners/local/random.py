"""Random search: the baseline that any other search should beat."""

from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import compiled
from fcmlab.problems.objective import Objective


@compiled
def random(objective: Objective, rng: Random, per_column: bool = False) -> None:
    """Draw candidates uniformly within the bounds, and keep the best.

    The first is the starting map, if there is one. With `per_column`, the best weights into each
    concept are kept separately.
    """
    best = objective.populate(rng, 1)
    while objective.remaining:
        objective.replace_if_better(best, 0, objective.sample_uniform(rng), per_column)
