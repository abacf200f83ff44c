"""A lower and an upper bound on each of a map's weights, from which what-ifs draw resamples."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fcmlab.dtypes import Floats
from fcmlab.errors import InputError
from fcmlab.maps.alignment import align
from fcmlab.maps.base import BaseMap


@dataclass(frozen=True, eq=False)
class WeightRanges:
    """An `Uncertainty` in which each of the `stacked_weights` is uniform between two bounds.

    The weights are independent of each other.
    """

    lower: Floats
    upper: Floats
    description: str

    @classmethod
    def around(cls, fuzzy_map: BaseMap, spread: float) -> Self:
        """A range of ± `spread` around each weight that is not 0.

        A range ends at ±1, or at the weight itself if that lies further out.
        """
        if not 0 < spread < np.inf:
            raise InputError(f"spread must be a positive number; got {spread}")
        weights = fuzzy_map.stacked_weights
        margin = np.where(weights != 0, spread, 0)
        limit = np.maximum(1, np.abs(weights))
        lower, upper = np.clip([weights - margin, weights + margin], -limit, limit)
        return cls(lower, upper, f"varying each weight by up to {spread:g}")

    @classmethod
    def between(cls, fuzzy_map: BaseMap, lower: BaseMap, upper: BaseMap) -> Self:
        """The ranges that two maps of bounds give, with their concepts matched by name.

        An edge that neither map has is fixed at its weight. A weight outside its range is refused.
        """
        concepts, (weights, lowest, highest), _ = align([fuzzy_map, lower, upper])
        if extra := concepts[len(fuzzy_map.concepts) :]:
            raise InputError(f"the ranges name {extra[0]!r}, which the map lacks; rename it")
        if weights.shape != fuzzy_map.stacked_weights.shape:
            raise InputError("the ranges have more lags than the map; give them the map's order")
        lowest, highest = np.where((lowest != 0) | (highest != 0), [lowest, highest], weights)
        outside = (weights < lowest) | (weights > highest)
        if outside.any():
            row, target = np.argwhere(outside)[0]
            source = "the bias" if row == len(weights) - 1 else repr(concepts[row % len(concepts)])
            raise InputError(
                f"the weight {weights[row, target]:g}, from {source} to {concepts[target]!r}, is "
                f"not between {lowest[row, target]:g} and {highest[row, target]:g}; give the lower "
                "bounds first, and include the weight"
            )
        return cls(lowest, highest, "varying the weights within their ranges")

    def sample(self, count: int, random: np.random.Generator) -> Floats:
        """Draw `count` sets of stacked weights, over (sample, feature, target)."""
        varies = self.lower < self.upper
        stacks = np.repeat(self.lower[None], count, axis=0)
        lower, upper = self.lower[varies], self.upper[varies]
        stacks[:, varies] = random.uniform(lower, upper, (count, len(lower)))
        return stacks

    def tail_probability(self, confidence: float) -> float:
        """The fraction of the samples left out on each side of a plain percentile interval."""
        return (1 - confidence) / 2


def weight_ranges(
    fuzzy_map: BaseMap, lower: BaseMap | None, upper: BaseMap | None, spread: float | None
) -> WeightRanges:
    """The ranges that either two maps of bounds or a spread give. See `FuzzyMap.with_ranges`."""
    if spread is not None and lower is None and upper is None:
        return WeightRanges.around(fuzzy_map, spread)
    if spread is None and isinstance(lower, BaseMap) and isinstance(upper, BaseMap):
        return WeightRanges.between(fuzzy_map, lower, upper)
    raise InputError("give either a map of lower and one of upper bounds, or a spread")
