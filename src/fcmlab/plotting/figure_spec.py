"""What a report shows: figures and tables, as tidy data with their words.

A `Plot` says what to draw and not how, so that seaborn can draw it for a file, and the report's
page for whichever algorithms a reader chooses.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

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
    """Likewise. If the column holds text, each label gets a row, and the intervals are of `x`."""
    x_scale: Scale = "linear"
    y_scale: Scale = "linear"
    mark: Literal["lines", "curves", "points"] = "lines"
    """Lines have a marker and a bar at every point; curves have few markers, and bands."""
    title: str = ""
    references: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Baselines, named in the column `reference`. One with only values spans the panel."""
    background: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Single values, over `x` and `y`, drawn faintly behind their summary."""
    joined: Sequence[Sequence[str]] = ()
    """Sets of neighbouring rows that a bar joins."""
    floor: float = 0.0
    """On a logarithmic axis of values, lower ones are drawn here."""

    @property
    def has_rows(self) -> bool:
        return not pd.api.types.is_numeric_dtype(self.data[self.y])

    @property
    def value(self) -> str:
        """The column that the intervals are of."""
        return self.x if self.has_rows else self.y

    @property
    def value_scale(self) -> Scale:
        return self.x_scale if self.has_rows else self.y_scale


@dataclass(frozen=True, eq=False)
class Drawing:
    """One panel, drawn by any matplotlib code. It is as wide as a journal's column."""

    draw: Callable[["Axes"], object]
    title: str = ""
    data: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The numbers behind it, for the page to list."""
    height: float = 3.2
    """In inches."""


@dataclass(frozen=True, eq=False)
class FigureSpec:
    tabs: tuple[str, ...]
    """The tabs that lead to it, outermost first; empty ones are skipped."""
    title: str
    """The finding."""
    caption: str
    """How to read it."""
    panels: Sequence[Plot | Drawing]
    section: Literal["claims", "ranking", "figures", "maps", "tuning"] = "figures"
    measures: tuple[str, ...] = ()
    """Claims about these measures link to it."""
    headline: bool = False
    """Whether its title is among the findings that open the report."""
    scope: str = ""
    """The problems that it is about, unless they are all."""

    @property
    def heading(self) -> str:
        return f"{capitalized(self.scope)}: {self.title}" if self.scope else self.title

    def floor(self, plot: Plot) -> float:
        """The lowest place on a plot's logarithmic axis of values, or 0 if nothing lies below it.

        Panels of the same value share it. Exact results lie many decades under the rest, which
        they would squeeze into a corner; so they are drawn at a floor, whose tick says so.
        """
        if plot.value_scale != "log":
            return 0.0
        alike = [one for one in self.panels if isinstance(one, Plot) and one.value == plot.value]
        values = np.concatenate(
            [
                table[plot.value].to_numpy(float)
                for one in alike
                for table in (one.data, one.references, one.background)
                if plot.value in table
            ]
        )
        decades = np.sort(np.log10(values[np.isfinite(values) & (values > plot.floor)]))
        if not len(decades):
            return plot.floor or 1.0
        lower_part = decades[: len(decades) // 2 + 1]
        if plot.value in plot.references:  # a line that values are read against stays above it
            lowest = max(plot.references[plot.value].min(), 10 ** decades[0])
            lower_part = lower_part[lower_part <= np.log10(lowest)]
        gaps = np.flatnonzero(np.diff(lower_part) > EMPTY_DECADES)
        if len(gaps):
            return float(10 ** np.floor(decades[gaps[-1] + 1] - 0.3))
        if (values <= plot.floor).any():
            return max(plot.floor, float(10 ** np.floor(decades[0] - 0.3)))
        return plot.floor


@dataclass(frozen=True, eq=False)
class TableSpec:
    name: str
    """Of its files, such as "ranking" for tables/ranking.csv."""
    title: str
    caption: str
    """What a row holds."""
    data: pd.DataFrame


def level(name: str, axis: str, *values: float) -> pd.DataFrame:
    """The `references` of a plot for lines across the panel, at these values of an axis."""
    return pd.DataFrame({"reference": name, axis: values})
