"""The state of a fitted forecaster, which is what gets saved, and its forecasts as arrays."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from fcmlab.dtypes import Floats, Integers
from fcmlab.forecast.choosing import Choice
from fcmlab.forecast.column_intervals import ColumnIntervals
from fcmlab.forecast.cross_validation import CrossValidatedBaseline
from fcmlab.forecast.history import training_grid
from fcmlab.forecast.history_tail import LastTime, Tail
from fcmlab.forecast.holdout import Verdict
from fcmlab.forecast.holes import PointForecasts, forecast_from
from fcmlab.forecast.model import Model
from fcmlab.forecast.parameters import Parameters
from fcmlab.forecast.training import train_models
from fcmlab.tables.recording import Recording
from fcmlab.validation import Settings

Container = Literal["vector", "matrix", "series", "frame"]
Predictor = Literal["chosen", "linear", "map"]
"""What forecasts come from: whatever each column uses, the baseline, or the map."""

RECENT_ERRORS = 1000  # one-step errors that update the intervals; earlier ones have no weight left


class Fitted(Settings):
    """Everything that a fitted `Forecaster` knows. Its fields are the content of a saved model."""

    container: Container
    """The type that the history came in, and so the type that forecasts are returned in."""
    labels: tuple[str | int | None, ...]
    """The label of each column; None for a Series without a name."""
    parameters: Parameters
    choice: Choice
    verdicts: tuple[Verdict, ...]
    """The holdout test's result for each column; empty if the history was too short for a test."""
    model: Model
    intervals: tuple[ColumnIntervals, ...]
    tail: Tail

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        """Require all parts to agree on the number of columns."""
        width = len(self.labels)
        widths = {len(self.model.columns), len(self.intervals), len(self.choice.forms)}
        if self.verdicts:
            widths.add(len(self.verdicts))
        if self.tail.rows.shape[1:] != (width,) or widths != {width}:
            raise ValueError("its arrays do not fit each other")
        return self

    @classmethod
    def train(
        cls,
        rows: Recording,
        parameters: Parameters,
        choice: Choice,
        verdicts: Sequence[Verdict],
        container: Container,
        labels: Sequence[str | int | None],
        first_baseline: CrossValidatedBaseline | None = None,
    ) -> Self:
        """Fit the model that `choice` describes to the history `rows`, and calibrate its intervals.

        A long history is cut to its `training_grid`. `verdicts` decide which columns use the map,
        unless `parameters.use_map` is set. `first_baseline` is as in `train_models`.
        """
        grid = training_grid(rows)
        gate = parameters.gate
        model, out_of_fold = train_models(grid, parameters, choice, [gate], first_baseline)[gate]
        uses_map = _columns_using_map(parameters, verdicts, len(rows.columns))
        intervals = [each.intervals(used) for each, used in zip(out_of_fold, uses_map, strict=True)]
        return cls(
            container=container,
            labels=labels,
            parameters=parameters,
            choice=choice,
            verdicts=verdicts,
            model=model,
            intervals=intervals,
            tail=Tail.of(rows.on_grid()[0], model.depth, LastTime.of(rows)),
        )

    @property
    def names(self) -> list[str]:
        """The columns' labels as text, with "value" for a Series without a name."""
        return ["value" if label is None else str(label) for label in self.labels]

    @cached_property
    def uses_map(self) -> tuple[bool, ...]:
        """For each column, whether its forecasts use the map."""
        return _columns_using_map(self.parameters, self.verdicts, len(self.labels))

    def columns_outside_range(self) -> list[str]:
        """The names of the columns that use the map, but whose last value is outside its range."""
        in_range = self._forecast_from_end(1).in_range[0]
        columns = zip(self.names, self.uses_map, in_range, strict=True)
        return [name for name, used, inside in columns if used and not inside]

    def after(self, later: Recording) -> Self:
        """A copy that forecasts from the end of the newer rows `later`, without being refitted.

        Its intervals have adapted to the one-step errors on those rows.
        """
        grid, rows = self.tail.followed_by(later)
        unseen = rows >= len(self.tail.rows)
        origins = np.unique(_origins_before(rows[unseen], grid))[-RECENT_ERRORS:]
        origins = origins[origins >= 0]
        forecasts = forecast_from(self.model, grid, origins, 1, self.uses_map)
        actual = _mask_after_holes(grid.values[origins + 1], forecasts)
        intervals = tuple(
            each.updated(forecasts.values[:, k, 0], actual[:, k], forecasts.in_range[:, k])
            for k, each in enumerate(self.intervals)
        )
        tail = Tail.of(grid, self.model.depth, self.tail.last_after(later))
        return self.model_copy(update={"tail": tail, "intervals": intervals})

    def forecast(self, horizon: int, coverage: float | None = None) -> Floats:
        """Forecast from the end of the history, as (part, step, column).

        Part 0 is the forecast. With a `coverage`, parts 1 and 2 are its lower and upper bounds.
        """
        no_actual_values = np.empty((0, len(self.labels)))
        return self._with_bounds(self._forecast_from_end(horizon), coverage, no_actual_values)[:, 0]

    def forecast_rolling(
        self, later: Recording, horizon: int, coverage: float | None, method: Predictor = "chosen"
    ) -> Floats:
        """Forecast from just before each row of `later`, as (part, row, step, column).

        The parts are those of `forecast`. The first row of a new run has no origin, and gets NaN.
        `method` can force the baseline or the map, but the intervals remain the chosen model's.
        """
        grid, rows = self.tail.followed_by(later)
        before = _origins_before(rows, grid)
        origins, places = np.unique(before[before >= 0], return_inverse=True)
        uses_map = self.uses_map if method == "chosen" else [method == "map"] * len(self.labels)
        forecasts = forecast_from(self.model, grid, origins, horizon, uses_map)
        actual = _mask_after_holes(grid.values[origins + 1], forecasts)
        parts = self._with_bounds(forecasts, coverage, actual)
        result = np.full((len(parts), len(rows), *parts.shape[2:]), np.nan)
        result[:, before >= 0] = parts[:, places]
        return result

    def _forecast_from_end(self, horizon: int) -> PointForecasts:
        """The forecasts from a single origin, the last row of the history."""
        origins = np.array([len(self.tail.rows) - 1])
        return forecast_from(self.model, self.tail.grid(), origins, horizon, self.uses_map)

    def _with_bounds(
        self, forecasts: PointForecasts, coverage: float | None, actual: Floats
    ) -> Floats:
        """Stack the forecasts and, given a `coverage`, their bounds: (part, origin, step, column).

        `actual` is (origin, column): the value after each origin, to which later intervals adapt.
        """
        if coverage is None:
            return forecasts.values.transpose(0, 2, 1)[None]
        parts = []
        for k, column in enumerate(self.model.columns):
            intervals = self.intervals[k]
            values, in_range = forecasts.values[:, k], forecasts.in_range[:, k]
            variances = column.baseline.error_variances(values.shape[1])
            bounds = intervals.bounds(values, coverage, actual[:, k], variances, in_range)
            # After a hole, the Kalman filter's widening assumes a linear series. The calibrated
            # widening for the same delay also holds for a nonlinear one, so the larger counts.
            delay = intervals.widening(forecasts.steps_since_known[:, k], values.shape[1], in_range)
            bounds = values + (bounds - values) * np.maximum(forecasts.widening[:, k], delay)
            parts.append([values, *column.clip_at_zero(bounds)])
        return np.moveaxis(np.array(parts), 0, -1)


def _columns_using_map(
    parameters: Parameters, verdicts: Sequence[Verdict], width: int
) -> tuple[bool, ...]:
    """For each of `width` columns, whether it uses the map.

    `parameters.use_map` decides if it is set. Otherwise a column needs a significant or promising
    verdict, so without verdicts none uses the map.
    """
    if parameters.use_map is not None or not verdicts:
        return (bool(parameters.use_map),) * width
    return tuple(verdict.significant or verdict.promising for verdict in verdicts)


def _origins_before(rows: Integers, grid: Recording) -> Integers:
    """The row before each of `rows`, or -1 at the start of a run."""
    return np.where(grid.step[rows] > 0, rows - 1, -1)


def _mask_after_holes(actual: Floats, forecasts: PointForecasts) -> Floats:
    """`actual`, (origin, column), with NaN where the origin is in a hole or just after one.

    Just after means that the hole still widens the one-step error by more than a fifth.
    """
    return np.where(
        (forecasts.steps_since_known > 0) | (forecasts.widening[:, :, 0] > 1.2), np.nan, actual
    )
