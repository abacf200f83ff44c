"""Differential Hebbian learning (Dickerson and Kosko, 1993)."""

from typing import Annotated

from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import ConstMatrix, Matrix, Vector32, compiled
from fcmlab.learners.hebbian.iteration import Synapses, train
from fcmlab.learners.parameters import Range
from fcmlab.problems.objective import Objective
from fcmlab.validation import Count, Fraction


def dhl(
    objective: Objective,
    rng: Random,
    rate: Annotated[Fraction, Range(0.001, 0.5, log=True)] = 0.1,
    passes: Count = 1,
) -> Vector32:
    """Move each weight towards the product of the changes in its source and its target.

    The learning rate falls linearly from `rate`, during `passes` over the samples.
    """
    updates = passes * len(objective.train)
    settings = rate, updates, objective.train.bias
    return train(objective, rng, dhl_pass, settings, passes, tolerance=0.0, grow=True)


@compiled
def dhl_pass(
    synapses: Synapses,
    inputs: ConstMatrix,
    targets: ConstMatrix,
    k: int,
    rate: float,
    updates: int,
    bias: bool,
) -> Matrix:
    """Update the weights in place for each sample, and return a copy of `targets` as new states.

    `k` is the number of earlier updates, and `updates` their number in the whole run. With `bias`,
    the last row of weights is a bias, and is left alone.
    """
    w, lower, upper = synapses
    n_concepts = w.shape[1]
    n_lagged = len(w) - 1 if bias else len(w)  # the constant never changes
    for n in range(len(inputs)):
        c = rate * (1 - (k + n) / (1.1 * updates))
        for s in range(n_lagged):
            # A feature's next value is the target, or the same concept's at one lag less.
            following = targets[n, s] if s < n_concepts else inputs[n, s - n_concepts]
            change = following - inputs[n, s]
            if change != 0:
                for t in range(n_concepts):
                    new = w[s, t] + c * (change * (targets[n, t] - inputs[n, t]) - w[s, t])
                    w[s, t] = min(max(new, lower[s, t]), upper[s, t])
    return targets.copy()
