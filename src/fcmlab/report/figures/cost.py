"""What accuracy costs in CPU time, and how both change with the size of the map."""

from collections.abc import Iterator

import pandas as pd

from fcmlab.analysis.tables import Analysis
from fcmlab.kinds.figures.medians import PRECISION
from fcmlab.kinds.figures.scores import Scores
from fcmlab.kinds.figures.trends import trend
from fcmlab.plotting.figure_spec import FigureSpec, Plot, level
from fcmlab.plotting.wording import number, percent, which

CLOSE = 0.01
SHORTEST = 1e-6  # seconds; a clock may give 0, which no logarithmic axis shows
GAP = (
    "The gap is the training error ÷ the best known one, minus 1. A median that failed runs made "
    "infinite is not drawn."
)


def figures(analysis: Analysis) -> Iterator[FigureSpec]:
    for scope in analysis.scores.scopes:
        if {"gap", "cpu_seconds"} <= set(scope.measured):
            yield _trade_off(scope)
        if "gap" in scope.measured and scope.labels("concept_count")[1:]:
            yield _by_size(scope)


def _close(axis: str) -> pd.DataFrame:
    return level(f"within {percent(CLOSE)}", axis, CLOSE)


def _trade_off(scope: Scores) -> FigureSpec:
    x, y = "CPU seconds of a whole run", scope.measures["gap"].label
    seconds, gaps = (scope.summary(name)["median"] for name in ("cpu_seconds", "gap"))
    data = pd.DataFrame({"algorithm": scope.algorithms, x: seconds.clip(lower=SHORTEST), y: gaps})
    return FigureSpec(
        ("Accuracy and time", scope.name),
        f"On the median problem, the best known training error is matched to {percent(CLOSE)} "
        f"by {which(scope.algorithms, gaps <= CLOSE)}",
        "Medians over problems. A run may go on long after it has reached its error, so see the "
        f"convergence for which is fastest. {GAP}",
        [Plot(data, x, y, "log", "log", mark="points", references=_close(y), floor=PRECISION)],
        measures=("gap", "cpu_seconds"),
        headline=True,
        scope=scope.name,
    )


def _by_size(scope: Scores) -> FigureSpec:
    close = _close(scope.measures["gap"].label)
    panels = [
        trend(scope, "gap", "concept_count", intervals=False, floor=PRECISION, references=close)
    ]
    if "cpu_seconds" in scope.measured:
        panels.append(trend(scope, "cpu_seconds", "concept_count", intervals=False))
    typical = [plot.data.groupby(plot.x)[plot.y].median() for plot in panels]
    changes = [
        f"{one.name} from {number(one.iloc[0])} to {number(one.iloc[-1])}" for one in typical
    ]
    sizes = typical[0].index
    return FigureSpec(
        ("Map size", scope.name),
        f"From {sizes[0]} to {sizes[-1]} concepts, the median algorithm changes its "
        + ", and its ".join(changes),
        f"Medians over the problems of each size. {GAP}",
        panels,
        scope=scope.name,
    )
