"""A search sees a map as a flat float32 candidate: the free weights, target by target."""

import numpy as np
from numpy.typing import ArrayLike

from fcmlab.errors import InputError
from fcmlab.kernels.jit.compiling import Indices, Integers, Matrix, Table, Vector32
from fcmlab.kernels.jit.lanes import LANES


class Space:
    """Converts between candidates and (feature, target) weights, given the bounds of those."""

    def __init__(self, lower: Table, upper: Table, memory: float) -> None:
        self.bounds = lower, upper
        low, high = _rounded(lower.T, up=True), _rounded(upper.T, up=False)
        free = low < high
        self.lower, self.upper = low[free], high[free]
        self.targets, sources = np.nonzero(free)
        self.sources = sources.astype(np.uint32)  # the feature of each free weight
        self.slots = np.flatnonzero(free).astype(np.uint32)  # in `matrix`
        self.columns = np.append(0, np.cumsum(free.sum(axis=1)))  # where each one starts
        self.pieces = _pieces(self.slots, self.targets)
        self.origin = np.zeros_like(self.lower).clip(self.lower, self.upper)  # nearest to 0
        # What the kernels multiply by, as [target, feature], with the free weights still at 0.
        pinned = np.where(free, 0.0, lower.T) + memory * np.eye(*lower.T.shape)
        self.matrix = np.ascontiguousarray(pinned, np.float32)

    def candidate(self, weights: ArrayLike) -> Vector32:
        """The free weights of `weights[feature, target]`, within their bounds."""
        check_weights(weights, self.bounds[0].shape)
        free = np.asarray(weights)[self.sources, self.targets].astype(np.float32)
        return np.clip(free, self.lower, self.upper)

    def weights(self, candidate: ArrayLike) -> Matrix:
        """The whole map, as `weights[feature, target]`."""
        self.check(candidate)
        weights = self.bounds[0].copy()
        weights[self.sources, self.targets] = candidate
        return weights

    def check(self, candidate: ArrayLike) -> None:
        """Refuse anything but one value for each free weight."""
        if np.shape(candidate) != self.lower.shape:
            expected = f"a candidate has the {len(self.lower)} free weights"
            raise InputError(f"{expected}; got an array of shape {np.shape(candidate)}")

    def saturation(self, candidate: Vector32) -> float:
        """The fraction of the free weights that sit on a bound."""
        on_bound = (candidate == self.lower) | (candidate == self.upper)
        return int(np.count_nonzero(on_bound)) / len(candidate)


def check_weights(weights: ArrayLike, shape: tuple[int, ...]) -> None:
    """Refuse weights of another shape than the map's."""
    if np.shape(weights) != shape:
        expected = f"the map is {shape[0]} × {shape[1]}, features by targets"
        raise InputError(f"{expected}; got weights of shape {np.shape(weights)}")


def _pieces(slots: Indices, targets: Integers) -> Integers:
    """Cut a candidate into pieces that one vector can move, and return where each starts.

    A piece lies in one column and has no gap between its slots. The last entry is the end.
    """
    places = np.arange(len(slots))
    after_gap = np.ones(len(slots), bool)
    after_gap[1:] = (slots[1:] != slots[:-1] + 1) | (targets[1:] != targets[:-1])
    since_gap = places - np.maximum.accumulate(np.where(after_gap, places, 0))
    return np.append(np.flatnonzero(since_gap % LANES == 0), len(slots))


def _rounded(bounds: Table, up: bool) -> Vector32:
    """The bounds in float32, rounded inwards, so that no candidate leaves the float64 ones."""
    nearest = bounds.astype(np.float32)
    outside = nearest < bounds if up else nearest > bounds
    return np.where(outside, np.nextafter(nearest, np.float32(np.inf if up else -np.inf)), nearest)
