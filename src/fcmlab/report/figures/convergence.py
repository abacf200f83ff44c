"""Figures of how the training error falls as evaluations and CPU time are spent.

A *scope* is a set of problems that statistics may pool; most studies have just one. A *target* is
one of the fixed excess errors in `TARGETS`.
"""

from collections.abc import Iterator

import xarray as xr

from fcmlab.analysis import progress
from fcmlab.analysis.progress import TARGETS
from fcmlab.analysis.tables import Analysis
from fcmlab.kinds.figures.scores import Scores
from fcmlab.plotting.figure_spec import FigureSpec, Plot
from fcmlab.plotting.wording import join_words, number, percent, with_verb

CLOSE = 0.01  # the excess error at which the titles say who got there first
EXCESS, REACHED = "excess error", "fraction of targets reached"


def figures(analysis: Analysis) -> Iterator[FigureSpec]:
    """For each scope, a convergence figure for each size of map, then one of targets reached.

    Yields nothing if the runs have no trace of their training error.
    """
    if "trace" not in analysis.scores.runs:
        return
    for scope in analysis.scores.scopes:
        for group in scope.size_groups or [scope]:
            yield _convergence_figure(group)
        yield _targets_figure(scope)


def excess_definition(scores: Scores) -> str:
    """What excess error is in this study, as the end of a sentence."""
    baseline = scores.facts[progress.baseline_name(scores)].label
    return (
        "the distance from the best known training error, as a fraction of the error of "
        f"{baseline}."
    )


def _excess_sentence(scores: Scores) -> str:
    """The sentence that defines excess error in a caption."""
    return f"Excess error is {excess_definition(scores)}"


def _convergence_figure(group: Scores) -> FigureSpec:
    """The excess error against evaluations, and against CPU time if times can be compared."""
    panels = [
        _quartile_plot(progress.excess_error(group).rename(checkpoint="evaluations"), "evaluations")
    ]
    if "cpu_seconds" in group.usable_measures:
        errors = progress.excess_by_seconds(group).rename(seconds="CPU seconds")
        panels.append(_quartile_plot(errors, "CPU seconds"))
    maps = "" if group.size == "all" else f"{group.size} maps"
    goal = f"an excess error of {percent(CLOSE)}"
    if maps:
        goal += f" on {maps}"
    title = f"No algorithm's median run gets down to {goal}"
    if firsts := "; ".join(_first_to_get_close(panels)):
        title = f"To reach {goal}, {firsts}"
    return FigureSpec(
        ("Convergence", group.name, maps),
        title,
        f"{_excess_sentence(group)} Lines are medians over all runs; with five algorithms or "
        "fewer, bands are their quartiles. A run counts as infinite until it has scored a map, and "
        "throughout if it failed.",
        panels,
        measures=("evaluations_to_target", "seconds_to_target"),
        headline=True,
        scope=group.name,
    )


def _quartile_plot(errors: xr.DataArray, x: str) -> Plot:
    """Curves of each algorithm's median and quartiles of excess error, over the dimension `x`."""
    table = progress.quartiles(errors).to_dataframe(["algorithm", x]).reset_index()
    table = table.rename(columns={"median": EXCESS})[["algorithm", x, EXCESS, "low", "high"]]
    return Plot(table, x, EXCESS, "log", "log", mark="curves", floor=TARGETS[0] / 10)


def _first_to_get_close(plots: list[Plot]) -> Iterator[str]:
    """Phrases that name the algorithms whose median excess error first gets down to `CLOSE`.

    Such as "de needs the fewest evaluations (300)". Plots with the same winners share a phrase, and
    a plot in which no algorithm gets there is left out.
    """
    efforts: dict[str, list[str]] = {}
    for plot in plots:
        close = plot.data[plot.data[EXCESS] <= CLOSE]
        first = close[close[plot.x] == close[plot.x].min()]
        if len(first):
            effort = f"{plot.x} ({number(first[plot.x].iloc[0])})"
            efforts.setdefault(with_verb(list(first["algorithm"]), "need"), []).append(effort)
    return (f"{subjects} the fewest {join_words(own)}" for subjects, own in efforts.items())


def _targets_figure(scope: Scores) -> FigureSpec:
    """The fraction of targets reached against evaluations, with a panel for each size of map."""
    errors = progress.excess_error(scope)
    panels = []
    for group in scope.size_groups or [scope]:
        own = errors.sel(problem=group.labels("problem"))
        reached = progress.targets_reached(own).rename(checkpoint="evaluations")
        table = reached.to_series().reset_index(name=REACHED)
        title = f"{group.size} maps" if scope.size_groups else ""
        panels.append(Plot(table, "evaluations", REACHED, "log", mark="curves", title=title))
    final = progress.targets_reached(errors).isel(checkpoint=-1).to_series()
    best = join_words(final.index[final == final.max()])
    title = f"Within the budget, the most targets ({percent(final.max())}) are reached by {best}"
    return FigureSpec(
        ("Targets", scope.name),
        title if final.any() else "No run reaches any target",
        f"Each run has {len(TARGETS)} targets: excess errors of 0.5, 0.2, 0.1 and so on, down to "
        f"{number(TARGETS[0])}. {_excess_sentence(scope)} A failed run reaches none.",
        panels,
        scope=scope.name,
    )
