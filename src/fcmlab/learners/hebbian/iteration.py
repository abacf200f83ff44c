"""The training loop that the Hebbian rules share: the start, the passes and the stopping rule."""

from collections.abc import Callable
from contextlib import suppress
from itertools import count, islice
from typing import Any, NamedTuple

import numpy as np

from fcmlab.kernels.arithmetic.algebra import as_float64
from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import Matrix, Vector32
from fcmlab.kernels.steady import Goal
from fcmlab.problems.objective import BudgetSpent, Objective

PASS_COST = 2  # evaluations: one for computing the new states, and one for updating the weights
PASSES = 100  # over recorded transitions, by default


class Synapses(NamedTuple):
    """The (feature, target) weights being trained, and the bounds that updates are clipped to."""

    weights: Matrix
    lower: Matrix
    upper: Matrix


# A rule's pass over the samples: `one_pass(synapses, inputs, targets, k, *settings)`, where k is
# the number of earlier updates. It updates the weights in place, and returns the new states.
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
    """Repeat `one_pass` of a Hebbian rule with its `settings`, and return the final candidate.

    On transitions it stops after `passes` (by default 100), or once the mean squared distance from
    each state to its new state is below `tolerance`. On a control problem it stops after `passes`,
    if given, or once the goal is met. A spent budget stops it too. Self-loops at the first lag are
    never trained, and weights that start at 0 are trained only with `grow`.
    """
    space, data = objective.space, objective.train
    weights = space.weights(objective.initial_candidate(rng))
    if objective.start is None:
        np.fill_diagonal(weights, np.clip(0.0, *space.bounds).diagonal())
    frozen = np.eye(len(weights), weights.shape[1], dtype=bool)
    if not grow:
        frozen |= weights == 0
    lower, upper = (as_float64(np.where(frozen, weights, bound)) for bound in space.bounds)
    synapses = Synapses(weights, lower, upper)
    with suppress(BudgetSpent):
        if isinstance(data, Goal):
            # With no records, the map runs on its own state until it settles inside the ranges.
            state = as_float64([data.state])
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
