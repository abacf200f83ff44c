"""What accuracy costs in CPU time, and how both change with the size of the map."""

from collections.abc import Iterator

import numpy as np

from fcmlab.analysis.scores import Group, Scores
from fcmlab.analysis.statistics import PRECISION
from fcmlab.analysis.summaries import along
from fcmlab.analysis.tables import Analysis
from fcmlab.plotting.algorithm_styles import Looks
from fcmlab.plotting.figure_spec import Plate
from fcmlab.plotting.panels import GREY, Lines, canvas, legend, room, ticks
from fcmlab.report.wording import number, percent, which

CLOSE = 0.01
LEAST_SECONDS = 1e-6
GAP = (
    "The gap is the training error ÷ the best known one, minus 1; gaps under "
    f"{number(PRECISION)} are drawn there. A median that failed runs made infinite is not drawn."
)


def plates(analysis: Analysis) -> Iterator[Plate]:
    scores = analysis.scores
    for scope in scores.scopes:
        yield _trade_off(analysis, scope)
        if len(set(scores.sizes[scope.members])) > 1:
            yield _by_size(scores, scope)


def _trade_off(analysis: Analysis, scope: Group) -> Plate:
    algorithms = analysis.scores.algorithms
    seconds, gaps = (
        np.maximum(analysis.summary(name, scope.scope)["median"].to_numpy(float), floor)
        for name, floor in (("cpu_seconds", LEAST_SECONDS), ("gap", PRECISION))
    )
    figure = canvas(max(3.2, 0.7 + 0.135 * len(algorithms)), 5.3 + room(algorithms))
    ax, looks = figure.subplots(), Looks(algorithms)
    by_time = np.argsort(seconds, kind="stable")
    front = np.minimum.accumulate(gaps[by_time])
    ax.step(seconds[by_time], front, where="post", color=GREY, linewidth=0.8)
    for n in range(len(algorithms)):
        ax.plot(seconds[n], gaps[n], markersize=6, alpha=0.9, **looks.marked(n))
    ax.set(xlabel="CPU seconds", ylabel="gap to best known")
    ticks(ax.xaxis, log=True)
    ticks(ax.yaxis, log=True)
    legend(ax, algorithms, range(len(algorithms)), linestyle="", labelspacing=0.3)

    close = [n for n in by_time if gaps[n] <= CLOSE]
    title = (
        f"On the median problem, the best known training error is matched to {percent(CLOSE)} "
        f"by {which(algorithms, gaps <= CLOSE)}"
    )
    if close:
        fastest = f"; {algorithms[close[0]]} is fastest," if close[1:] else ","
        title += f"{fastest} in {number(seconds[close[0]])} CPU seconds"
    return Plate(
        ("Accuracy and time", scope.name),
        title,
        f"Medians over problems. Nothing lies below or left of the grey steps. {GAP}",
        figure,
        headline=True,
        group=scope.name,
    )


def _by_size(scores: Scores, scope: Group) -> Plate:
    sizes, gaps = along(scores, "gap", scope.members, scores.sizes)
    _, seconds = along(scores, "cpu_seconds", scope.members, scores.sizes)
    lines = Lines(scores.algorithms, 2, sharey="col")
    lines.trend(0, sizes, np.maximum(gaps, PRECISION))
    lines.trend(1, sizes, np.maximum(seconds, LEAST_SECONDS))
    lines.label(0, "concepts", "gap to best known", log=True)
    lines.label(1, "concepts", "CPU seconds", log=True)
    gap, time = (np.median(values[:, [0, -1]], 0) for values in (gaps, seconds))
    title = (
        f"From {sizes[0]} to {sizes[-1]} concepts, the median algorithm's gap goes from "
        f"{number(gap[0])} to {number(gap[1])}, and its CPU time from {number(time[0])} to "
        f"{number(time[1])} seconds"
    )
    return Plate(
        ("Map size", scope.name),
        title,
        f"Medians over the problems of each size. {GAP}",
        lines.finish(),
        headline=True,
        group=scope.name,
    )
