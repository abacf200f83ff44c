"""Transitions packed for the vector kernel, with every rule and transfer reduced to one form.

For each target the kernel sums `multiplier / (1 + 2**(inputs · weights)) - targets`, squared
or absolute. The steepness goes into the inputs, and tanh becomes a sigmoid with moved targets.
"""

from typing import Annotated, Self

import numpy as np
from numba import types
from numpy.typing import NDArray

from fcmlab.kernels.arithmetic.algebra import first_equal_rows
from fcmlab.kernels.arithmetic.elementary import LN2
from fcmlab.kernels.inference import Inference, Loss
from fcmlab.kernels.jit.compiling import Indices, Integers, Table, Vector, Vector32, compiled
from fcmlab.kernels.jit.lanes import LANES, aligned
from fcmlab.kernels.jit.structs import Struct

BLOCK = 64  # samples that lie side by side in memory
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
        # Under squared loss, equal inputs merge into one sample with their mean target.
        first = first_equal_rows(features) if loss == "squared" else np.arange(count)
        distinct = np.flatnonzero(first == np.arange(count))
        merged = np.searchsorted(distinct, first)
        members = np.argsort(merged, kind="stable")
        starts = np.concatenate([[0], np.cumsum(np.bincount(merged))])

        span = 1 - inference.floor
        gain = -span * inference.steepness / LN2
        origin, unit = inference.signals(np.array([0.0, 1.0])) * gain
        blocks = -(-len(distinct) // BLOCK)
        inputs, targets = (
            aligned_zeros(blocks, n_features, BLOCK),
            aligned_zeros(blocks, n_concepts, BLOCK),
        )
        multipliers, scatter = aligned_zeros(blocks * BLOCK), np.zeros(n_concepts)
        layout = members, starts, multipliers, scatter
        _pack(features, unit - origin, origin, False, *layout, inputs)
        _pack(states, 1 / span, -inference.floor / span, True, *layout, targets)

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


def aligned_zeros(*shape: int) -> NDArray[np.float32]:
    """Zeros that start on a cache line."""
    size = int(np.prod(shape))
    return aligned(np.zeros(size + LANES, np.float32))[:size].reshape(shape)


@compiled
def _pack(
    values: Table,
    gain: float,
    offset: float,
    merge: bool,
    members: Integers,
    starts: Integers,
    multipliers: Vector32,
    scatter: Vector,
    packed: Blocks,
) -> None:
    """Write `gain` times a row of `values`, plus `offset`, for each group of equal samples.

    Group n is `members[starts[n]:starts[n + 1]]`. The row is its first, or with `merge` its mean
    times its multiplier; the squared deviations from that mean are then added to `scatter`.
    """
    for n in range(len(starts) - 1):
        group = members[starts[n] : starts[n + 1] if merge else starts[n] + 1]
        multiplier = np.sqrt(len(group))
        for t in range(values.shape[1]):
            mean = 0.0
            for member in group:
                mean += values[member, t]
            mean /= len(group)
            if merge:
                for member in group:
                    scatter[t] += (gain * (values[member, t] - mean)) ** 2
            value = multiplier * (gain * mean + offset)
            packed[n // BLOCK, t, n % BLOCK] = value if abs(value) > NEGLIGIBLE else 0.0
        multipliers[n] = multiplier


@compiled
def _largest_exponent(inputs: Blocks, reach: Vector) -> float:
    """A bound on |inputs · weights|, where each feature's weights are within `reach`."""
    largest = 0.0
    for block in range(len(inputs)):
        for n in range(BLOCK):
            exponent = 0.0
            for s in range(len(reach)):
                exponent += abs(inputs[block, s, n]) * reach[s]
            largest = max(largest, exponent)
    return largest
