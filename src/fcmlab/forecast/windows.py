"""The values that a forecast may see: a row and those before it, back to the last hole."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fcmlab.dtypes import Floats, Integers
from fcmlab.tables.observations import Observations


@dataclass(frozen=True, eq=False)
class Windows:
    values: Floats
    """(lag, window, column), newest first. Past a window's length the values mean nothing."""
    lengths: Integers

    @classmethod
    def ending_at(cls, ends: Integers, values: Floats, lengths: Integers, depth: int) -> Self:
        lags = np.minimum(np.arange(depth)[:, None], lengths[ends] - 1)
        return cls(values[ends - lags], lengths[ends])

    def then(self, rows: Floats) -> Self:
        """The windows one step later."""
        return type(self)(np.concatenate([rows[None], self.values[:-1]]), self.lengths + 1)


def unbroken_lengths(rows: Observations) -> Integers:
    """How many rows run up to each one without a hole, itself included; 0 if it is incomplete."""
    position = np.arange(len(rows))
    starts = np.maximum.accumulate(np.where(rows.joined, 0, position))
    return np.where(rows.complete, position - starts + 1, 0)


def origins(lengths: Integers, depth: int) -> Integers:
    """The rows that end a window of `depth` and lead on to a next row."""
    return np.flatnonzero(lengths[1:] > depth)
