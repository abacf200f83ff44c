"""A forecast with its interval, as the table and the picture that the commands write."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from fcmlab.dtypes import Floats
from fcmlab.forecast.forecaster import Forecaster
from fcmlab.forecast.summary import model_name
from fcmlab.tables.recording import Recording

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_PANELS = 12
TEST_COLOUR = "#e69f00"


@dataclass(frozen=True, eq=False)
class Forecast:
    """The next values of each column, with their intervals."""

    forecaster: Forecaster
    times: "pd.Index[Any]"
    """The time of each step, or the steps' numbers if the history has no times."""
    values: Floats
    """(part, step, column), where the parts are the forecast, the lower and the upper bound."""
    coverage: float

    @classmethod
    def of(cls, forecaster: Forecaster, horizon: int, coverage: float, after: Any = None) -> Self:
        """Call `predict` and `predict_interval` with these arguments, and collect the results."""
        path = forecaster.predict(horizon, after)
        parts = path, *forecaster.predict_interval(horizon, coverage, after)
        has_times = forecaster.fitted_.tail.last is not None
        times = path.index if has_times else pd.RangeIndex(1, horizon + 1, name="step")
        return cls(forecaster, times, np.array(parts).reshape(3, horizon, -1), coverage)

    @property
    def names(self) -> list[str]:
        """The names of the columns."""
        return self.forecaster.fitted_.names

    def rows(self) -> list[list[Any]]:
        """The forecast as a table: a header, then a row for each step of each column.

        A row holds the column's name (only if there are several), the time, the forecast, and the
        lower and upper bound.
        """
        ends = [f"{end} {100 * self.coverage:g}%" for end in ("lower", "upper")]
        rows: list[list[Any]] = [["column", self.times.name or "time", "forecast", *ends]]
        times = self.times.tolist() if self.times.dtype.kind in "iu" else self.times.astype(str)
        for name, values in zip(self.names, self.values.T.tolist(), strict=True):
            rows += [[name, time, *row] for time, row in zip(times, values, strict=True)]
        return rows if len(self.names) > 1 else [row[1:] for row in rows]

    def draw(self, history: Recording) -> "Figure":
        """Plot the end of `history`, any one-step test forecasts, and the forecast's interval.

        Each of the first `MAX_PANELS` columns gets a panel. The forecaster must have been fitted to
        `history`, and not loaded from a file.
        """
        from matplotlib.figure import Figure

        from fcmlab.plotting.style import house_style

        count = min(len(self.names), MAX_PANELS)
        across = 2 if count > 3 else 1
        down = math.ceil(count / across)
        height = 0.8 + (2.4 if down == 1 else 1.6) * down
        with house_style():
            figure = Figure(figsize=(4.5 + 2.5 * across, height))
            # A layout engine would draw the figure twice.
            figure.subplots_adjust(0.09, 0.45 / height, 0.98, 1 - 0.5 / height, 0.17, 0.45)
            for column in range(count):
                ax = figure.add_subplot(down, across, column + 1)
                self._draw_column(ax, history, column, 110 // across, column >= count - across)
            left_out = f"{count} of {len(self.names)} columns" if count < len(self.names) else ""
            figure.text(0.98, 1 - 0.18 / height, left_out, ha="right")
            figure.legend(*ax.get_legend_handles_labels(), ncols=4, loc="upper center")
        return figure

    def _draw_column(
        self, ax: "Axes", history: Recording, column: int, letters: int, is_lowest: bool
    ) -> None:
        """Draw the panel of one column on `ax`.

        `letters` is the number of characters that fit in the title. Only a panel that `is_lowest`
        gets a label on its time axis.
        """
        from matplotlib.dates import ConciseDateFormatter

        from fcmlab.plotting.fonts import shortened, text_properties
        from fcmlab.plotting.style import ACCENT, INK

        last_run = history[int(np.searchsorted(history.run, history.run[-1])) :]
        shown = last_run[-max(120, 3 * len(self.times)) :]
        assert shown.index is not None
        past = shown.index.get_level_values(-1)
        middle, lower, upper = self.values[:, :, column]
        ax.plot(past, shown.values[:, column], ".-", c=INK, lw=0.8, ms=1.5, label="observed")
        if holdout := self.forecaster.holdout_:
            _, rows = shown.on_grid()
            from_end = rows - rows[-1] - 1
            tested = holdout.one_step_forecasts(self.forecaster.fitted_.uses_map, from_end)
            ax.plot(past, tested[:, column], c=TEST_COLOUR, lw=0.8, label="tested one step ahead")
        ax.plot(self.times, middle, ".-", c=ACCENT, ms=2.5, label="forecast")
        label = f"{100 * self.coverage:g}% interval"
        ax.fill_between(self.times, lower, upper, color=ACCENT, alpha=0.2, lw=0, label=label)

        name, model = self.names[column], model_name(self.forecaster.fitted_, column)
        title = f"{shortened(name, letters // 3)}: forecast by {model}"
        if len(title) > letters:
            title = title.rpartition(",")[0]  # drops the baseline's form
        ax.set_title(title, loc="left", **text_properties([title], 8))
        if isinstance(past, pd.DatetimeIndex):
            locator = ax.xaxis.get_major_locator()
            ax.xaxis.set_major_formatter(ConciseDateFormatter(locator, past.tz))  # type: ignore[no-untyped-call]
        if is_lowest:
            axis = shortened(str(past.name or "time"))
            ax.set_xlabel(axis, **text_properties([axis], 8))
