"""Forecasting from any origin, even one whose window has holes in it.

A missing value is replaced by its own forecast. A Kalman filter on the linear baseline corrects
that estimate as later values arrive, and gives the variance that its uncertainty adds to the
forecast errors. All variances here are multiples of the one-step error's.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fcmlab.dtypes import Flags, Floats, Integers
from fcmlab.forecast.model import ColumnModel, Model
from fcmlab.forecast.windows import Column, windows_of
from fcmlab.tables.recording import Recording

BATCH_VALUES = 2_000_000  # the values in all the windows that are held in memory at once


@dataclass(frozen=True, eq=False)
class PointForecasts:
    """Point forecasts from several origins, and how much holes add to their uncertainty."""

    values: Floats
    """(origin, column, step)"""
    widening: Floats
    """(origin, column, step): the factor by which holes raise the errors' standard deviation."""
    steps_since_known: Integers
    """(origin, column): the steps since the last known value."""
    in_range: Flags
    """(origin, column): whether the latest value, known or estimated, is in the map's range."""


@dataclass(eq=False)
class _HoleFilter:
    """A Kalman filter for the missing values in the moving window of one column."""

    model: ColumnModel
    window: Floats
    """The values, newest first, with an estimate in place of each missing one."""
    lags: Integers
    """The positions of the estimates in the window, in rising order."""
    covariance: Floats
    """The covariance matrix of the estimates' errors."""

    @classmethod
    def from_full_window(cls, model: ColumnModel, window: Floats) -> Self:
        """Start the filter from a window with no missing value."""
        return cls(model, window.copy(), np.empty(0, np.int64), np.empty((0, 0)))

    @classmethod
    def at_run_start(cls, model: ColumnModel, value: float, depth: int) -> Self:
        """Start the filter at a run's first `value`, with a window of `depth` copies of it.

        The unseen past is as uncertain as a random walk. If `value` is missing too, the middle of
        the column's range stands in for it.
        """
        if np.isnan(value):
            lags, distance = np.arange(depth), depth
            value = float(model.scale.expand(np.array(model.scale.centre)))
        else:
            lags, distance = np.arange(1, depth), 0
        covariance = model.roughness * (np.minimum.outer(lags, lags) + distance)
        return cls(model, np.full(depth, value), lags, covariance)

    def advance(self, value: float, forecast: float) -> None:
        """Move the window on by one step, given the new `value` and its one-step `forecast`.

        A known value corrects the earlier estimates. A missing one (NaN) is estimated by
        `forecast`.
        """
        coefficients = self._sensitivities()[:, 0]
        shared = self.covariance @ coefficients  # each estimate's covariance with the new value
        variance = coefficients @ shared + 1
        if np.isnan(value):
            value = forecast
            self.lags = np.append(-1, self.lags)
            self.covariance = np.block([[variance, shared], [shared[:, None], self.covariance]])
        else:
            self.window[self.lags] += shared / variance * (value - forecast)
            self.covariance = self.covariance - np.outer(shared, shared / variance)
        self.window = np.append(value, self.window[:-1])
        self.lags = self.lags[self.lags + 1 < len(self.window)] + 1
        self.covariance = self.covariance[: len(self.lags), : len(self.lags)]

    def widening(self) -> Floats:
        """For each step ahead, the factor by which holes raise the error's standard deviation."""
        sensitivities = self._sensitivities()
        added = np.sum(sensitivities * (self.covariance @ sensitivities), axis=0)
        return np.asarray(np.sqrt(1 + np.maximum(added, 0) / self.model.error_variances))

    def steps_since_known(self) -> int:
        """The number of steps since the last known value; 0 if the newest one is known."""
        return int(np.count_nonzero(self.lags == np.arange(len(self.lags))))

    def _sensitivities(self) -> Floats:
        """The derivative of the baseline's forecast by each estimate, as (estimate, step)."""
        table = self.model.sensitivities
        return table[np.minimum(self.lags, len(table) - 1)]


def forecast_from(
    model: Model, grid: Recording, origins: Integers, horizon: int, uses_map: Sequence[bool]
) -> PointForecasts:
    """Forecast `horizon` steps from each of `origins`, seeing no row after the origin.

    `origins` are rows of `grid` in rising order, and `uses_map` has a flag for each column.
    """
    columns = Column.all_of(grid)
    shape = len(origins), len(columns), horizon
    result = PointForecasts(
        values=np.empty(shape),
        widening=np.ones(shape),
        steps_since_known=np.zeros(shape[:2], np.int64),
        in_range=model.concepts.in_range(grid.values[origins]),
    )
    has_full_window = np.min([column.known_lengths for column in columns], axis=0) >= model.depth

    # Origins without a hole in their windows are forecast in batches.
    full = np.flatnonzero(has_full_window[origins])
    batch_size = BATCH_VALUES // (model.depth * len(columns)) + 1
    for first in range(0, len(full), batch_size):
        places = full[first : first + batch_size]
        windows = windows_of(columns, origins[places], model.depth)
        result.values[places] = model.forecast(windows, horizon, uses_map)

    # For the others, the filters pass over every row with an incomplete window, in order.
    place_of = {int(origins[place]): place for place in np.flatnonzero(~has_full_window[origins])}
    last_needed = max(place_of, default=-1)
    steps = np.minimum(np.arange(horizon), model.steps - 1)
    filters: list[_HoleFilter] = []
    forecasts = np.empty(0)

    def forecast_from_filters(horizon: int) -> Floats:
        """Forecast from the filters' present windows, as (column, step)."""
        windows = np.array([[each.window for each in filters]])
        return np.asarray(model.forecast(windows, horizon, uses_map)[0])

    for row in np.flatnonzero(~has_full_window[: last_needed + 1]).tolist():
        values = grid.values[row]
        if row == 0 or grid.run[row] != grid.run[row - 1]:
            pairs = zip(model.columns, values, strict=True)
            filters = [
                _HoleFilter.at_run_start(column, value, model.depth) for column, value in pairs
            ]
        else:
            if has_full_window[row - 1]:
                windows = grid.values[row - model.depth : row][::-1].T
                filters = list(map(_HoleFilter.from_full_window, model.columns, windows))
                forecasts = forecast_from_filters(1)
            for each, value, expected in zip(filters, values, forecasts[:, 0], strict=True):
                each.advance(value, expected)
        forecasts = forecast_from_filters(horizon if row in place_of else 1)
        if row in place_of:
            place = place_of[row]
            latest = np.array([[each.window[0] for each in filters]])
            result.values[place] = forecasts
            result.widening[place] = [each.widening()[steps] for each in filters]
            result.steps_since_known[place] = [each.steps_since_known() for each in filters]
            result.in_range[place] = model.concepts.in_range(latest)[0]
    return result
