"""A column's intervals: those of the model that really made each forecast."""

from typing import Self

import numpy as np

from fcmlab.dtypes import Flags, Floats, Integers
from fcmlab.forecast.intervals import Intervals
from fcmlab.validation import Settings


class ColumnIntervals(Settings):
    """Each of the two follows only the errors of its own forecasts."""

    chosen: Intervals
    fallback: Intervals | None = None
    """If the column uses the map: the baseline's, for origins outside the learned range."""

    def bounds(
        self, forecasts: Floats, coverage: float, actual: Floats, variances: Floats, in_range: Flags
    ) -> Floats:
        """(lower or upper, origin, step), as `Intervals.bounds` gives them."""
        if self.fallback is None or in_range.all():
            return np.array(self.chosen.bounds(forecasts, coverage, actual, variances))
        inside, outside = _split(actual, in_range)
        return np.where(
            in_range[:, None],
            self.chosen.bounds(forecasts, coverage, inside, variances),
            self.fallback.bounds(forecasts, coverage, outside, variances),
        )

    def widening(self, delays: Integers, steps: int, in_range: Flags) -> Floats:
        """(origin, step), as `Intervals.widening` gives it."""
        inside, outside = self.chosen, self.fallback or self.chosen
        return np.where(
            in_range[:, None], inside.widening(delays, steps), outside.widening(delays, steps)
        )

    def updated(self, forecasts: Floats, actual: Floats, in_range: Flags) -> Self:
        """These intervals once further one-step forecasts have met their actual values."""
        if self.fallback is None:
            return type(self)(chosen=self.chosen.updated(forecasts, actual))
        inside, outside = _split(actual, in_range)
        return type(self)(
            chosen=self.chosen.updated(forecasts, inside),
            fallback=self.fallback.updated(forecasts, outside),
        )


def _split(actual: Floats, in_range: Flags) -> tuple[Floats, Floats]:
    """The values after origins in the range, and those after the others, each with NaN between."""
    in_range = in_range[: len(actual)]
    return np.where(in_range, actual, np.nan), np.where(in_range, np.nan, actual)
