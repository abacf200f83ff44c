"""The one style of every figure: sizes, colours and ticks."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import ceil, floor, log10
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator

COLUMN_WIDTH, PAGE_WIDTH = 3.4, 7.0  # inches: one column of a journal, and both
INK, GREY, GRID = "#333333", "#8a8a8a", "#e8e8e8"
POSITIVE, NEGATIVE, ACCENT = "#2166ac", "#b2182b", "#0072b2"
MOST_TICKS = 6

STYLE = {
    "font.family": "DejaVu Sans",
    "font.size": 8,
    "figure.titlesize": 9,
    "figure.labelsize": 8,
    "axes.titlesize": 8,
    "axes.labelsize": 8,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "legend.fontsize": 7,
    "legend.frameon": False,
    "text.color": INK,
    "text.parse_math": False,
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titley": 1.0,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": GRID,
    "grid.linewidth": 0.6,
    "xtick.color": INK,
    "ytick.color": INK,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.6,
    "savefig.dpi": 200,
    "svg.fonttype": "none",  # text stays text, which can be searched and edited
    "svg.hashsalt": "fcmlab",  # or ids would be random
    "pdf.fonttype": 42,
}


@contextmanager
def house_style() -> Iterator[None]:
    """Draw in fcmlab's style, whatever the user's matplotlibrc says. Also works as a decorator."""
    with matplotlib.style.context(["default", STYLE]):
        yield


def canvas(height: float, width: float = PAGE_WIDTH) -> Figure:
    """An empty figure with constrained layout. The height and width are in inches."""
    return Figure(figsize=(width, height), layout="constrained")


def plain_ticks(axis: Axis, log: bool = False) -> None:
    """Give the axis a few round ticks, and a log scale if `log`. Call it after drawing the data."""
    axis.set_major_locator(MaxNLocator(MOST_TICKS - 1, steps=[1, 2, 5, 10]))
    if log and np.isfinite(axis.get_data_interval()).all():
        ax: Any = axis.axes
        ax.set(**{"xscale" if axis is ax.xaxis else "yscale": "log"})
        axis.set_major_locator(FixedLocator(_log_ticks(*axis.get_view_interval())))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: _tick_label(value)))


def _log_ticks(low: float, high: float) -> list[float]:
    """Round values for the ticks of a logarithmic axis from `low` to `high`, in no set order.

    There are about `MOST_TICKS` at most. A narrow range gets evenly spaced ticks.
    """
    if high < 8 * low:
        return list(MaxNLocator(MOST_TICKS - 1, steps=[1, 2, 5, 10]).tick_values(low, high))
    powers = range(floor(log10(low)), ceil(log10(high)) + 1)
    for digits in (1, 2, 5), (1, 3), (1,):
        candidates = [digit * 10.0**power for power in powers for digit in digits]
        ticks = [tick for tick in candidates if low <= tick <= high]
        if len(ticks) <= MOST_TICKS:
            break
    return ticks[:: -ceil(len(ticks) / MOST_TICKS)]


def _tick_label(value: float) -> str:
    """A tick's value as text, such as "0.05", or "2e−6" if it is very small or large."""
    if value and not 1e-3 <= abs(value) < 1e5:
        mantissa, power = f"{value:.5e}".split("e")
        return f"{float(mantissa):g}e{int(power)}".replace("-", "−")
    return f"{value:g}".replace("-", "−")
