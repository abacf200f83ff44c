"""Transitions packed for the vector kernel, with every rule and transfer reduced to one form.

For each target the kernel sums `multiplier / (1 + 2**(inputs · weights)) - targets`, squared
or absolute. The steepness goes into the inputs, and tanh becomes a sigmoid with moved targets.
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
from fcmlab.kernels.jit.compiling import Indices, Integers, Table, Vector, Vector32
from fcmlab.kernels.jit.structs import Struct

BLOCK = 64  # samples that lie side by side in memory
PIECE = 2**15  # values
NEGLIGIBLE = 1e-12  # smaller values become 0: their products would be denormal, which is slow
SAFE_EXPONENT = 50.0  # the product of two such powers of 2 still fits in float32

Blocks = Annotated[NDArray[np.float32], types.float32[:, :, ::1]]


class Samples(Struct):
    """Transitions in blocks of `BLOCK` samples, the last one padded with zeros."""

    inputs: Blocks  # (block, feature, sample in the block)
    targets: Blocks  # (block, concept, sample in the block)
    multipliers: Vector32  # √(how many samples were merged into each); 0 in the padding
    constants: Vector  # per target, the error that merging took out
    scale: float  # from a sum over samples to the mean error
    sources: Indices  # target by target, the features whose weight may be other than 0
    source_starts: Integers
    absolute: bool
    steep: bool  # whether 2**u could overflow

    @classmethod
    def pack(
        cls, features: Table, states: Table, inference: Inference, loss: Loss, reach: Table
    ) -> Self:
        """Pack (sample, feature) inputs and the (sample, concept) states that followed them.

        `reach[feature, target]` is the largest absolute value that each weight can take.
        """
        (count, n_features), n_concepts = features.shape, states.shape[1]
        span = 1 - inference.floor
        gain = -span * inference.steepness / LN2
        origin, unit = inference.signals(np.array([0.0, 1.0])) * gain

        # Under squared loss, equal inputs merge into one sample with their mean target.
        first = first_equal_rows(features) if loss == "squared" else np.arange(count)
        distinct = np.flatnonzero(first == np.arange(count))
        inputs = in_blocks(features, distinct, unit - origin, origin)
        targets = in_blocks(states, distinct, 1 / span, -inference.floor / span)
        multipliers, scatter = aligned_zeros(len(inputs) * BLOCK), np.zeros(n_concepts)
        groups = np.searchsorted(distinct, first)
        multipliers[: len(distinct)] = np.sqrt(np.bincount(groups))
        if len(distinct) < count:
            scatter = _merge(states, groups, 1 / span, -inference.floor / span, targets)

        reach = reach + inference.memory * np.eye(n_features, n_concepts)
        scale = (span if loss == "absolute" else span * span) / (count * n_concepts)
        return cls.of(
            inputs=inputs,
            targets=targets,
            multipliers=multipliers,
            constants=scatter * scale,
            scale=scale,
            sources=np.nonzero(reach.T)[1].astype(np.uint32),
            source_starts=np.concatenate([[0], np.cumsum(np.count_nonzero(reach, axis=0))]),
            absolute=loss == "absolute",
            steep=bool(_largest_exponent(inputs, reach.max(axis=1)) > SAFE_EXPONENT),
        )


def in_blocks(values: Table, rows: Integers, gain: float, offset: float) -> Blocks:
    """`gain` times the given rows of `values`, plus `offset`, as (block, column, sample)."""
    n_columns = values.shape[1]
    packed = aligned_zeros(math.ceil(len(rows) / BLOCK), n_columns, BLOCK)
    for blocks in _pieces(packed):
        some = rows[blocks.start * BLOCK : blocks.stop * BLOCK]
        piece = np.zeros((len(packed[blocks]) * BLOCK, n_columns), np.float32)
        piece[: len(some)] = _flushed(gain * values[some] + offset)
        packed[blocks] = piece.reshape(-1, BLOCK, n_columns).transpose(0, 2, 1)
    return packed


def _pieces(packed: Blocks) -> list[slice]:
    """Ranges of blocks that are small enough to work on within the cache."""
    step = max(PIECE // packed[0].size, 1)
    return [slice(first, first + step) for first in range(0, len(packed), step)]


def _flushed(values: Table) -> Table:
    """The same array, with negligible values set to 0."""
    values[np.abs(values) <= NEGLIGIBLE] = 0.0
    return values


def _merge(states: Table, groups: Integers, gain: float, offset: float, targets: Blocks) -> Vector:
    """Write into `targets` the mean state of each group of samples, times √(its size).

    Returns, for each concept, the squared deviations from those means. `bincount` and `cumsum` add
    in the same order on every CPU.
    """
    shared = np.flatnonzero(np.bincount(groups)[groups] > 1)
    shared = shared[np.argsort(groups[shared], kind="stable")]
    places, numbers, sizes = np.unique(groups[shared], return_inverse=True, return_counts=True)
    scatter = np.empty(states.shape[1])
    for t in range(len(scatter)):
        values = states[shared, t]
        means = np.bincount(numbers, values) / sizes
        scatter[t] = np.cumsum(np.square(gain * (values - means[numbers])))[-1]
        merged = _flushed(np.sqrt(sizes) * (gain * means + offset))
        targets[places // BLOCK, t, places % BLOCK] = merged
    return scatter


def _largest_exponent(inputs: Blocks, reach: Vector) -> float:
    """A bound on |inputs · weights|, where each feature's weights are within `reach`."""
    bounds = (np.abs(inputs[blocks]) * reach[:, None] for blocks in _pieces(inputs))
    return max(float(bound.sum(axis=1).max()) for bound in bounds)
