"""A fitted model: all that turns windows of values into the next ones."""

from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from fcmlab.dtypes import Floats, Integers
from fcmlab.forecast.arrays import Array
from fcmlab.forecast.concepts import Concepts
from fcmlab.forecast.read_out import ReadOut
from fcmlab.forecast.windows import Windows
from fcmlab.validation import Settings

Method = Literal["chosen", "linear", "map"]

BLOCK = 2_000_000  # numbers in the windows that are held at once


class Model(Settings):
    concepts: Concepts
    with_map: ReadOut
    linear: ReadOut
    shorter: tuple[ReadOut, ...]
    """With ever more lags, for windows that a hole cuts short. The shortest repeat their value."""
    uses_map: tuple[bool, ...]
    floored: tuple[bool, ...]
    """The columns that cannot fall below 0, such as rainfall."""
    misses: Array
    """(row, column): recent one-step errors, from which intervals are drawn."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        width, size = len(self.uses_map), len(self.concepts.names)
        centres, mapped = self.concepts.centres, self.with_map.mapped
        shapes: list[tuple[object, object]] = [
            (self.concepts.weights.shape, (size, size)),
            (self.concepts.ranges.shape, (2, width)),
            ((len(self.floored), self.misses.shape[1:]), (width, (width,))),
            (None if mapped is None else mapped.shape, (1 if centres is None else size, width)),
            (width, size) if centres is None else ((centres.shape[:-1], width), ((size,), 1)),
            *(
                ((len(part.forms), part.linear.shape), (width, (part.lags.max() + 1, width)))
                for part in (self.with_map, self.linear, *self.shorter)
            ),
        ]
        if any(found != expected for found, expected in shapes):
            raise ValueError("its arrays do not fit each other")
        return self

    @property
    def depth(self) -> int:
        """The most rows that a forecast looks at."""
        lags = (part.lags.max() for part in (self.with_map, self.linear, *self.shorter))
        return int(max(*lags, self.concepts.dimensionality))

    def step(self, windows: Windows, method: Method = "chosen") -> Floats:
        """The row after each window."""
        lengths = windows.lengths[:, None]
        whole = lengths >= self.linear.lags
        changes = np.zeros(whole.shape)
        for part in (*(() if whole.all() else self.shorter), self.linear):
            changes = np.where(lengths >= part.lags, part.changes(windows), changes)
        mapped = np.array(self.uses_map) if method == "chosen" else np.array(method == "map")
        if mapped.any():
            mapped = mapped & (
                lengths >= np.maximum(self.with_map.lags, self.concepts.dimensionality)
            )
            predicted = self.concepts.predicted(windows)
            changes = np.where(
                mapped & self.concepts.knows(windows),
                self.with_map.changes(windows, predicted),
                changes,
            )
        return self._bounded(windows.values[0] + changes)

    def after(
        self, ends: Integers, values: Floats, lengths: Integers, method: Method = "chosen"
    ) -> Floats:
        """The row after each of the rows `ends`."""
        size = BLOCK // (self.depth * values.shape[1] + len(self.concepts.names)) + 1
        rows = np.empty((len(ends), values.shape[1]))
        for first in range(0, len(ends), size):
            windows = Windows.ending_at(ends[first : first + size], values, lengths, self.depth)
            rows[first : first + size] = self.step(windows, method)
        return rows

    def path(self, window: Windows, steps: int) -> Floats:
        """The next rows, each forecast from those before it."""
        rows = np.empty((steps, len(self.uses_map)))
        for step in range(steps):
            window = window.then(self.step(window))
            rows[step] = window.values[0, 0]
        return rows

    def band(self, window: Windows, steps: int, coverage: float) -> Floats:
        """(lower or upper, step, column), from paths that meet a past error at every step."""
        count = int(np.clip(20_000 // len(self.uses_map), 200, 2000))
        paths = Windows(np.repeat(window.values, count, axis=1), np.repeat(window.lengths, count))
        # Every step deals out all the errors evenly. RandomState's stream never changes.
        misses = self.misses[np.arange(count) * len(self.misses) // count]
        shuffler = np.random.RandomState(0)
        band = np.empty((2, steps, len(self.uses_map)))
        for step in range(steps):
            paths = paths.then(self._bounded(self.step(paths) + shuffler.permutation(misses)))
            band[:, step] = np.quantile(paths.values[0], tails(coverage), axis=0)
        return band

    def _bounded(self, rows: Floats) -> Floats:
        return np.where(self.floored, np.maximum(rows, 0.0), rows) if any(self.floored) else rows


def tails(coverage: float) -> tuple[float, float]:
    return (1 - coverage) / 2, (1 + coverage) / 2
