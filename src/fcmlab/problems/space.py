"""A search sees a map as a flat float32 candidate: the free weights, target by target."""

import numpy as np
from numpy.typing import ArrayLike

from fcmlab.kernels.jit.compiling import Matrix, Table, Vector32


class Space:
    def __init__(self, lower: Table, upper: Table, memory: float) -> None:
        self.bounds = lower, upper
        low, high = _rounded(lower.T, up=True), _rounded(upper.T, up=False)
        free = low < high
        self.lower, self.upper = low[free], high[free]
        self.targets, sources = np.nonzero(free)
        self.sources = sources.astype(np.uint32)
        self.slots = np.flatnonzero(free).astype(np.uint32)  # in `matrix`
        self.columns = np.append(0, np.cumsum(free.sum(axis=1)))  # where each one starts
        self.origin = np.zeros_like(self.lower).clip(self.lower, self.upper)  # nearest to 0
        # What the kernels multiply by, as [target, source], with the free weights still at 0.
        pinned = np.where(free, 0.0, lower.T) + memory * np.eye(len(lower))
        self.matrix = np.ascontiguousarray(pinned, np.float32)

    def candidate(self, weights: ArrayLike) -> Vector32:
        """The free weights of `weights[source, target]`, within their bounds."""
        if np.shape(weights) != self.matrix.shape:
            size = len(self.matrix)
            raise ValueError(
                f"the map is {size} × {size}; got weights of shape {np.shape(weights)}"
            )
        free = np.asarray(weights)[self.sources, self.targets].astype(np.float32)
        return np.clip(free, self.lower, self.upper)

    def weights(self, candidate: ArrayLike) -> Matrix:
        """The whole map, as `weights[source, target]`."""
        weights = self.bounds[0].copy()
        weights[self.sources, self.targets] = candidate
        return weights

    def saturation(self, candidate: Vector32) -> float:
        """The share of the free weights that sit on a bound."""
        on_bound = (candidate == self.lower) | (candidate == self.upper)
        return int(np.count_nonzero(on_bound)) / len(candidate)


def _rounded(bounds: Table, up: bool) -> Vector32:
    """In float32, rounded inwards, so that no candidate leaves the float64 bounds."""
    nearest = bounds.astype(np.float32)
    outside = nearest < bounds if up else nearest > bounds
    return np.where(outside, np.nextafter(nearest, np.float32(np.inf if up else -np.inf)), nearest)
