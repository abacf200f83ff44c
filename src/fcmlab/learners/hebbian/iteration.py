"""What the Hebbian rules share: where they start, what they run over, and when they stop."""

from collections.abc import Callable
from contextlib import suppress
from itertools import count, islice
from typing import Any, NamedTuple

import numpy as np

from fcmlab.kernels.arithmetic.algebra import table
from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import Matrix, Vector32
from fcmlab.kernels.steady import Goal
from fcmlab.problems.objective import BudgetSpent, Objective

PASS_COST = 2  # one multiply-add per weight and record for the new state, and one for the update
PASSES = 100


class Synapses(NamedTuple):
    """A map being trained, and the bounds that each update is clipped to."""

    weights: Matrix
    lower: Matrix
    upper: Matrix


# Updates the synapses from states and their successors, given how many updates came before
# and then the rule's own settings. It returns the new state of each record.
Pass = Callable[..., Matrix]


def train(
    objective: Objective,
    rng: Random,
    one_pass: Pass,
    settings: tuple[Any, ...],
    passes: int | None,
    tolerance: float,
    grow: bool,
) -> Vector32:
    """Apply `one_pass` of a Hebbian rule until it converges, and return the free weights.

    Self-loops are never trained, and the start's absent edges only if they may `grow`.
    """
    space, data = objective.space, objective.train
    weights = space.weights(objective.first(rng))
    if objective.start is None:
        np.fill_diagonal(weights, np.clip(0.0, *space.bounds).diagonal())
    frozen = np.eye(len(weights), weights.shape[1], dtype=bool)
    if not grow:
        frozen |= weights == 0
    synapses = Synapses(weights, *(table(np.where(frozen, weights, b)) for b in space.bounds))
    with suppress(BudgetSpent):
        if isinstance(data, Goal):
            # With no records, the map runs on its own state until it settles inside the ranges.
            state = table([data.state])
            for k in islice(count(), passes):
                if data.is_met(objective(space.candidate(weights))):
                    break
                state = one_pass(synapses, state, state, k, *settings)
        else:
            for k in range(passes or PASSES):
                objective.spend(PASS_COST)
                states = one_pass(synapses, data.inputs, data.targets, k * len(data), *settings)
                moves = states - data.inputs[:, : states.shape[1]]
                total = np.cumsum(moves * moves)[-1]  # a sum in the same order on every CPU
                if total / len(data) < tolerance:  # Ren's eq. 5
                    break
    return space.candidate(weights)
