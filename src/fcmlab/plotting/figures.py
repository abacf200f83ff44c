"""Draw a `FigureSpec` with seaborn and matplotlib."""

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import cycle
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedFormatter

from fcmlab.plotting.algorithm_styles import AlgorithmStyle
from fcmlab.plotting.figure_spec import Drawing, FigureSpec, Plot
from fcmlab.plotting.fonts import shortened, text_properties
from fcmlab.plotting.style import GREY, INK, canvas, house_style, plain_ticks
from fcmlab.plotting.wording import label_text, number

NARROWEST_PANEL, PLOT_HEIGHT, ROW_HEIGHT, LINE_HEIGHT = 2.2, 2.5, 0.15, 0.145  # inches
LOWEST_PLOT, HIGHEST_STACK = 1.15, 5.75  # inches, so that stacked plots fit a page unshrunk
LETTERS_PER_INCH = 13.5
LAYOUT_PASSES = 3
MOST_BANDS = 5  # more would hide the curves
MOST_CATEGORIES = 9  # with more, only some get a tick
REFERENCE_DASHES = ((4, 2), (1, 1.5), (6, 1.5, 1, 1.5))
PLAIN = AlgorithmStyle(INK, "o", ())  # for data that belong to no algorithm

Styles = Mapping[str, AlgorithmStyle]


@house_style()
def draw_figure(spec: FigureSpec, styles: Styles, width: float, titled: bool = True) -> Figure:
    """Draw the figure, `width` inches wide, with its heading on top if `titled`.

    `styles` holds each algorithm's style by name. The legend takes its entries panel by panel, with
    each panel's algorithms in the order of `styles`.
    """
    rows = ceil(len(spec.panels) / _panels_across(spec, width))
    columns = ceil(len(spec.panels) / rows)
    figure = canvas(1, width)
    axes = figure.subplots(rows, columns, squeeze=False).ravel()
    for ax in axes[len(spec.panels) :]:
        ax.remove()

    handles: dict[str, Line2D] = {}
    plots = []
    for panel, ax in zip(spec.panels, axes, strict=False):
        if isinstance(panel, Drawing):
            figure.set_figheight(rows * panel.height)  # a drawing may measure its axes
            panel.draw(ax)
        else:
            plots.append(_Panel(panel, ax, styles, spec.floor(panel)))
            handles |= plots[-1].draw()
        if panel.title:
            title = textwrap.fill(panel.title, int(LETTERS_PER_INCH * width / columns))
            ax.set_title(title, **text_properties([title]))
    for plot in plots:
        plot.format_axes([other for other in plots if other.plot.value == plot.plot.value])

    height = rows * max(_panel_height(panel, rows) for panel in spec.panels) + _add_legend(
        figure, handles
    )
    if titled:
        lines = textwrap.wrap(spec.heading, int(LETTERS_PER_INCH * width))
        figure.suptitle("\n".join(lines), x=0.008, ha="left", **text_properties(lines))
        height += LINE_HEIGHT * len(lines)
    figure.set_figheight(height)
    if len(plots) < len(spec.panels):
        # Around axes of a fixed aspect, the layout takes several passes to fit labels and legends.
        layout: Any = figure.get_layout_engine()
        for _ in range(LAYOUT_PASSES):
            layout.execute(figure)
    return figure


def _panels_across(spec: FigureSpec, width: float) -> int:
    """How many panels fit side by side in `width` inches, with room for their row labels."""
    needed = NARROWEST_PANEL
    for panel in spec.panels:
        if isinstance(panel, Drawing):
            needed = max(needed, panel.height)
        elif panel.has_rows:
            longest = max(len(shortened(label)) for label in panel.data[panel.y])
            needed = max(needed, 1.4 + longest / 17)
    return max(1, int(width / needed))


def _panel_height(panel: Plot | Drawing, stacked: int) -> float:
    """A panel's height in inches, in a figure with `stacked` rows of panels."""
    if isinstance(panel, Drawing):
        return panel.height
    if not panel.has_rows:
        return min(PLOT_HEIGHT, max(LOWEST_PLOT, HIGHEST_STACK / stacked))
    rows = panel.data[panel.y].nunique()
    return 0.75 + ROW_HEIGHT * rows * (1 if len(panel.data) == rows else 2)


def _add_legend(figure: Figure, handles: Mapping[str, Line2D]) -> float:
    """Add a legend of `handles`, by label, under the panels. Returns its height in inches, or 0."""
    if not handles:
        return 0.0
    labels = [shortened(name) for name in handles]
    columns = max(1, int(figure.get_figwidth() / (0.45 + max(map(len, labels)) / 18)))
    font = {"family": text_properties(labels)["fontfamily"], "size": 7}
    place: Any = "outside lower center"
    figure.legend(handles.values(), labels, loc=place, ncols=columns, prop=font, columnspacing=1)
    return 0.1 + LINE_HEIGHT * ceil(len(labels) / columns)


@dataclass
class _Panel:
    """Draws one `Plot` on its axes. `floor` is the result of `FigureSpec.floor` for the plot.

    One axis shows the values, and the other the column named `position`. If that column holds
    categories, `labels` lists them, and they are drawn at 0, 1, 2 and so on.
    """

    plot: Plot
    ax: Axes
    styles: Styles
    floor: float

    def __post_init__(self) -> None:
        plot = self.plot
        self.position = plot.y if plot.has_rows else plot.x
        labelled = plot.has_rows or plot.x_scale == "category"
        self.labels = plot.data[self.position].unique().tolist() if labelled else []
        self.reaches_floor = bool(self.floor and (plot.data[plot.value] <= self.floor).any())

    def draw(self) -> dict[str, Line2D]:
        """Draw the data and the references, and return the handles for the legend, by label."""
        plot = self.plot
        data = self._to_coordinates(plot.data)
        if "algorithm" not in plot.data:
            data["series"] = ""
            styles = {"": PLAIN}
        else:
            data["series"] = plot.data["algorithm"].to_numpy()
            present = set(data["series"])
            styles = {name: style for name, style in self.styles.items() if name in present}
        if self.labels and plot.y != "algorithm" and len(styles) > 1:  # so that ties show
            shifts = np.linspace(-1, 1, len(styles)) * min(0.3, 0.03 * len(styles))
            data[self.position] += data["series"].map(dict(zip(styles, shifts, strict=True)))

        if len(plot.background):
            faint = self._to_coordinates(plot.background)
            self.ax.plot(faint[plot.x], faint[plot.y], "|", color=GREY, alpha=0.6, markersize=6)
        self._draw_marks(data, styles)
        if "low" in data:
            self._draw_intervals(data, styles)
        line = "" if plot.mark == "points" else "-"
        handles = {name: _legend_handle(style, line) for name, style in styles.items() if name}
        return ({} if plot.y == "algorithm" else handles) | self._draw_references()

    def _to_coordinates(self, table: pd.DataFrame) -> pd.DataFrame:
        """A copy with labels as positions, values raised to the floor, and infinities as NaN."""
        table = table.replace([np.inf, -np.inf], np.nan).reset_index(drop=True)
        if self.labels and self.position in table:
            table[self.position] = table[self.position].map(self.labels.index).astype(float)
        if self.floor:
            values = table.columns.intersection([self.plot.value, "low", "high"])
            table[values] = table[values].clip(lower=self.floor)
        return table

    def _draw_marks(self, data: pd.DataFrame, styles: Styles) -> None:
        """Draw the points or lines of `data`, styled by each row's name in the column `series`."""
        plot = self.plot
        if data[plot.value].isna().all():
            return
        options: dict[str, Any] = {
            "hue": "series",
            "style": "series",
            "hue_order": list(styles)[::-1],  # the first is drawn last, on top
            "palette": {name: style.colour for name, style in styles.items()},
            "markers": {name: style.marker for name, style in styles.items()},
            "legend": False,
            "ax": self.ax,
        }
        if plot.mark == "points" or plot.has_rows:
            size = 24 if len(data) < 100 else 9
            sns.scatterplot(data, x=plot.x, y=plot.y, s=size, linewidth=0, zorder=3, **options)
            return
        dashes = {name: style.dashes or "" for name, style in styles.items()}
        first = len(self.ax.lines)
        sns.lineplot(data, x=plot.x, y=plot.y, dashes=dashes, estimator=None, mew=0, **options)
        if plot.mark == "curves":
            for shift, line in enumerate(self.ax.lines[first:]):
                line.set_markevery((shift % 8, 8))

    def _draw_intervals(self, data: pd.DataFrame, styles: Styles) -> None:
        """Draw `low` to `high` as a bar at each point, or as a band if the mark is "curves".

        With more than `MOST_BANDS` curves, no interval is drawn.
        """
        if self.plot.mark != "curves":
            bars = self.ax.hlines if self.plot.has_rows else self.ax.vlines
            colours = [styles[name].colour for name in data["series"]]
            bars(data[self.position], data["low"], data["high"], colours, linewidth=0.8)
        elif len(styles) <= MOST_BANDS:
            for name, own in data.groupby("series"):
                band = own[self.position], own["low"], own["high"]
                self.ax.fill_between(*band, color=styles[str(name)].colour, alpha=0.13, lw=0)

    def _draw_references(self) -> dict[str, Line2D]:
        """Draw the dashed reference lines, and return their handles for the legend, by name."""
        plot = self.plot
        handles = {}
        if not len(plot.references):
            return {}
        named = self._to_coordinates(plot.references).groupby("reference", sort=False)
        for (name, own), dashes in zip(named, cycle(REFERENCE_DASHES)):
            style: dict[str, Any] = {"color": INK, "lw": 0.7, "dashes": dashes, "zorder": 1.9}
            handles[str(name)] = Line2D([], [], **style)
            own = own.dropna(axis="columns", how="all")
            if plot.x in own and plot.y in own and len(own) > 1:
                self.ax.plot(own[plot.x], own[plot.y], **style)
            elif plot.value in own:
                rule = self.ax.axvline if plot.has_rows else self.ax.axhline
                for value in own[plot.value].dropna():
                    rule(value, **style)
        return handles

    def format_axes(self, same_value: list["_Panel"]) -> None:
        """Set the ticks, labels and limits. Call it after every panel is drawn.

        `same_value` are the panels with this one's `value` column; the limits cover all their data.
        """
        plot, ax = self.plot, self.ax
        values, positions = (ax.xaxis, ax.yaxis) if plot.has_rows else (ax.yaxis, ax.xaxis)
        for other in same_value:
            corners = other.ax.dataLim.get_points()
            ax.update_datalim(corners, updatex=plot.has_rows, updatey=not plot.has_rows)
        ax.autoscale_view()
        plain_ticks(values, log=plot.value_scale == "log")
        if any(other.reaches_floor for other in same_value):
            ticks = [tick for tick in values.get_majorticklocs() if tick > 2.5 * self.floor]
            if plot.has_rows and len(ticks) > 3:  # side by side, the labels would touch
                ticks = ticks[1::2]
            labels = [f"≤{number(self.floor)}", *values.get_major_formatter().format_ticks(ticks)]
            values.set_ticks([self.floor, *ticks])
            values.set_major_formatter(FixedFormatter(labels))

        if plot.has_rows:
            names = [shortened(label) for label in self.labels]
            positions.set_ticks(range(len(names)), names, **text_properties(names))
            ax.set_ylim(len(names) - 0.4, -0.6)
            self._draw_joining_bars()
        elif self.labels:
            shown = range(0, len(self.labels), ceil(len(self.labels) / MOST_CATEGORIES))
            names = [shortened(label_text(self.labels[place]), 14) for place in shown]
            positions.set_ticks(shown, names, **text_properties(names))
            ax.set_xlim(-0.5, len(self.labels) - 0.5)
        else:
            plain_ticks(positions, log=plot.x_scale == "log")
        ax.set_xlabel(textwrap.fill(plot.x, 26), **text_properties([plot.x]))
        ax.set_ylabel("" if plot.has_rows else plot.y, **text_properties([plot.y]))

    def _draw_joining_bars(self) -> None:
        """Draw a bar right of the panel for each set of `joined` rows, with no two overlapping."""
        lane_ends: list[int] = []
        for rows in self.plot.joined:
            first, last = self.labels.index(rows[0]), self.labels.index(rows[-1])
            lane = next((n for n, end in enumerate(lane_ends) if end < first), len(lane_ends))
            lane_ends[lane : lane + 1] = [last]
            x = 1.03 + 0.035 * lane
            ends = first - 0.25, last + 0.25
            beside = self.ax.get_yaxis_transform()
            self.ax.plot((x, x), ends, color=INK, lw=1.6, transform=beside, clip_on=False)


def _legend_handle(style: AlgorithmStyle, line: str) -> Line2D:
    """An algorithm's legend entry: its marker, alone if `line` is "", and on its dashes if "-"."""
    dashes: Any = (0, style.dashes) if line and style.dashes else line
    return Line2D([], [], color=style.colour, marker=style.marker, mew=0, linestyle=dashes)
