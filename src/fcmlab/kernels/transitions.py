"""One step of a map in compiled float64 code, with the same bits on every CPU."""

import numpy as np
from numpy.typing import ArrayLike

from fcmlab.errors import InputError
from fcmlab.kernels.arithmetic.algebra import as_float64
from fcmlab.kernels.arithmetic.elementary import exp, scalar_fma
from fcmlab.kernels.inference import Inference
from fcmlab.kernels.jit.compiling import ConstMatrix, Matrix, Vector, compiled, inlined, jitable
from fcmlab.kernels.jit.lanes import TILE, WIDTH, fma, load, store
from fcmlab.kernels.jit.structs import Struct

BLOCK = 64  # states that go through a loop side by side
DOUBLES = WIDTH // 2  # float64 values in a row of a tile


class PackedInference(Struct):
    """The numbers of an `Inference` with a smooth transfer, for compiled code."""

    rescaled: bool
    memory: float
    steepness: float
    floor: float


def pack_inference(inference: Inference, memory: bool = True) -> PackedInference:
    """`inference` for compiled code. Its transfer must be smooth, which is not checked.

    `memory=False` is for weights whose diagonal already includes `inference.memory`.
    """
    return PackedInference.of(
        rescaled=inference.rule == "rescaled",
        memory=inference.memory if memory else 0.0,
        steepness=inference.steepness,
        floor=inference.floor,
    )


def predict(features: ArrayLike, weights: ArrayLike, inference: Inference) -> Matrix:
    """The next state for each row of `features`, given `weights[feature, target]`.

    It is `Inference.step` with the same bits on every CPU, for the smooth transfers alone.
    """
    features, weights = as_float64(features), as_float64(weights)
    if weights.ndim != 2 or not 0 < weights.shape[1] <= len(weights):
        raise InputError(f"weights must be a (feature, target) matrix; got shape {weights.shape}")
    n_features, n_concepts = weights.shape
    if features.shape[-1] != n_features:
        raise InputError(f"each row needs {n_features} values; got shape {features.shape}")
    predicted = _predict(features.reshape(-1, n_features), weights, pack_inference(inference))
    return predicted.reshape(*features.shape[:-1], n_concepts)


@jitable
def signal(value: float, inference: PackedInference) -> float:
    """`Inference.signals` for one value: 2x - 1 under the rule `rescaled`, and otherwise x."""
    return 2 * value - 1 if inference.rescaled else value


@jitable
def activation(net: float, own: float, inference: PackedInference) -> float:
    """A concept's next value, from the weighted sum `net` of its inputs and its `own` signal.

    One formula serves both transfers, as tanh(u) is 2 sigmoid(2u) - 1.
    """
    span = 1 - inference.floor
    net += inference.memory * own
    return inference.floor + span / (1 + exp(-span * inference.steepness * net))


@jitable
def step(
    features: Vector, weights: ConstMatrix, inference: PackedInference, following: Vector
) -> None:
    """Write to `following` the state after `features`, which start with the latest state."""
    for t in range(len(following)):
        following[t] = 0.0
    for s in range(len(features)):
        sent = signal(features[s], inference)
        for t in range(len(following)):
            following[t] = scalar_fma(sent, weights[s, t], following[t])
    for t in range(len(following)):
        following[t] = activation(following[t], signal(features[t], inference), inference)


@compiled
def _predict(features: ConstMatrix, weights: ConstMatrix, inference: PackedInference) -> Matrix:
    """`step` for each row of `features`, with the same bits, on `BLOCK` rows at a time."""
    n_features, n_concepts = weights.shape
    predicted = np.empty((len(features), n_concepts))
    signals, nets = np.zeros((n_features, BLOCK)), np.zeros((n_concepts + TILE, BLOCK))
    for first in range(0, len(features), BLOCK):
        count = min(BLOCK, len(features) - first)
        for n in range(count):
            for s in range(n_features):
                signals[s, n] = signal(features[first + n, s], inference)
        for t in range(0, n_concepts, TILE):
            for lane in range(0, count, DOUBLES):
                _multiply_tile(signals, weights, t, lane, nets)
        for t in range(n_concepts):
            for n in range(BLOCK):
                nets[t, n] = activation(nets[t, n], signals[t, n], inference)
        for n in range(count):
            for t in range(n_concepts):
                predicted[first + n, t] = nets[t, n]
    return predicted


@inlined
def _multiply_tile(signals: Matrix, weights: ConstMatrix, t: int, lane: int, nets: Matrix) -> None:
    """Write to `nets` the weighted sums of `TILE` targets from `t` on, for `DOUBLES` samples.

    The samples start at `lane`. `signals` is (feature, sample), and `nets` is (target, sample).
    """
    last = weights.shape[1] - 1
    tb, tc, td = min(t + 1, last), min(t + 2, last), min(t + 3, last)
    x = load(signals, lane, DOUBLES)
    a, b, c, d = x * weights[0, t], x * weights[0, tb], x * weights[0, tc], x * weights[0, td]
    for s in range(1, len(weights)):
        x = load(signals, s * BLOCK + lane, DOUBLES)
        w = weights[s]
        a, b, c, d = fma(x, w[t], a), fma(x, w[tb], b), fma(x, w[tc], c), fma(x, w[td], d)
    store(nets, t * BLOCK + lane, a)
    store(nets, (t + 1) * BLOCK + lane, b)
    if TILE == 4:
        store(nets, (t + 2) * BLOCK + lane, c)
        store(nets, (t + 3) * BLOCK + lane, d)
