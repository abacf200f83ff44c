"""One column of a history, as the windows before each origin and the values after it.

An origin is the last row that a forecast may see. A window is the origin's value and those before
it, newest first.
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
    """A column with one row for each step. No window or forecast reaches into another run."""

    values: Floats
    """NaN in every hole."""
    run: Integers

    @classmethod
    def all_of(cls, grid: Recording) -> list[Self]:
        """The columns of a recording that `Recording.on_grid` gave."""
        return [cls(np.ascontiguousarray(values), grid.run) for values in grid.values.T]

    @cached_property
    def lengths(self) -> Integers:
        """How many values lead up to each row without a hole, itself included."""
        rows = np.arange(len(self.values))
        after_hole = np.maximum.accumulate(np.where(np.isnan(self.values), rows + 1, 0))
        return np.asarray(rows + 1 - np.maximum(after_hole, self._run_starts))

    @cached_property
    def _run_starts(self) -> Integers:
        return np.searchsorted(self.run, self.run)

    @property
    def longest_run(self) -> Floats:
        """The values of the run with the most rows."""
        return np.asarray(self.values[self.run == np.bincount(self.run).argmax()])

    def origins(self, depth: int) -> Integers:
        """The rows that end `depth` known values, and whose next value is known too."""
        return np.flatnonzero(self.lengths[1:] > depth)

    def windows(self, origins: Integers, depth: int) -> Floats:
        """(origin, lag), with NaN before the start of the run."""
        padded = np.concatenate([np.full(depth - 1, np.nan), self.values])
        windows = sliding_window_view(padded, depth)[origins, ::-1]
        if self.run[0] != self.run[-1]:
            windows[np.arange(depth) > (origins - self._run_starts[origins])[:, None]] = np.nan
        return np.asarray(windows)

    def following(self, origins: Integers, steps: int) -> Floats:
        """(origin, step): the values after each origin, with NaN past the end of its run."""
        padded = np.concatenate([self.values[1:], np.full(steps, np.nan)])
        values = sliding_window_view(padded, steps)[origins]
        rows_left = np.searchsorted(self.run, self.run[origins], "right") - origins - 1
        values[np.arange(steps) >= rows_left[:, None]] = np.nan
        return np.asarray(values)


def windows_of(columns: list[Column], origins: Integers, depth: int) -> Floats:
    """(origin, column, lag)"""
    return np.stack([column.windows(origins, depth) for column in columns], axis=1)


def times_matrix(rows: Floats, matrix: Floats) -> Floats:
    """`rows @ matrix`, one row at a time, so that no row's bits depend on the other rows."""
    return np.asarray(np.matmul(np.ascontiguousarray(rows)[:, None], matrix)[:, 0])
