"""The look of the figures, and the layouts that keep many algorithms legible."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import ceil, floor, log10
from typing import Any

import matplotlib.style
import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator

from fcmlab.dtypes import Floats
from fcmlab.plotting.algorithm_styles import PER_PANEL, Looks
from fcmlab.plotting.fonts import INK, lettering, shortened
from fcmlab.report.wording import number

WIDTH = 7.0  # inches: both columns of a journal's page, and a panel or two fit one
GREY = "#8a8a8a"
USUAL_NAME, LONGEST_NAME = 16, 64


@contextmanager
def house_style() -> Iterator[None]:
    """The same figures whatever the user's matplotlibrc says."""
    sizes = dict.fromkeys(("font.size", "axes.labelsize", "axes.titlesize"), 8)
    sizes |= dict.fromkeys(("xtick.labelsize", "ytick.labelsize", "legend.fontsize"), 7)
    own = {
        "font.family": "DejaVu Sans",
        "figure.titlesize": 9,
        "axes.edgecolor": GREY,
        "axes.linewidth": 0.6,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titley": 1.0,
        "grid.color": "#e8e8e8",
        "grid.linewidth": 0.6,
        "xtick.major.size": 0,
        "ytick.major.size": 0,
        "lines.linewidth": 1.1,
        "lines.markersize": 3.6,
        "legend.frameon": False,
        "text.parse_math": False,
        "savefig.dpi": 150,
        "svg.fonttype": "none",
        "pdf.fonttype": 42,
    }
    seaborn = dict(sns.axes_style("whitegrid"))
    with matplotlib.style.context(["default", seaborn, sizes | own]):
        yield


def canvas(height: float, width: float = WIDTH) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def short_names(algorithms: Sequence[str]) -> list[str]:
    return [shortened(name, LONGEST_NAME) for name in algorithms]


def room(algorithms: Sequence[str]) -> float:
    """The inches by which long names, such as those of a sweep, widen a figure."""
    return 0.06 * max(0, max(map(len, short_names(algorithms))) - USUAL_NAME)


def ticks(axis: Axis, log: bool = False) -> None:
    """Few and plain ticks. Call it once the data are drawn."""
    axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    if log and np.isfinite(axis.get_data_interval()).all():
        ax: Any = axis.axes
        ax.set(**{"xscale" if axis is ax.xaxis else "yscale": "log"})
        axis.set_major_locator(FixedLocator(_round_numbers(*axis.get_view_interval())))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: _tick(value)))


def _round_numbers(low: float, high: float) -> list[float]:
    """Up to five ticks for a logarithmic axis."""
    if high < 8 * low:
        return list(MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(low, high))
    powers = range(floor(log10(low)), ceil(log10(high)) + 1)
    for digits in (1, 2, 5), (1, 3), (1,):
        marks = [mark for p in powers for d in digits if low <= (mark := d * 10.0**p) <= high]
        if len(marks) <= 5:
            break
    return marks[:: -ceil(len(marks) / 5)]


def _tick(value: float) -> str:
    if value and not 1e-3 <= abs(value) < 1e4:
        mantissa, power = f"{value:.5e}".split("e")
        return f"{float(mantissa):g}e{int(power)}".replace("-", "−")
    return f"{value:g}".replace("-", "−")


def legend(
    ax: Axes, algorithms: list[str], members: Sequence[int], *others: Line2D, **how: Any
) -> None:
    """Beside the axes, where it covers nothing."""
    names, looks, line = short_names(algorithms), Looks(algorithms), how.pop("linestyle", "-")
    handles = [*(Line2D([], [], linestyle=line, **looks.marked(n)) for n in members), *others]
    labels = [*(names[n] for n in members), *(str(other.get_label()) for other in others)]
    font = {"family": lettering(labels, 7)["fontfamily"], "size": 7}
    box = ax.legend(
        handles, labels, loc="upper left", bbox_to_anchor=(1, 1), prop=font, borderpad=0, **how
    )
    for n, text in zip(members, box.get_texts(), strict=False):
        text.set_gid(looks.shade(n)["gid"])


class Lines:
    """Panels in columns, repeated in rows so that none holds too many algorithms."""

    def __init__(self, algorithms: list[str], columns: int, sharey: Any = True) -> None:
        self.algorithms, self.looks = algorithms, Looks(algorithms)
        self.rows = self.looks.panels()
        width = (WIDTH if columns > 1 else 5.0) + room(algorithms)
        self.figure = canvas(0.65 + 1.85 * len(self.rows), width)
        self.axes = self.figure.subplots(
            len(self.rows), columns, sharex="col", sharey=sharey, squeeze=False
        )

    def column(self, column: int) -> Iterator[tuple[int, Axes]]:
        """Each algorithm with its panel."""
        for members, ax in zip(self.rows, self.axes[:, column], strict=True):
            yield from ((algorithm, ax) for algorithm in members)

    def curves(self, column: int, x: Any, values: Floats) -> None:
        """Values over (algorithm, x), with a few markers that seldom coincide."""
        for members, ax in zip(self.rows, self.axes[:, column], strict=True):
            for shift, n in enumerate(members, 1):
                ax.plot(x, values[n], markevery=(shift, PER_PANEL), **self.looks.marked(n))

    def trend(self, column: int, labels: list[Any], values: Floats, *limits: Floats) -> None:
        """Values over (algorithm, label), at evenly spaced labels, with any interval as a bar."""
        places = np.arange(len(labels))
        for members, ax in zip(self.rows, self.axes[:, column], strict=True):
            for shift, n in enumerate(members):
                x = places + 0.02 * len(labels) * (shift - (len(members) - 1) / 2) / len(members)
                ax.plot(x, values[n], **self.looks.marked(n))
                if limits:
                    ends = np.column_stack([limits[0][n], limits[1][n], x * np.nan])
                    ax.plot(np.repeat(x, 3), ends.ravel(), linewidth=0.7, **self.looks.shade(n))
        shown = places[:: ceil(len(places) / 9)]
        ax.set_xticks(shown, [number(labels[place]) for place in shown])
        ax.set_xlim(-0.4, len(labels) - 0.6)

    def reference(self, column: int, x: Any, y: Any, label: str, dashes: str = "--") -> Line2D:
        """A baseline in every panel of a column; gives its entry for the legend."""
        for ax in self.axes[:, column]:
            (line,) = ax.plot(x, y, dashes, color=INK, linewidth=0.8, label=label, zorder=1.9)
        return line  # type: ignore[no-any-return]

    def label(self, column: int, x: str, y: str = "", title: str = "", log: bool = False) -> None:
        self.axes[0, column].set_title(title, **lettering([title], 8))
        self.axes[-1, column].set_xlabel(x)
        for ax in self.axes[:, column]:
            ax.set_ylabel(y)
        ticks(self.axes[0, column].yaxis, log)

    def finish(self, *references: Line2D) -> Figure:
        for members, ax in zip(self.rows, self.axes[:, -1], strict=True):
            legend(ax, self.algorithms, members, *references, labelspacing=0.3)
        return self.figure


def name_rows(ax: Axes, algorithms: list[str], order: Sequence[int]) -> None:
    """A row of the axes for each algorithm, from the top."""
    names = short_names(algorithms)
    ax.set_yticks(range(len(order)), [names[n] for n in order], **lettering(names, 7))
    ax.set_ylim(len(order) - 0.4, -0.6)
    for n, label in zip(order, ax.get_yticklabels(), strict=True):
        label.set_gid(Looks(algorithms).shade(n)["gid"])


def rows_canvas(algorithms: list[str], panels: int) -> Figure:
    """For panels that have a row for each algorithm."""
    return canvas(1.0 + 0.16 * len(algorithms), (WIDTH if panels > 1 else 4.2) + room(algorithms))
