"""Charts of what-ifs, levers and agreement, at the width of a journal's column."""

import textwrap
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from fcmlab.dtypes import Flags
from fcmlab.errors import InputError, whole_number
from fcmlab.maps.drawing.heat_map import draw_matrix
from fcmlab.maps.drawing.text import wrap_name
from fcmlab.maps.wording import describe_clamp
from fcmlab.plotting.fonts import text_properties
from fcmlab.plotting.style import (
    COLUMN_WIDTH,
    INK,
    NEGATIVE,
    PAGE_WIDTH,
    POSITIVE,
    canvas,
    house_style,
    plain_ticks,
)
from fcmlab.plotting.wording import counted

if TYPE_CHECKING:
    import pandas as pd

NEGLIGIBLE = 1e-5
TITLE_LETTERS = 50  # on one line, as are the next two
FOOTNOTE_LETTERS = 66
NAME_LETTERS = 24


def what_if_chart(
    affected: "pd.DataFrame", clamp: dict[str, float], intervals: str, count: int
) -> Figure:
    """Draw the `count` largest changes of a what-if as bars, with their intervals if any.

    `affected`, `clamp` and `intervals` are the `WhatIf` attributes of those names.
    """
    if affected.empty:
        raise InputError("no other concept has a change to draw")
    sure = affected["change"][_is_sure(affected)]
    finding = "no change is sure"
    if len(sure):
        concept, change = sure.index[0], sure.iloc[0]
        finding = f"{concept} {'rises' if change > 0 else 'falls'} by {abs(change):.2g}"
    title = f"With {describe_clamp(clamp)}, {finding}"
    return _bar_chart(affected, "change", title, "change from the baseline", intervals, count)


def lever_chart(levers: "pd.DataFrame", count: int = 15) -> Figure:
    """Draw the strongest levers as bars, with their intervals.

    Parameters
    ----------
    levers : DataFrame
        From `FuzzyMap.levers`.
    count : int
        The most levers to draw. Those with under 0.1% of the largest effect are never drawn.

    Returns
    -------
    matplotlib.figure.Figure
    """
    goal = levers.attrs.get("goal", "the goal")
    sizes = levers["effect"].abs()
    if not sizes.max() > 0:
        raise InputError(f"no lever has an effect on {goal} to draw")
    visible = levers[sizes > 0.001 * sizes.max()]
    title = f"{sizes.idxmax()} has the largest effect on {goal}"
    if "best_probability" in levers:  # a near tie must not read as a clear win
        title += f" in {levers['best_probability'].iloc[int(sizes.argmax())]:.0%} of the resamples"
    axis = "effect, from lowest to highest"
    return _bar_chart(visible, "effect", title, axis, levers.attrs.get("intervals", ""), count)


@house_style()
def agreement_chart(similarity: "pd.DataFrame", groups: "pd.Series") -> Figure:
    """A heat map of the participants' similarity, with groups framed. See `Comparison.draw`."""
    mean_similarity = similarity.to_numpy().mean(axis=1)
    order = np.lexsort((-mean_similarity, groups.to_numpy()))
    names = list(similarity.index[order])
    values = similarity.to_numpy()[np.ix_(order, order)]
    width = float(
        np.clip(1.2 + 0.12 * len(names) + max(map(len, names)) / 16, COLUMN_WIDTH, PAGE_WIDTH)
    )
    figure = canvas(width - 0.2, width)
    figure.set_layout_engine("compressed")
    ax = figure.subplots()
    lowest = min(0.9, np.floor(10 * values.min()) / 10) if values.min() >= 0 else -1
    image = draw_matrix(ax, values, names, names, (lowest, 1), font_size=7)
    figure.colorbar(image, ax=ax, shrink=0.7, pad=0.03, label="cosine similarity")
    sizes = np.bincount(groups)[1:]
    if len(sizes) > 1:
        for corner, size in zip(np.cumsum(sizes) - sizes - 0.5, sizes, strict=True):
            frame = Rectangle(
                (corner, corner), size, size, fill=False, linewidth=1.2, clip_on=False
            )
            ax.add_artist(frame).set_zorder(3)
    found = counted(len(sizes), "group") if len(sizes) > 1 else "no clear groups"
    mean = values[np.triu_indices(len(names), 1)].mean()
    figure.suptitle(
        f"{len(names)} participants form {found};\ntheir mean similarity is {mean:z.2f}"
    )
    return figure


def _is_sure(table: "pd.DataFrame") -> Flags:
    """For each row, whether its interval `low` to `high` excludes 0; True if there are none."""
    if "low" not in table:
        return np.ones(len(table), dtype=bool)
    return np.asarray((table["low"] > NEGLIGIBLE) | (table["high"] < -NEGLIGIBLE))


@house_style()
def _bar_chart(
    table: "pd.DataFrame", column: str, title: str, axis: str, intervals: str, count: int
) -> Figure:
    """Draw `column` of the first `count` rows as bars, which are pale if their interval holds 0.

    `axis` labels the bars' axis, and `intervals` says in the footnote where the intervals come
    from. A † marks each row whose `rules_reversed` is above 0.
    """
    if (count := whole_number("count", count)) < 0:
        raise InputError(f"count cannot be negative; got {count}")
    shown = table.head(count)
    values = shown[column].to_numpy()
    rows = np.arange(len(shown))
    reverses = shown["rules_reversed"] > 0
    labels = [
        wrap_name(str(name), NAME_LETTERS) + (" †" if flag else "")
        for name, flag in reverses.items()
    ]
    is_sure = _is_sure(shown)
    footnotes = []
    if len(shown) < len(table):
        footnotes.append(f"The {len(shown)} largest of {len(table)}.")
    if "low" in shown:
        pale = "" if is_sure.all() else "; bars are pale where they reach 0"
        footnotes.append(f"Lines are {intervals or 'intervals'}{pale}.")
    if reverses.any():
        footnotes.append("† Reverses under another rule or steepness.")
    title = textwrap.fill(title, TITLE_LETTERS)
    footnote = textwrap.fill(" ".join(footnotes), FOOTNOTE_LETTERS)

    row_inches = max(0.2, 0.115 * max(len(label.splitlines()) for label in labels) + 0.02)
    text_inches = 0.15 * len(f"{title}\n{footnote}".splitlines())
    figure = canvas(0.65 + text_inches + row_inches * len(shown), COLUMN_WIDTH)
    ax = figure.subplots()
    colours = [
        (POSITIVE if value > 0 else NEGATIVE, 0.85 if sure else 0.3)
        for value, sure in zip(values, is_sure, strict=True)
    ]
    ax.barh(rows, values, height=0.62, color=colours)
    if "low" in shown:
        ax.hlines(rows, shown["low"], shown["high"], colors=INK, linewidths=0.9)
    ax.axvline(0, color=INK, linewidth=0.6)
    ax.set_yticks(rows, labels, **text_properties(labels))
    ax.set(ylim=(len(shown) - 0.5, -0.5), xlabel=axis)
    ax.grid(False, axis="y")
    ax.spines["left"].set_visible(False)
    plain_ticks(ax.xaxis)
    ax.locator_params(axis="x", nbins=4)
    figure.suptitle(title, **text_properties([title], 8.5))
    if footnote:
        figure.supxlabel(footnote, size=6.5)
    return figure
