"""Cutting a column of values into the windows that forecasts see and the values that they aim at.

An origin is the last row that a forecast may see. Its window is the origin's value and the values
before it, newest first, so that position k holds lag k. The length of a window is its depth. A grid
is a recording with one row for each time step, and so with NaN in every hole.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fcmlab.dtypes import Floats, Integers
from fcmlab.tables.recording import Recording


@dataclass(frozen=True, eq=False)
class Column:
    """One column of a grid. No window or forecast reaches from one run into another."""

    values: Floats
    """One value for each step, with NaN in every hole."""
    run: Integers
    """The number of the run (the separate recording) that each row belongs to."""

    @classmethod
    def all_of(cls, grid: Recording) -> list[Self]:
        """Split a grid, as `Recording.on_grid` returns it, into its columns."""
        return [cls(np.ascontiguousarray(values), grid.run) for values in grid.values.T]

    @cached_property
    def known_lengths(self) -> Integers:
        """For each row, the number of consecutive known values in its run that end there."""
        rows = np.arange(len(self.values))
        after_hole = np.maximum.accumulate(np.where(np.isnan(self.values), rows + 1, 0))
        return np.asarray(rows + 1 - np.maximum(after_hole, self._run_starts))

    @cached_property
    def _run_starts(self) -> Integers:
        """For each row, the first row of its run."""
        return np.searchsorted(self.run, self.run)

    @property
    def longest_run(self) -> Floats:
        """The values, holes included, of the run with the most rows."""
        return np.asarray(self.values[self.run == np.bincount(self.run).argmax()])

    def origins(self, depth: int) -> Integers:
        """The indices of the rows with a window of `depth` known values and a known next value."""
        return np.flatnonzero(self.known_lengths[1:] > depth)

    def windows(self, origins: Integers, depth: int) -> Floats:
        """The window of each origin, as (origin, lag), with NaN before the start of its run."""
        padded = np.concatenate([np.full(depth - 1, np.nan), self.values])
        windows = sliding_window_view(padded, depth)[origins, ::-1]
        self._hide_earlier_runs(windows, origins, np.arange(depth))
        return np.asarray(windows)

    def at_lags(self, origins: Integers, lags: Integers) -> Floats:
        """The given `lags` of each origin's window, as (origin, lag) in column-major order.

        For many origins, this is much faster than building whole windows and picking from them.
        """
        longest = lags.max(initial=0)
        padded = np.concatenate([np.full(longest, np.nan), self.values])
        lagged = np.empty((len(origins), len(lags)), order="F")
        are_consecutive = len(origins) and (np.diff(origins) == 1).all()
        rows = slice(origins[0], origins[-1] + 1) if are_consecutive else origins  # copies faster
        for position, lag in enumerate(lags):
            lagged[:, position] = padded[longest - lag :][rows]
        self._hide_earlier_runs(lagged, origins, lags)
        return lagged

    def following(self, origins: Integers, steps: int) -> Floats:
        """The next `steps` values after each origin, as (origin, step); NaN past its run's end."""
        padded = np.concatenate([self.values[1:], np.full(steps, np.nan)])
        values = sliding_window_view(padded, steps)[origins]
        rows_left = np.searchsorted(self.run, self.run[origins], "right") - origins - 1
        values[np.arange(steps) >= rows_left[:, None]] = np.nan
        return np.asarray(values)

    def _hide_earlier_runs(self, lagged: Floats, origins: Integers, lags: Integers) -> None:
        """Write NaN into `lagged`, (origin, lag), where a lag reaches before its origin's run."""
        if self.run[0] != self.run[-1]:
            lagged[lags > (origins - self._run_starts[origins])[:, None]] = np.nan


def windows_of(columns: list[Column], origins: Integers, depth: int) -> Floats:
    """The windows of several columns, as (origin, column, lag)."""
    return np.stack([column.windows(origins, depth) for column in columns], axis=1)


def repeat_last_season(windows: Floats, season: int, steps: int) -> Floats:
    """The seasonal naive forecast, as (origin, step), from windows that are (origin, lag).

    Each step gets the latest value at the same place in the season. A season of 1 gives the naive
    forecast, which repeats the origin's value.
    """
    lags = season - 1 - np.arange(steps) % season
    return np.ascontiguousarray(windows[:, lags])


def matmul_by_row(rows: Floats, matrix: Floats) -> Floats:
    """`rows @ matrix`, one row at a time, so that no row's rounding depends on the other rows."""
    return np.asarray(np.matmul(np.ascontiguousarray(rows)[:, None], matrix)[:, 0])
