"""Active Hebbian learning (Papageorgiou, Stylios and Groumpos, 2004)."""

from typing import Annotated

import numpy as np

from fcmlab.errors import InputError
from fcmlab.kernels.arithmetic.arrays import assign
from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import ConstMatrix, Integers, Matrix, Vector32, compiled
from fcmlab.kernels.transitions import PackedInference, activation, pack_inference, signal
from fcmlab.learners.hebbian.iteration import Synapses, train
from fcmlab.learners.parameters import Range
from fcmlab.problems.objective import Objective
from fcmlab.validation import Count, NonNegative, Positive, Probability


def ahl(
    objective: Objective,
    rng: Random,
    rate: Annotated[Positive, Range(1e-5, 1, log=True)] = 0.01,
    forgetting: Annotated[Probability, Range(1e-6, 0.1, log=True)] = 0.001,
    decay: Annotated[NonNegative, Range(1e-5, 1, log=True)] = 0.001,
    passes: Count | None = None,
    tolerance: NonNegative = 1e-4,
    order: list[int] | None = None,
) -> Vector32:
    """Train the weights by active Hebbian learning.

    Concepts are updated one by one, each followed by its incoming weights. `order` lists the
    positions of those to update, from 0; by default, all in turn. At update k, the learning rate η
    is `rate` and the weight decay γ is `forgetting`, each divided by 1 + `decay` × k. `train`
    describes `passes` and `tolerance`.
    """
    concepts = range(len(objective.matrix))
    if not set(order or ()) <= set(concepts):
        raise InputError(f"ahl's `order` must hold positions from 0 to {concepts[-1]}; got {order}")
    firing = np.array(order or concepts, np.int64)
    settings = pack_inference(objective.inference), firing, rate, forgetting, decay
    return train(objective, rng, ahl_pass, settings, passes, tolerance, grow=True)


@compiled
def ahl_pass(
    synapses: Synapses,
    inputs: ConstMatrix,
    targets: ConstMatrix,
    k: int,
    inference: PackedInference,
    order: Integers,
    rate: float,
    forgetting: float,
    decay: float,
) -> Matrix:
    """For each sample, update the concepts listed in `order` and, in place, the weights into them.

    Returns the new states as (sample, concept). `k` is the number of earlier updates, and `targets`
    is not used.
    """
    w, lower, upper = synapses
    states, a = np.empty((len(inputs), w.shape[1])), np.empty(len(w))
    for n in range(len(inputs)):
        eta, gamma = rate / (1 + decay * (k + n)), forgetting / (1 + decay * (k + n))
        assign(a, inputs[n])
        for t in order:
            net = 0.0
            for s in range(len(a)):
                net += signal(a[s], inference) * w[s, t]
            a[t] = activation(net, signal(a[t], inference), inference)
            for s in range(len(a)):
                new = (1 - gamma) * w[s, t] + eta * a[s] * (a[t] - w[s, t] * a[s])
                w[s, t] = min(max(new, lower[s, t]), upper[s, t])
        assign(states[n], a[: w.shape[1]])
    return states
