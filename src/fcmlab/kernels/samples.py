"""Transitions packed for the one-step kernel, with every rule and transfer reduced to one form.

A sample's residual is `multiplier / (1 + 2**(inputs · weights)) - target`, and the kernel sums its
square or its absolute value. The steepness and the rule's rescaling are folded into the inputs.
tanh becomes a sigmoid whose targets are mapped from [-1, 1] to [0, 1].
"""

import math
from typing import Annotated, Self

import numpy as np
from numba import types
from numpy.typing import NDArray

from fcmlab.kernels.arithmetic.algebra import first_equal_rows
from fcmlab.kernels.arithmetic.arrays import aligned_zeros
from fcmlab.kernels.arithmetic.elementary import LN2
from fcmlab.kernels.inference import Inference, Loss
from fcmlab.kernels.jit.compiling import ConstMatrix, Indices, Integers, Vector, Vector32
from fcmlab.kernels.jit.structs import Struct

BLOCK = 64  # samples that lie side by side in memory
PIECE = 2**15  # values that are packed at a time, so that they stay in the CPU's cache
NEGLIGIBLE = 1e-12  # smaller values become 0: their products would be denormal, which is slow
SAFE_EXPONENT = 50.0  # the product of two such powers of 2 still fits in float32

Blocks = Annotated[NDArray[np.float32], types.float32[:, :, ::1]]


class Samples(Struct):
    """Transitions in blocks of `BLOCK` samples, the last one padded with zeros."""

    inputs: Blocks  # (block, feature, sample in the block)
    targets: Blocks  # (block, concept, sample in the block)
    multipliers: Vector32  # √(how many samples were merged into each); 0 in the padding
    constants: Vector  # per target, the error from the spread of targets within merged samples
    scale: float  # from a sum over samples to the mean error
    sources: Indices  # target by target, the features whose weight may be other than 0
    source_starts: Integers  # where each target's `sources` start, and the last one's end
    absolute: bool  # whether the loss is absolute, or else squared
    steep: bool  # whether 2**u could overflow

    @classmethod
    def pack(
        cls,
        features: ConstMatrix,
        states: ConstMatrix,
        inference: Inference,
        loss: Loss,
        max_weights: ConstMatrix,
    ) -> Self:
        """Pack (sample, feature) inputs and the (sample, concept) states that followed them.

        Under squared loss, samples with equal inputs are merged, which leaves the error the same.
        `max_weights[feature, target]` is the largest absolute value that each weight can take.
        """
        (count, n_features) = features.shape
        n_concepts = states.shape[1]
        span = 1 - inference.floor
        gain = -span * inference.steepness / LN2
        origin, unit = inference.signals(np.array([0.0, 1.0])) * gain

        # Under squared loss, equal inputs merge into one sample with their mean target.
        first = first_equal_rows(features) if loss == "squared" else np.arange(count)
        distinct = np.flatnonzero(first == np.arange(count))
        inputs = pack_blocks(features, distinct, unit - origin, origin)
        targets = pack_blocks(states, distinct, 1 / span, -inference.floor / span)
        multipliers = aligned_zeros(len(inputs) * BLOCK)
        scatter = np.zeros(n_concepts)
        groups = np.searchsorted(distinct, first)
        multipliers[: len(distinct)] = np.sqrt(np.bincount(groups))
        if len(distinct) < count:
            scatter = _merge_targets(states, groups, 1 / span, -inference.floor / span, targets)

        max_weights = max_weights + inference.memory * np.eye(n_features, n_concepts)
        scale = (span if loss == "absolute" else span * span) / (count * n_concepts)
        return cls.of(
            inputs=inputs,
            targets=targets,
            multipliers=multipliers,
            constants=scatter * scale,
            scale=scale,
            sources=np.nonzero(max_weights.T)[1].astype(np.uint32),
            source_starts=np.concatenate([[0], np.cumsum(np.count_nonzero(max_weights, axis=0))]),
            absolute=loss == "absolute",
            steep=bool(_largest_exponent(inputs, max_weights.max(axis=1)) > SAFE_EXPONENT),
        )


def pack_blocks(values: ConstMatrix, rows: Integers, gain: float, offset: float) -> Blocks:
    """`gain * values[rows] + offset` in float32, as (block, column, sample in the block).

    The last block is padded with zeros, and results within ±`NEGLIGIBLE` become 0.
    """
    n_columns = values.shape[1]
    packed = aligned_zeros(math.ceil(len(rows) / BLOCK), n_columns, BLOCK)
    for blocks in _block_ranges(packed):
        some = rows[blocks.start * BLOCK : blocks.stop * BLOCK]
        piece = np.zeros((len(packed[blocks]) * BLOCK, n_columns), np.float32)
        piece[: len(some)] = _zero_negligible(gain * values[some] + offset)
        packed[blocks] = piece.reshape(-1, BLOCK, n_columns).transpose(0, 2, 1)
    return packed


def _block_ranges(packed: Blocks) -> list[slice]:
    """Slices that cut `packed` into ranges of blocks, each of about `PIECE` values."""
    step = max(PIECE // packed[0].size, 1)
    return [slice(first, first + step) for first in range(0, len(packed), step)]


def _zero_negligible(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Set the entries within ±`NEGLIGIBLE` to 0 in place, and return the array."""
    values[np.abs(values) <= NEGLIGIBLE] = 0.0
    return values


def _merge_targets(
    states: ConstMatrix, groups: Integers, gain: float, offset: float, targets: Blocks
) -> Vector:
    """Write into `targets` the mean state of each group of several samples, times √(its size).

    `groups` has each sample's position among the packed ones, and states are mapped to `gain *
    state + offset`. Returns each concept's sum of squared deviations from the means. `bincount` and
    `cumsum` add in the same order on every CPU.
    """
    shared = np.flatnonzero(np.bincount(groups)[groups] > 1)
    shared = shared[np.argsort(groups[shared], kind="stable")]
    places, numbers, sizes = np.unique(groups[shared], return_inverse=True, return_counts=True)
    scatter = np.empty(states.shape[1])
    for t in range(len(scatter)):
        values = states[shared, t]
        means = np.bincount(numbers, values) / sizes
        scatter[t] = np.cumsum(np.square(gain * (values - means[numbers])))[-1]
        merged = _zero_negligible(np.sqrt(sizes) * (gain * means + offset))
        targets[places // BLOCK, t, places % BLOCK] = merged
    return scatter


def _largest_exponent(inputs: Blocks, max_weights: Vector) -> float:
    """An upper bound on |inputs · weights| over all samples, given each feature's largest |w|."""
    bounds = (np.abs(inputs[blocks]) * max_weights[:, None] for blocks in _block_ranges(inputs))
    return max(float(bound.sum(axis=1).max()) for bound in bounds)
