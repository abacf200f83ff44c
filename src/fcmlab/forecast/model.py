"""The fitted point-forecast model, which turns windows of values into the values that follow."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import NonNegativeFloat, PositiveInt, model_validator

from fcmlab.dtypes import Floats
from fcmlab.forecast.autoregression import Autoregression, Scale
from fcmlab.forecast.concepts import Concepts, Gate
from fcmlab.forecast.read_out import ReadOut
from fcmlab.forecast.windows import matmul_by_row
from fcmlab.validation import Settings


class ColumnModel(Settings):
    """The model of one column: its linear baseline, and the read-out that corrects it."""

    scale: Scale
    baseline: Autoregression
    read_out: ReadOut
    nonnegative: bool
    """Whether the column cannot fall below 0, like rainfall."""
    roughness: NonNegativeFloat = 1.0
    """The variance of the one-step changes, divided by that of the baseline's errors."""

    @cached_property
    def baseline_coefficients(self) -> Floats:
        """The baseline's multistep coefficients, as (term, step), for the read-out's steps."""
        return self.baseline.multistep_coefficients(self.read_out.coefficients.shape[1])

    @cached_property
    def error_variances(self) -> Floats:
        """The variance of the baseline's error at each of the read-out's steps; 1 at step 1."""
        return self.baseline.error_variances(self.baseline_coefficients.shape[1])

    @cached_property
    def sensitivities(self) -> Floats:
        """The derivative of the baseline's forecast by each value in the window, as (lag, step).

        An extra last row of zeros stands for all the lags beyond the baseline's window.
        """
        level, earlier = self.baseline_coefficients[1], self.baseline_coefficients[2:]
        return np.vstack([1 + level - earlier.sum(axis=0), earlier, np.zeros_like(level)])

    def forecast(self, windows: Floats, gates: Floats | None) -> Floats:
        """Forecast the read-out's steps, as (origin, step), from windows that are (origin, lag).

        Both are in the column's units. `gates` is (origin, gate); if it is None, the read-out does
        not correct the baseline. The result has been through `clip_at_zero`.
        """
        windows = self.scale.compress(windows)
        terms = self.scale.terms(windows, list(range(len(self.baseline_coefficients))))
        changes = matmul_by_row(terms, self.baseline_coefficients)
        if gates is not None:
            changes += self.read_out.corrections(windows, changes, gates, self.scale)
        return self.clip_at_zero(self.scale.expand(windows[:, :1] + self.scale.unit * changes))

    def clip_at_zero(self, values: Floats) -> Floats:
        """`values`, with 0 in place of negative ones if the column is `nonnegative`."""
        return np.maximum(values, 0.0) if self.nonnegative else values


class Model(Settings):
    """A forecaster's map, together with the model of each column."""

    concepts: Concepts
    gate: Gate
    steps: PositiveInt
    """The number of steps that are forecast directly. Later steps start from these forecasts."""
    columns: tuple[ColumnModel, ...]

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        """Require a model for each column, with a read-out for these gates and steps."""
        n_gates = self.concepts.n_gates(self.gate)
        shapes_fit = all(each.read_out.has_shape(n_gates, self.steps) for each in self.columns)
        if not shapes_fit or len(self.columns) != self.concepts.ranges.shape[1]:
            raise ValueError("its arrays do not fit each other")
        return self

    @cached_property
    def depth(self) -> int:
        """The length of window that the baselines, the read-outs and the concepts need."""
        depths = (max(each.baseline.form.depth, each.read_out.depth) for each in self.columns)
        return max(*depths, self.concepts.coordinates.span)

    def forecast(self, windows: Floats, horizon: int, uses_map: Sequence[bool]) -> Floats:
        """Forecast from windows that are (origin, column, lag), as (origin, column, step).

        `uses_map` says for each column whether its baseline is corrected by the read-out.
        """
        blocks = [self._forecast_directly(windows, uses_map)]
        for _ in range((horizon - 1) // self.steps):
            windows = np.concatenate([blocks[-1][:, :, ::-1], windows], axis=2)[:, :, : self.depth]
            blocks.append(self._forecast_directly(windows, uses_map))
        return np.concatenate(blocks, axis=2)[:, :, :horizon]

    def _forecast_directly(self, windows: Floats, uses_map: Sequence[bool]) -> Floats:
        """As `forecast`, for exactly the `steps` that have their own coefficients."""
        gates = self.concepts.gates(windows, self.gate) if any(uses_map) else None
        forecasts = []
        for k, column in enumerate(self.columns):
            own_gates = gates[:, k] if gates is not None and uses_map[k] else None
            forecasts.append(column.forecast(windows[:, k], own_gates))
        return np.stack(forecasts, axis=1)
