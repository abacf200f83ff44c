"""The prediction intervals of one column, whose forecasts come from the map or the baseline.

The baseline replaces the map at origins whose value is outside the range that the map was learned
on. Each method here takes `in_range`, which is False at those origins, and uses the baseline's
intervals there.
"""

from typing import Self

import numpy as np

from fcmlab.dtypes import Flags, Floats, Integers
from fcmlab.forecast.intervals import Intervals
from fcmlab.validation import Settings


class ColumnIntervals(Settings):
    """A column's usual intervals and its fallback ones. Each adapts to its own errors alone."""

    chosen: Intervals
    """The intervals of the model that the column uses, whether the map or the baseline."""
    fallback: Intervals | None = None
    """The baseline's intervals if the column uses the map, and otherwise None."""

    def bounds(
        self, forecasts: Floats, coverage: float, actual: Floats, variances: Floats, in_range: Flags
    ) -> Floats:
        """The result of `Intervals.bounds`, as one array (lower or upper, origin, step)."""
        if self.fallback is None or in_range.all():
            return np.array(self.chosen.bounds(forecasts, coverage, actual, variances))
        inside, outside = _split_by_range(actual, in_range)
        return np.where(
            in_range[:, None],
            self.chosen.bounds(forecasts, coverage, inside, variances),
            self.fallback.bounds(forecasts, coverage, outside, variances),
        )

    def widening(self, delays: Integers, steps: int, in_range: Flags) -> Floats:
        """The result of `Intervals.widening`, as (origin, step), with one delay for each origin."""
        inside, outside = self.chosen, self.fallback or self.chosen
        return np.where(
            in_range[:, None], inside.widening(delays, steps), outside.widening(delays, steps)
        )

    def updated(self, forecasts: Floats, actual: Floats, in_range: Flags) -> Self:
        """A copy whose interval widths have adapted to the errors of these one-step forecasts."""
        if self.fallback is None:
            return type(self)(chosen=self.chosen.updated(forecasts, actual))
        inside, outside = _split_by_range(actual, in_range)
        return type(self)(
            chosen=self.chosen.updated(forecasts, inside),
            fallback=self.fallback.updated(forecasts, outside),
        )


def _split_by_range(actual: Floats, in_range: Flags) -> tuple[Floats, Floats]:
    """Two copies of `actual`: the first is NaN where not `in_range`, the second where it is."""
    in_range = in_range[: len(actual)]
    return np.where(in_range, actual, np.nan), np.where(in_range, np.nan, actual)
