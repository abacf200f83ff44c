"""A forecast with its interval, as a table and as a picture."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from fcmlab.dtypes import Floats
from fcmlab.forecast.forecaster import Forecaster
from fcmlab.forecast.holdout import Holdout

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_PANELS = 12
TESTED, FORECAST = "#e69f00", "#0072b2"


@dataclass(frozen=True, eq=False)
class Outlook:
    times: "pd.Index[Any]"
    names: list[str]
    values: Floats
    """(forecast or lower or upper, step, column)"""
    coverage: float

    @classmethod
    def of(cls, forecaster: Forecaster, horizon: int, coverage: float, after: Any = None) -> Self:
        path = forecaster.predict(horizon, after)
        parts = path, *forecaster.predict_interval(horizon, coverage, after)
        timed = forecaster.fitted_.ending.last is not None
        times = path.index if timed else pd.RangeIndex(1, horizon + 1, name="step")
        names = [str(label or "value") for label in forecaster.fitted_.labels]
        return cls(times, names, np.array(parts).reshape(3, horizon, -1), coverage)

    def rows(self) -> list[list[Any]]:
        """A header, then a row for each step of each column."""
        several = len(self.names) > 1
        ends = [f"{end} {100 * self.coverage:g}%" for end in ("lower", "upper")]
        rows: list[list[Any]] = [
            [*["column"] * several, self.times.name or "time", "forecast", *ends]
        ]
        times = self.times.tolist() if self.times.dtype.kind in "iu" else self.times.astype(str)
        for name, values in zip(self.names, self.values.T.tolist(), strict=True):
            rows += [[*[name] * several, t, *row] for t, row in zip(times, values, strict=True)]
        return rows

    def draw(self, history: Any, holdout: Holdout) -> "Figure":
        """The end of the history with its one-step test forecasts, and then the forecast."""
        from matplotlib.dates import ConciseDateFormatter
        from matplotlib.figure import Figure

        from fcmlab.plotting.fonts import shortened, text_properties
        from fcmlab.plotting.style import INK

        names = self.names[:MOST_PANELS]
        across = 1 + (len(names) > 3)
        down = -(-len(names) // across)
        height = 1.3 + (2.8 if down == 1 else 1.9) * down
        figure = Figure(figsize=(6 + 3 * across, height), dpi=120)
        # A layout engine would draw the figure twice.
        figure.subplots_adjust(0.09, 0.6 / height, 0.98, 1 - 0.95 / height, 0.17, 0.45)
        runs = history.index.codes[0] if history.index.nlevels > 1 else np.zeros(len(history))
        shown = min(int(np.count_nonzero(runs == runs[-1])), max(120, 3 * len(self.times)))
        past, future = history.index.get_level_values(-1)[-shown:], self.times
        observed = history.to_numpy().reshape(len(history), -1)[-shown:]
        tested = holdout.predictions[-shown:]
        for column, name in enumerate(names):
            ax = figure.add_subplot(down, across, column + 1)
            middle, lower, upper = self.values[:, :, column]
            label = f"{100 * self.coverage:g}% interval"
            ax.plot(past, observed[:, column], ".-", c=INK, lw=1, ms=2, label="observed")
            ax.plot(past[-len(tested) :], tested[:, column], c=TESTED, lw=1, label="one step ahead")
            ax.plot(future, middle, ".-", c=FORECAST, ms=3, label="forecast")
            ax.fill_between(future, lower, upper, color=FORECAST, alpha=0.2, label=label)
            title = shortened(name, 80 // across)
            ax.set_title(title, loc="left", **text_properties([title], 10))
            ax.tick_params(labelsize=8)
            ax.xaxis.get_offset_text().set_fontsize(8)
            ax.spines[["top", "right"]].set_visible(False)
            if isinstance(past, pd.DatetimeIndex):
                locator = ax.xaxis.get_major_locator()
                ax.xaxis.set_major_formatter(ConciseDateFormatter(locator, past.tz))  # type: ignore[no-untyped-call]
            if column >= len(names) - across:
                axis = shortened(str(past.name or "time"))
                ax.set_xlabel(axis, **text_properties([axis], 9))
        ratio = np.median(holdout.errors["forecast"] / holdout.errors["naive"])
        finding = f"One step ahead, the test error is {ratio:.2f} times the naive forecast's"
        finding += " (median)" * (len(self.names) > 1)
        finding += f"; {len(names)} of {len(self.names)} columns" * (len(names) < len(self.names))
        figure.suptitle(finding, y=1 - 0.1 / height, fontsize=11)
        place: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, 1 - 0.3 / height)}
        figure.legend(*ax.get_legend_handles_labels(), ncols=4, frameon=False, fontsize=9, **place)
        return figure
