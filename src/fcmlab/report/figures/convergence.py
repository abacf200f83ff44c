"""The training error as evaluations and time are spent."""

from collections.abc import Iterator

import numpy as np

from fcmlab.analysis.progress import TARGETS, Progress
from fcmlab.analysis.scores import Group
from fcmlab.analysis.tables import Analysis
from fcmlab.plotting.figure_spec import Plate
from fcmlab.plotting.panels import Lines, ticks
from fcmlab.report.findings import best_of
from fcmlab.report.wording import listed, number, percent

FLOOR = TARGETS[0] / 10
EXCESS = (
    "Excess error is the distance from the best known training error, as a share of the error "
    "without learning (that of the mean predictor, or of the starting map)."
)


def plates(analysis: Analysis) -> Iterator[Plate]:
    scores = analysis.scores
    for scope in scores.scopes:
        groups = scores.by_size(scope) or [scope]
        for group in groups:
            yield _bands(analysis.progress, group)
        yield _targets(analysis.progress, scope, groups)


def _bands(progress: Progress, group: Group) -> Plate:
    algorithms = progress.scores.algorithms
    lines, counted = Lines(algorithms, 2), progress.by_evaluations(group)
    for column, curves in enumerate((counted, progress.by_seconds(group))):
        low, median, high = np.maximum(curves.quartiles, FLOOR)
        for n, ax in lines.column(column):
            shade = lines.looks.shade(n)
            ax.fill_between(curves.budgets, low[n], high[n], alpha=0.11, linewidth=0, **shade)
        lines.curves(column, curves.budgets, median)
        ticks(ax.xaxis, log=True)
    lines.label(0, "evaluations", "excess error", log=True)
    lines.label(1, "CPU seconds", log=True)

    reached = counted.quartiles[1] <= 0.01
    spent = np.where(reached, counted.budgets, np.inf).min(1)
    title = "No algorithm's median run gets its excess error under 1%"
    if reached.any():
        title = (
            f"An excess error of 1% is first reached by evaluation {number(spent.min())}, "
            f"with {listed(best_of(algorithms, spent))}"
        )
    return Plate(
        ("Convergence", group.scope, "" if group.size == "all" else f"{group.size} maps"),
        title,
        f"{EXCESS} Lines are medians over all runs, and bands their quartiles. A run counts as "
        "infinite until it has scored a map, and throughout if it failed. Values under "
        f"{number(FLOOR)} are drawn there.",
        lines.finish(),
        group=group.name,
    )


def _targets(progress: Progress, scope: Group, groups: list[Group]) -> Plate:
    algorithms = progress.scores.algorithms
    lines = Lines(algorithms, len(groups))
    for column, group in enumerate(groups):
        curves = progress.by_evaluations(group)
        lines.curves(column, curves.budgets, curves.reached)
        ax = lines.axes[0, column]
        ticks(ax.xaxis, log=True)
        ax.set_ylim(-0.03, 1.03)
        share = "" if column else "share of targets reached"
        lines.label(column, "evaluations", share, f"{group.size} maps")
    final = progress.by_evaluations(scope).reached[:, -1]
    most = f"{percent(final.max())}, with {listed(best_of(algorithms, -final))}"
    title = f"The greatest share of targets reached within the budget is {most}"
    return Plate(
        ("Targets", scope.name),
        title if final.any() else "No run reaches any target",
        f"Each run has {len(TARGETS)} targets: excess errors of 0.5, 0.2, 0.1 and so on, down to "
        f"{number(TARGETS[0])}. {EXCESS} A failed run reaches none.",
        lines.finish(),
        group=scope.name,
    )
