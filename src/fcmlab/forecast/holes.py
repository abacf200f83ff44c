"""Forecasting from windows that have holes in them.

A missing value is replaced by its own forecast. A Kalman filter on the linear baseline corrects
that guess as later values arrive, and tells how much the remaining doubt adds to the errors.
Variances here are in units of the one-step error's.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fcmlab.dtypes import Flags, Floats, Integers
from fcmlab.forecast.model import ColumnModel, Model
from fcmlab.forecast.windows import Column, windows_of
from fcmlab.tables.recording import Recording

BLOCK = 2_000_000  # numbers in the windows that are held at once


@dataclass(frozen=True, eq=False)
class Forecasts:
    """Forecasts from several origins, and what the holes before each leave unknown."""

    values: Floats
    """(origin, column, step)"""
    widening: Floats
    """(origin, column, step): the factor by which holes raise the errors' standard deviation."""
    overdue: Integers
    """(origin, column): the steps since the last known value."""
    in_range: Flags
    """(origin, column): whether the latest value, known or guessed, is one that the map suits."""


@dataclass(eq=False)
class _Guesses:
    """One column's window, the lags in it that are guessed, and the guesses' covariance."""

    model: ColumnModel
    window: Floats
    lags: Integers
    covariance: Floats

    @classmethod
    def none_in(cls, model: ColumnModel, window: Floats) -> Self:
        """For a window that is wholly known."""
        return cls(model, window.copy(), np.empty(0, np.int64), np.empty((0, 0)))

    @classmethod
    def at_start(cls, model: ColumnModel, value: float, depth: int) -> Self:
        """Before the first value of a run, the column is taken to be a random walk."""
        if np.isnan(value):
            lags, distance = np.arange(depth), depth
            value = float(model.scale.expand(np.array(model.scale.centre)))
        else:
            lags, distance = np.arange(1, depth), 0
        covariance = model.roughness * (np.minimum.outer(lags, lags) + distance)
        return cls(model, np.full(depth, value), lags, covariance)

    def advance(self, value: float, forecast: float) -> None:
        """Move one step on, to `value` if it is known and otherwise to its forecast."""
        coefficients = self._sensitivities()[:, 0]
        shared = self.covariance @ coefficients  # between each guess and the new value
        variance = coefficients @ shared + 1
        if np.isnan(value):
            value, self.lags = forecast, np.append(-1, self.lags)
            self.covariance = np.block([[variance, shared], [shared[:, None], self.covariance]])
        else:
            self.window[self.lags] += shared / variance * (value - forecast)
            self.covariance = self.covariance - np.outer(shared, shared / variance)
        self.window = np.append(value, self.window[:-1])
        self.lags = self.lags[self.lags + 1 < len(self.window)] + 1
        self.covariance = self.covariance[: len(self.lags), : len(self.lags)]

    def widening(self) -> Floats:
        """For each of the model's steps, the errors' standard deviation over the usual one."""
        sensitivities = self._sensitivities()
        added = np.sum(sensitivities * (self.covariance @ sensitivities), axis=0)
        return np.asarray(np.sqrt(1 + np.maximum(added, 0) / self.model.error_variances))

    def overdue(self) -> int:
        """The steps since the last known value."""
        return int(np.count_nonzero(self.lags == np.arange(len(self.lags))))

    def _sensitivities(self) -> Floats:
        """(guess, step): how far each forecast of the baseline moves with each guess."""
        table = self.model.sensitivities
        return table[np.minimum(self.lags, len(table) - 1)]


def forecast_from(
    model: Model, grid: Recording, origins: Integers, horizon: int, uses_map: Sequence[bool]
) -> Forecasts:
    """Forecast from each of `origins`, which are rising rows of the grid, seeing no later row."""
    columns, depth = Column.all_of(grid), model.depth
    shape = len(origins), len(columns), horizon
    in_range = model.concepts.in_range(grid.values[origins])
    result = Forecasts(np.empty(shape), np.ones(shape), np.zeros(shape[:2], np.int64), in_range)
    is_whole = np.min([column.lengths for column in columns], axis=0) >= depth

    whole, size = np.flatnonzero(is_whole[origins]), BLOCK // (depth * len(columns)) + 1
    for places in (whole[first : first + size] for first in range(0, len(whole), size)):
        windows = windows_of(columns, origins[places], depth)
        result.values[places] = model.forecast(windows, horizon, uses_map)

    place_of = {int(origins[place]): place for place in np.flatnonzero(~is_whole[origins])}
    steps = np.minimum(np.arange(horizon), model.steps - 1)
    guesses: list[_Guesses] = []

    def forecast(horizon: int) -> Floats:
        windows = np.array([[each.window for each in guesses]])
        return np.asarray(model.forecast(windows, horizon, uses_map)[0])

    ahead = np.empty(0)
    for row in np.flatnonzero(~is_whole[: max(place_of, default=-1) + 1]).tolist():
        if row == 0 or grid.run[row] != grid.run[row - 1]:
            pairs = zip(model.columns, grid.values[row], strict=True)
            guesses = [_Guesses.at_start(column, value, depth) for column, value in pairs]
        else:
            if is_whole[row - 1]:
                windows = grid.values[row - depth : row][::-1].T
                guesses = list(map(_Guesses.none_in, model.columns, windows))
                ahead = forecast(1)
            for each, value, expected in zip(guesses, grid.values[row], ahead[:, 0], strict=True):
                each.advance(value, expected)
        ahead = forecast(horizon if row in place_of else 1)
        if (place := place_of.get(row)) is not None:
            result.values[place] = ahead
            result.widening[place] = [each.widening()[steps] for each in guesses]
            result.overdue[place] = [each.overdue() for each in guesses]
            in_range[place] = model.concepts.in_range(np.array([[g.window[0] for g in guesses]]))[0]
    return result
