"""Figures of accuracy against CPU time, and of how both change with the size of the map.

The *gap* is the training error ÷ the best known one, minus 1. A *scope* is a set of problems that
statistics may pool; most studies have just one.
"""

from collections.abc import Iterator

import pandas as pd

from fcmlab.analysis.tables import Analysis
from fcmlab.kinds.figures.medians import PRECISION
from fcmlab.kinds.figures.scores import Scores
from fcmlab.kinds.figures.trends import trend_plot
from fcmlab.plotting.figure_spec import FigureSpec, Plot, reference_lines
from fcmlab.plotting.wording import describe_subset, number, percent

CLOSE = 0.01  # a gap within which the best known error counts as matched
SHORTEST = 1e-6  # seconds; a clock may give 0, which no logarithmic axis shows
GAP_CAPTION = (
    "The gap is the training error ÷ the best known one, minus 1. A median that failed runs made "
    "infinite is not drawn."
)


def figures(analysis: Analysis) -> Iterator[FigureSpec]:
    """For each scope, a figure of the gap against CPU time, and one against the size of the map.

    The first needs CPU times that can be compared, and the second needs maps of several sizes.
    """
    for scope in analysis.scores.scopes:
        if {"gap", "cpu_seconds"} <= set(scope.usable_measures):
            yield _gap_against_time_figure(scope)
        if "gap" in scope.usable_measures and len(scope.labels("concept_count")) > 1:
            yield _map_size_figure(scope)


def _close_line(axis: str) -> pd.DataFrame:
    """The reference line at a gap of `CLOSE`, for a plot whose gaps are in the column `axis`."""
    return reference_lines(f"within {percent(CLOSE)}", axis, CLOSE)


def _gap_against_time_figure(scope: Scores) -> FigureSpec:
    """A point for each algorithm, at its median CPU time and its median gap."""
    x, y = "CPU seconds of a whole run", scope.measures["gap"].label
    seconds, gaps = (scope.summary(name)["median"] for name in ("cpu_seconds", "gap"))
    data = pd.DataFrame({"algorithm": scope.algorithms, x: seconds.clip(lower=SHORTEST), y: gaps})
    return FigureSpec(
        ("Accuracy and time", scope.name),
        f"On the median problem, the best known training error is matched to {percent(CLOSE)} "
        f"by {describe_subset(scope.algorithms, gaps <= CLOSE)}",
        "Medians over problems. A run may go on long after it has reached its error, so see the "
        f"convergence for which is fastest. {GAP_CAPTION}",
        [Plot(data, x, y, "log", "log", mark="points", references=_close_line(y), floor=PRECISION)],
        measures=("gap", "cpu_seconds"),
        headline=True,
        scope=scope.name,
    )


def _map_size_figure(scope: Scores) -> FigureSpec:
    """Each algorithm's median gap, and CPU time if comparable, by the number of concepts."""
    close = _close_line(scope.measures["gap"].label)
    panels = [
        trend_plot(
            scope, "gap", "concept_count", intervals=False, floor=PRECISION, references=close
        )
    ]
    if "cpu_seconds" in scope.usable_measures:
        panels.append(trend_plot(scope, "cpu_seconds", "concept_count", intervals=False))
    typical = [plot.data.groupby(plot.x)[plot.y].median() for plot in panels]
    changes = [
        f"{one.name} from {number(one.iloc[0])} to {number(one.iloc[-1])}" for one in typical
    ]
    sizes = typical[0].index
    return FigureSpec(
        ("Map size", scope.name),
        f"From {sizes[0]} to {sizes[-1]} concepts, the median algorithm changes its "
        + ", and its ".join(changes),
        f"Medians over the problems of each size. {GAP_CAPTION}",
        panels,
        scope=scope.name,
    )
