"""A fitted model: all that turns windows of values into the values that follow."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import NonNegativeFloat, PositiveInt, model_validator

from fcmlab.dtypes import Floats
from fcmlab.forecast.autoregression import Autoregression, Scale
from fcmlab.forecast.concepts import Concepts, Gate
from fcmlab.forecast.read_out import ReadOut
from fcmlab.forecast.windows import times_matrix
from fcmlab.validation import Settings


class ColumnModel(Settings):
    """What forecasts one column."""

    scale: Scale
    baseline: Autoregression
    read_out: ReadOut
    nonnegative: bool
    """Whether the column cannot fall below 0, like rainfall."""
    roughness: NonNegativeFloat = 1.0
    """The variance of the changes, over that of the one-step errors."""

    @cached_property
    def linear(self) -> Floats:
        """(term, step): the baseline's coefficients, for as many steps as the read-out has."""
        return self.baseline.ahead(self.read_out.coefficients.shape[1])

    @cached_property
    def error_variances(self) -> Floats:
        """The baseline's, at those steps."""
        return self.baseline.error_variances(self.linear.shape[1])

    @cached_property
    def sensitivities(self) -> Floats:
        """(lag, step): how far the baseline's forecast moves with each value. The last row is 0."""
        level, earlier = self.linear[1], self.linear[2:]
        return np.vstack([1 + level - earlier.sum(axis=0), earlier, np.zeros_like(level)])

    def forecast(self, windows: Floats, gates: Floats | None) -> Floats:
        """(window, step). Without `gates` it is the baseline's forecast."""
        windows = self.scale.compress(windows)
        terms = self.scale.terms(windows, list(range(len(self.linear))))
        changes = times_matrix(terms, self.linear)
        if gates is not None:
            changes += self.read_out.corrections(windows, changes, gates, self.scale)
        return self.bounded(self.scale.expand(windows[:, :1] + self.scale.unit * changes))

    def bounded(self, values: Floats) -> Floats:
        """`values`, raised to 0 if the column cannot fall below it."""
        return np.maximum(values, 0.0) if self.nonnegative else values


class Model(Settings):
    """A map, and a model of each column that may use it."""

    concepts: Concepts
    gate: Gate
    steps: PositiveInt
    """How many steps are forecast from one window. Further ones feed on these."""
    columns: tuple[ColumnModel, ...]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        fits = [
            each.read_out.fits(self.concepts.n_gates(self.gate), self.steps)
            for each in self.columns
        ]
        if not all(fits) or len(self.columns) != self.concepts.ranges.shape[1]:
            raise ValueError("its arrays do not fit each other")
        return self

    @cached_property
    def depth(self) -> int:
        """The length of the windows that it needs."""
        depths = (max(each.baseline.form.depth, each.read_out.depth) for each in self.columns)
        return max(*depths, self.concepts.coordinates.span)

    def forecast(self, windows: Floats, horizon: int, uses_map: Sequence[bool]) -> Floats:
        """(window, column, step), from windows that are (window, column, lag)."""
        blocks = [self._block(windows, uses_map)]
        for _ in range((horizon - 1) // self.steps):
            windows = np.concatenate([blocks[-1][:, :, ::-1], windows], axis=2)[:, :, : self.depth]
            blocks.append(self._block(windows, uses_map))
        return np.concatenate(blocks, axis=2)[:, :, :horizon]

    def _block(self, windows: Floats, uses_map: Sequence[bool]) -> Floats:
        """The forecasts for the model's own number of steps."""
        gates = self.concepts.gates(windows, self.gate) if any(uses_map) else windows
        forecasts = [
            column.forecast(windows[:, k], gates[:, k] if uses_map[k] else None)
            for k, column in enumerate(self.columns)
        ]
        return np.stack(forecasts, axis=1)
