"""Everything that a fitted forecaster knows, and its forecasts as plain arrays."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from fcmlab.dtypes import Floats, Integers
from fcmlab.forecast.choosing import Choice
from fcmlab.forecast.column_intervals import ColumnIntervals
from fcmlab.forecast.history_tail import Tail
from fcmlab.forecast.holdout import Verdict
from fcmlab.forecast.holes import Forecasts, forecast_from
from fcmlab.forecast.model import Model
from fcmlab.forecast.parameters import Parameters
from fcmlab.tables.recording import Recording
from fcmlab.validation import Settings

Container = Literal["vector", "matrix", "series", "frame"]
Method = Literal["chosen", "linear", "map"]

RECENT_ERRORS = 1000  # earlier ones no longer bear on an interval


class Fitted(Settings):
    """The content of a saved model."""

    container: Container
    """What the history came in, and so what forecasts come in."""
    labels: tuple[str | int | None, ...]
    parameters: Parameters
    choice: Choice
    verdicts: tuple[Verdict, ...]
    """Empty if the history was too short for a test."""
    model: Model
    intervals: tuple[ColumnIntervals, ...]
    tail: Tail

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        width = len(self.labels)
        parts = self.model.columns, self.intervals, self.choice.forms, self.verdicts or self.labels
        if self.tail.rows.shape[1:] != (width,) or any(len(part) != width for part in parts):
            raise ValueError("its arrays do not fit each other")
        return self

    @property
    def names(self) -> list[str]:
        """Of the columns, as text."""
        return ["value" if label is None else str(label) for label in self.labels]

    @cached_property
    def uses_map(self) -> tuple[bool, ...]:
        """For each column, whether its forecasts use the map."""
        return uses_map(self.parameters, self.verdicts, len(self.labels))

    def outside_range(self) -> list[str]:
        """The columns that use the map, but end too far from its learned range for it."""
        origins = np.array([len(self.tail.rows) - 1])
        in_range = forecast_from(self.model, self.tail.grid(), origins, 1, self.uses_map).in_range
        columns = zip(self.names, self.uses_map, in_range[0], strict=True)
        return [name for name, used, inside in columns if used and not inside]

    def after(self, later: Recording) -> Self:
        """The same model once it has seen `later` too."""
        grid, rows = self.tail.followed_by(later)
        unseen = rows >= len(self.tail.rows)
        origins = np.unique(_origins_before(rows[unseen], grid))[-RECENT_ERRORS:]
        origins = origins[origins >= 0]
        forecasts = forecast_from(self.model, grid, origins, 1, self.uses_map)
        actual = _informative(grid.values[origins + 1], forecasts)
        intervals = tuple(
            each.updated(forecasts.values[:, k, 0], actual[:, k], forecasts.in_range[:, k])
            for k, each in enumerate(self.intervals)
        )
        tail = Tail.of(grid, self.model.depth, self.tail.last_after(later))
        return self.model_copy(update={"tail": tail, "intervals": intervals})

    def ahead(self, horizon: int, coverage: float | None = None) -> Floats:
        """(part, step, column): the forecast, then with a `coverage` its lower and upper bounds."""
        origins = np.array([len(self.tail.rows) - 1])
        forecasts = forecast_from(self.model, self.tail.grid(), origins, horizon, self.uses_map)
        return self._parts(forecasts, coverage, np.empty((0, len(self.labels))))[:, 0]

    def rolling(
        self, later: Recording, horizon: int, coverage: float | None, method: Method = "chosen"
    ) -> Floats:
        """(part, origin, step, column): as `ahead`, from just before each of the later rows.

        The first row of a new run has nothing before it, and gets NaN.
        """
        grid, rows = self.tail.followed_by(later)
        before = _origins_before(rows, grid)
        origins, places = np.unique(before[before >= 0], return_inverse=True)
        mapped = self.uses_map if method == "chosen" else [method == "map"] * len(self.labels)
        forecasts = forecast_from(self.model, grid, origins, horizon, mapped)
        parts = self._parts(forecasts, coverage, _informative(grid.values[origins + 1], forecasts))
        result = np.full((len(parts), len(rows), *parts.shape[2:]), np.nan)
        result[:, before >= 0] = parts[:, places]
        return result

    def _parts(self, forecasts: Forecasts, coverage: float | None, actual: Floats) -> Floats:
        """(part, origin, step, column): the forecasts, then with a `coverage` their bounds."""
        if coverage is None:
            return forecasts.values.transpose(0, 2, 1)[None]
        parts = []
        for k, (column, intervals) in enumerate(
            zip(self.model.columns, self.intervals, strict=True)
        ):
            values, in_range = forecasts.values[:, k], forecasts.in_range[:, k]
            variances = column.baseline.error_variances(values.shape[1])
            bounds = intervals.bounds(values, coverage, actual[:, k], variances, in_range)
            # The baseline cannot tell how fast a nonlinear series forgets its last known value.
            delay = intervals.widening(forecasts.overdue[:, k], values.shape[1], in_range)
            bounds = values + (bounds - values) * np.maximum(forecasts.widening[:, k], delay)
            parts.append([values, *column.bounded(bounds)])
        return np.moveaxis(np.array(parts), 0, -1)


def uses_map(parameters: Parameters, verdicts: Sequence[Verdict], width: int) -> tuple[bool, ...]:
    """For each column, whether its forecasts are to use the map: as asked, or else by the test."""
    if parameters.use_map is not None or not verdicts:
        return (bool(parameters.use_map),) * width
    return tuple(verdict.significant or verdict.promising for verdict in verdicts)


def _origins_before(rows: Integers, grid: Recording) -> Integers:
    """The row before each of `rows`, or -1 at the start of a run."""
    return np.where(grid.step[rows] > 0, rows - 1, -1)


def _informative(actual: Floats, forecasts: Forecasts) -> Floats:
    """The next values, but NaN after a hole, where an error says little about the usual ones."""
    return np.where((forecasts.overdue > 0) | (forecasts.widening[:, :, 0] > 1.2), np.nan, actual)
