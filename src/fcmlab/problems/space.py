"""The search space: a candidate is a flat float32 array of a map's free weights.

A weight is free if its bounds differ, and pinned otherwise. The free ones are sorted by target.
"""

import numpy as np
from numpy.typing import ArrayLike

from fcmlab.errors import InputError
from fcmlab.kernels.jit.compiling import ConstMatrix, Indices, Integers, Matrix, Matrix32, Vector32
from fcmlab.kernels.jit.lanes import LANES


class Space:
    """Converts between candidates and (feature, target) weight matrices with the given bounds.

    `bounds` keeps the two given matrices, whereas `lower` and `upper` bound a candidate. `memory`
    is the weight with which the rule adds a concept's own level to its net input.
    """

    def __init__(self, lower: ConstMatrix, upper: ConstMatrix, memory: float) -> None:
        self.bounds = lower, upper
        low, high = _round_to_float32(lower.T, up=True), _round_to_float32(upper.T, up=False)
        free = low < high
        self.lower, self.upper = low[free], high[free]
        self.targets, sources = np.nonzero(free)  # the target of each free weight
        self.sources = sources.astype(np.uint32)  # the feature of each free weight
        self.slots = np.flatnonzero(free).astype(np.uint32)  # its flat index in `matrix`
        # Where in a candidate each target's weights start, and the last one's end.
        self.columns = np.append(0, np.cumsum(free.sum(axis=1)))
        self.pieces = _piece_starts(self.slots, self.targets)
        # The candidate that is nearest to all zeros.
        self.origin = np.zeros_like(self.lower).clip(self.lower, self.upper)
        # What the kernels multiply by, as [target, feature], with the free weights still at 0.
        pinned = np.where(free, 0.0, lower.T) + memory * np.eye(*lower.T.shape)
        self.matrix = np.ascontiguousarray(pinned, np.float32)

    def candidate(self, weights: ArrayLike) -> Vector32:
        """The free weights of `weights[feature, target]`, in float32 and clipped to the bounds."""
        check_weights(weights, self.bounds[0].shape)
        free = np.asarray(weights)[self.sources, self.targets].astype(np.float32)
        return np.clip(free, self.lower, self.upper)

    def weights(self, candidate: ArrayLike) -> Matrix:
        """The whole map as `weights[feature, target]`: the candidate's and the pinned weights."""
        self.check(candidate)
        weights = self.bounds[0].copy()
        weights[self.sources, self.targets] = candidate
        return weights

    def check(self, candidate: ArrayLike) -> None:
        """Raise an `InputError` unless `candidate` is flat, with a value for each free weight."""
        if np.shape(candidate) != self.lower.shape:
            expected = f"a candidate has the {len(self.lower)} free weights"
            raise InputError(f"{expected}; got an array of shape {np.shape(candidate)}")

    def saturation(self, candidate: Vector32) -> float:
        """The fraction of the free weights that sit on a bound."""
        on_bound = (candidate == self.lower) | (candidate == self.upper)
        return int(np.count_nonzero(on_bound)) / len(candidate)


def check_weights(weights: ArrayLike, shape: tuple[int, ...]) -> None:
    """Raise an `InputError` unless `weights` has the map's `shape`."""
    if np.shape(weights) != shape:
        expected = f"the map is {shape[0]} × {shape[1]}, features by targets"
        raise InputError(f"{expected}; got weights of shape {np.shape(weights)}")


def _piece_starts(slots: Indices, targets: Integers) -> Integers:
    """The start of each piece of a candidate, followed by the candidate's length.

    A piece is up to `LANES` weights of one target in consecutive `slots`, so it can be copied as
    one SIMD vector. `slots` and `targets` give each free weight's flat index in `Space.matrix`, and
    its target.
    """
    places = np.arange(len(slots))
    after_gap = np.ones(len(slots), bool)
    after_gap[1:] = (slots[1:] != slots[:-1] + 1) | (targets[1:] != targets[:-1])
    since_gap = places - np.maximum.accumulate(np.where(after_gap, places, 0))
    return np.append(np.flatnonzero(since_gap % LANES == 0), len(slots))


def _round_to_float32(bounds: ConstMatrix, up: bool) -> Matrix32:
    """`bounds` rounded up or down to float32, so that no candidate leaves the float64 bounds."""
    nearest = bounds.astype(np.float32)
    outside = nearest < bounds if up else nearest > bounds
    return np.where(outside, np.nextafter(nearest, np.float32(np.inf if up else -np.inf)), nearest)
