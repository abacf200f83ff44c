"""Descriptions of a report's figures and tables: tidy data with a title and a caption.

A `Plot` says what to draw and not how. seaborn draws it for a file, and the script of the report's
page draws it for whichever algorithms a reader chooses.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from fcmlab.dtypes import Floats
from fcmlab.plotting.wording import capitalized

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Scale = Literal["linear", "log", "category"]
EMPTY_DECADES = 2.5  # a wider gap in the lower part of a logarithmic axis is cut out


@dataclass(frozen=True, eq=False)
class Plot:
    """One panel, drawn from a tidy table."""

    data: pd.DataFrame
    """The columns `x` and `y`; optionally `algorithm`, and `low` and `high` for an interval."""
    x: str
    """The name of a column, which also labels the axis."""
    y: str
    """As `x`. If the column holds text, each label gets a row, and the intervals are of `x`."""
    x_scale: Scale = "linear"
    y_scale: Scale = "linear"
    mark: Literal["lines", "curves", "points"] = "lines"
    """Lines have a marker and a bar at every point; curves have few markers, and bands."""
    title: str = ""
    references: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Dashed lines, such as baselines, each named in the column `reference`.

    One with both `x` and `y` is a curve. One with only the `value` column spans the panel.
    """
    background: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Single values, over `x` and `y`, drawn faintly behind their summary."""
    joined: Sequence[Sequence[str]] = ()
    """Lists of the labels of neighbouring rows. A bar beside the panel joins each list."""
    floor: float = 0.0
    """On a logarithmic value axis, any lower value is drawn at this one."""

    @property
    def has_rows(self) -> bool:
        """Whether `y` holds text, so that each label is a row and the values run along x."""
        return not pd.api.types.is_numeric_dtype(self.data[self.y])

    @property
    def value(self) -> str:
        """The name of the column of measured values: `x` if the plot `has_rows`, and else `y`."""
        return self.x if self.has_rows else self.y

    @property
    def value_scale(self) -> Scale:
        """The scale of the axis that shows the `value` column."""
        return self.x_scale if self.has_rows else self.y_scale


@dataclass(frozen=True, eq=False)
class Drawing:
    """One panel, drawn by any matplotlib code. It is as wide as a journal's column."""

    draw: Callable[["Axes"], object]
    """Draws the panel on the axes that it is given."""
    title: str = ""
    data: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The numbers that are drawn, which the report's page shows as a table."""
    height: float = 3.2
    """In inches."""


@dataclass(frozen=True, eq=False)
class FigureSpec:
    """A figure of the report: its panels, its words, and its place on the page."""

    tabs: tuple[str, ...]
    """The labels of the page's tabs that hold the figure, outermost first; "" is skipped."""
    title: str
    """What the figure shows, stated as a finding."""
    caption: str
    """How to read the figure."""
    panels: Sequence[Plot | Drawing]
    section: Literal["claims", "ranking", "figures", "maps", "tuning"] = "figures"
    measures: tuple[str, ...] = ()
    """Claims about these measures link to the figure."""
    headline: bool = False
    """Whether its title is among the findings that open the report."""
    scope: str = ""
    """The name of the problems that it shows, such as "prior none"; empty if it shows all."""

    @property
    def heading(self) -> str:
        """The title, prefixed with the scope if there is one, as in "Prior none: ..."."""
        return f"{capitalized(self.scope)}: {self.title}" if self.scope else self.title

    def floor(self, plot: Plot) -> float:
        """The value to which lower ones are raised on a plot's logarithmic axis; 0 if none are.

        Near-zero errors lie many decades under the rest, which they would squeeze into a corner.
        The floor is chosen from the values in all panels that have the same `value` column.
        """
        if plot.value_scale != "log":
            return 0.0
        values = self._values_in_all_panels(plot.value)
        decades = np.sort(np.log10(values[np.isfinite(values) & (values > plot.floor)]))
        if not len(decades):
            return plot.floor or 1.0
        lower_part = decades[: len(decades) // 2 + 1]
        if plot.value in plot.references:  # a line that values are read against stays above it
            lowest = max(plot.references[plot.value].min(), 10 ** decades[0])
            lower_part = lower_part[lower_part <= np.log10(lowest)]
        gaps = np.flatnonzero(np.diff(lower_part) > EMPTY_DECADES)
        if len(gaps):
            return _power_of_ten_below(decades[gaps[-1] + 1])
        if (values <= plot.floor).any():
            return max(plot.floor, _power_of_ten_below(decades[0]))
        return plot.floor

    def _values_in_all_panels(self, column: str) -> Floats:
        """The data, reference and background values of all plots whose `value` is `column`."""
        tables = []
        for panel in self.panels:
            if isinstance(panel, Plot) and panel.value == column:
                tables += [panel.data, panel.references, panel.background]
        return np.concatenate([one[column].to_numpy(float) for one in tables if column in one])


def _power_of_ten_below(decade: float) -> float:
    """The highest power of ten that is at most about half of 10 ** `decade`."""
    return float(10 ** np.floor(decade - 0.3))


@dataclass(frozen=True, eq=False)
class TableSpec:
    """A table of the report, which is written as CSV and LaTeX and shown on the page."""

    name: str
    """The stem of its files, such as "ranking" for tables/ranking.csv."""
    title: str
    caption: str
    """What a row holds."""
    data: pd.DataFrame


def reference_lines(name: str, axis: str, *values: float) -> pd.DataFrame:
    """`Plot.references` for straight lines called `name`, at these values of the column `axis`."""
    return pd.DataFrame({"reference": name, axis: values})
