"""Differential Hebbian learning (Dickerson and Kosko, 1993)."""

from typing import Annotated

from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import Matrix, Table, Vector32, compiled
from fcmlab.learners.hebbian.iteration import Synapses, train
from fcmlab.learners.parameters import Range
from fcmlab.problems.objective import Objective
from fcmlab.validation import Count, Share


def dhl(
    objective: Objective,
    rng: Random,
    rate: Annotated[Share, Range(0.001, 0.5, log=True)] = 0.1,
    passes: Count = 1,
) -> Vector32:
    updates = passes * len(objective.train)
    return train(objective, rng, dhl_pass, (rate, updates), passes, tolerance=0.0, grow=True)


@compiled
def dhl_pass(
    synapses: Synapses, inputs: Table, targets: Table, k: int, rate: float, updates: int
) -> Matrix:
    w, lower, upper = synapses
    for n in range(len(inputs)):
        c = rate * (1 - (k + n) / (1.1 * updates))
        for s in range(len(w)):
            change = targets[n, s] - inputs[n, s]
            if change != 0:
                for t in range(len(w)):
                    new = w[s, t] + c * (change * (targets[n, t] - inputs[n, t]) - w[s, t])
                    w[s, t] = min(max(new, lower[s, t]), upper[s, t])
    return targets.copy()
