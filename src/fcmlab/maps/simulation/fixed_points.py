"""The derivatives of a map's fixed point by its weights, and a proof that it is the only one.

`clamps` is always over concepts, with NaN where a concept is free.
"""

import numpy as np

from fcmlab.dtypes import Floats
from fcmlab.kernels.inference import Inference
from fcmlab.maps.base import BaseMap

BOUNDING_STEPS = 100


def level_derivatives(fuzzy_map: BaseMap, level: Floats, clamps: Floats, concept: int) -> Floats:
    """The derivative of a fixed point's value at index `concept` by each (source, target) weight.

    `level` is the fixed point under `clamps`, and the transfer must be smooth. An edge has the same
    derivative at every lag. The fixed point solves x = F(x, W), so by the implicit function theorem
    dx = dF (I - J)⁻¹, where J is the Jacobian of F by x.
    """
    inference = fuzzy_map.inference
    size = len(level)
    weights = _weights_with_memory(fuzzy_map).sum(axis=0)
    signals = inference.signals(level)
    activations = inference.activate(signals @ weights + fuzzy_map.bias)
    free = np.isnan(clamps)
    gain = np.diag(
        np.where(free, _transfer_slope(inference, activations), 0)
    )  # d state / d net input
    if inference.normalize and free.any():
        fractions = np.where(free, activations, 0) / activations[free].sum()
        gain = gain @ (np.eye(size) - fractions) * level[free].sum() / activations[free].sum()
    jacobian = _signal_slope(inference) * weights @ gain
    by_net_input = gain @ np.linalg.solve(np.eye(size) - jacobian, np.eye(size)[concept])
    return np.outer(signals, by_net_input)


def has_one_fixed_point(fuzzy_map: BaseMap, clamps: Floats, under_any_clamp: bool = False) -> bool:
    """Whether every start is proved to end in the same fixed point. False means "not proved".

    With `under_any_clamp`, the proof must also hold if further concepts are clamped. A map whose
    states sum to 1 always gives False.

    Interval arithmetic gives a box that every trajectory enters; `under_any_clamp` takes the
    transfer's whole range instead. If the map is a contraction in the box, Banach's theorem
    applies.
    """
    inference = fuzzy_map.inference
    if inference.normalize:
        return False
    weights = _weights_with_memory(fuzzy_map)
    if under_any_clamp:
        low, high = np.full_like(clamps, inference.floor), np.ones_like(clamps)
    else:
        low, high = _bounding_box(fuzzy_map, weights, clamps)
    if (low == high).all() or not inference.is_smooth:
        return bool((low == high).all())
    steepest = np.clip((inference.floor + 1) / 2, low, high)
    slopes = np.where(np.isnan(clamps), _transfer_slope(inference, steepest), 0)
    bound = _signal_slope(inference) * weights * slopes
    euclidean = sum(np.linalg.norm(lag, 2) for lag in bound)
    weighted_maximum = np.abs(np.linalg.eigvals(np.abs(bound).sum(axis=0))).max()
    return bool(min(euclidean, weighted_maximum) < 1 - 1e-9)


def _bounding_box(fuzzy_map: BaseMap, weights: Floats, clamps: Floats) -> tuple[Floats, Floats]:
    """Each concept's lower and upper bound after `BOUNDING_STEPS` steps from any start.

    `weights` is the result of `_weights_with_memory`.
    """
    inference = fuzzy_map.inference
    positive, negative = np.maximum(weights, 0).sum(axis=0), np.minimum(weights, 0).sum(axis=0)
    box = np.where(np.isnan(clamps), [[-1.0], [1.0]], clamps)
    for _ in range(BOUNDING_STEPS):
        signals = inference.signals(box)
        net_input = signals @ positive + signals[::-1] @ negative + fuzzy_map.bias
        box = np.where(np.isnan(clamps), inference.activate(net_input), clamps)
    return box[0], box[1]


def _weights_with_memory(fuzzy_map: BaseMap) -> Floats:
    """A copy of `lagged_weights`, with `Inference.memory` added to the first lag's self-loops."""
    weights = fuzzy_map.lagged_weights.copy()
    weights[0] += fuzzy_map.inference.memory * np.eye(len(fuzzy_map.concepts))
    return weights


def _transfer_slope(inference: Inference, activations: Floats) -> Floats:
    """The derivative of a smooth transfer, at the points where its output is `activations`."""
    if inference.transfer == "sigmoid":
        return inference.steepness * activations * (1 - activations)
    return inference.steepness * (1 - activations**2)


def _signal_slope(inference: Inference) -> float:
    """The slope of `Inference.signals`: 2 under the rule `rescaled`, and otherwise 1."""
    return float(np.ptp(inference.signals(np.array([0.0, 1.0]))))
