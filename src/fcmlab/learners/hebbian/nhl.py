"""Nonlinear Hebbian learning, the first stage of Ren's method. Equation numbers are Ren's."""

from typing import Annotated

import numpy as np

from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.jit.compiling import ConstMatrix, Matrix, Vector32, compiled
from fcmlab.kernels.transitions import PackedInference, pack_inference, step
from fcmlab.learners.hebbian.iteration import Synapses, train
from fcmlab.learners.parameters import Range
from fcmlab.problems.objective import Objective
from fcmlab.validation import Count, NonNegative, Positive, Probability


def nhl(
    objective: Objective,
    rng: Random,
    rate: Annotated[Positive, Range(1e-5, 1, log=True)] = 0.01,
    decay: Annotated[NonNegative, Range(1e-5, 1, log=True)] = 0.001,
    passes: Count | None = None,
    tolerance: NonNegative = 1e-4,
    recorded: bool = False,
    retention: Probability | None = None,
) -> Vector32:
    """Train the weights of the starting map's edges by nonlinear Hebbian learning.

    At update k, the learning rate η is `rate` / (1 + `decay` × k). With `recorded`, a target's
    activity is its recorded next value, and not the map's prediction. Giving `retention` selects
    the FCMpy library's form of the update, in which the old weight is multiplied by `retention`.
    `train` describes `passes` and `tolerance`.
    """
    form = (False, 1.0) if retention is None else (True, retention)
    settings = pack_inference(objective.inference), rate, decay, recorded, *form
    return train(objective, rng, nhl_pass, settings, passes, tolerance, grow=False)


@compiled
def nhl_pass(
    synapses: Synapses,
    inputs: ConstMatrix,
    targets: ConstMatrix,
    k: int,
    inference: PackedInference,
    rate: float,
    decay: float,
    recorded: bool,
    fcmpy: bool,
    retention: float,
) -> Matrix:
    """Update the weights in place for each sample, and return the (sample, concept) predictions.

    `k` is the number of earlier updates. `retention` is used only in the `fcmpy` form.
    """
    w, lower, upper = synapses
    states = np.empty((len(inputs), w.shape[1]))
    for n in range(len(inputs)):
        step(inputs[n], w, inference, states[n])  # eq. 3
        eta = rate / (1 + decay * (k + n))
        for s in range(len(w)):
            source = inputs[n, s]
            for t in range(w.shape[1]):
                target = targets[n, t] if recorded else states[n, t]
                if fcmpy:
                    new = retention * w[s, t] + eta * target * (source - abs(w[s, t]) * target)
                else:
                    new = w[s, t] + eta * source * (target - source * w[s, t])  # eq. 4
                w[s, t] = min(max(new, lower[s, t]), upper[s, t])
    return states
