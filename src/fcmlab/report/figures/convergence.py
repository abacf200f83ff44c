"""The training error as evaluations and time are spent."""

from collections.abc import Iterator

import xarray as xr

from fcmlab.analysis import progress
from fcmlab.analysis.progress import TARGETS
from fcmlab.analysis.tables import Analysis
from fcmlab.kinds.figures.scores import Scores
from fcmlab.plotting.figure_spec import FigureSpec, Plot
from fcmlab.plotting.wording import listed, number, percent, with_verb

CLOSE = 0.01
EXCESS, REACHED = "excess error", "fraction of targets reached"


def figures(analysis: Analysis) -> Iterator[FigureSpec]:
    if "trace" not in analysis.scores.runs:
        return
    for scope in analysis.scores.scopes:
        for group in scope.by_size or [scope]:
            yield _convergence(group)
        yield _targets(scope)


def excess_definition(scores: Scores) -> str:
    baseline = scores.facts[progress.untrained(scores)].label
    return (
        "the distance from the best known training error, as a fraction of the error of "
        f"{baseline}."
    )


def _definition(scores: Scores) -> str:
    return f"Excess error is {excess_definition(scores)}"


def _convergence(group: Scores) -> FigureSpec:
    panels = [_curves(progress.excess(group).rename(checkpoint="evaluations"), "evaluations")]
    if "cpu_seconds" in group.measured:
        errors = progress.excess_by_seconds(group).rename(seconds="CPU seconds")
        panels.append(_curves(errors, "CPU seconds"))
    maps = "" if group.size == "all" else f"{group.size} maps"
    goal = f"an excess error of {percent(CLOSE)}{maps and ' on '}{maps}"
    title = f"No algorithm's median run gets down to {goal}"
    if firsts := "; ".join(_first_to_get_close(panels)):
        title = f"To reach {goal}, {firsts}"
    return FigureSpec(
        ("Convergence", group.name, maps),
        title,
        f"{_definition(group)} Lines are medians over all runs; with five algorithms or fewer, "
        "bands are their quartiles. A run counts as infinite until it has scored a map, and "
        "throughout if it failed.",
        panels,
        measures=("evaluations_to_target", "seconds_to_target"),
        headline=True,
        scope=group.name,
    )


def _curves(errors: xr.DataArray, x: str) -> Plot:
    table = progress.quartiles(errors).to_dataframe(["algorithm", x]).reset_index()
    table = table.rename(columns={"median": EXCESS})[["algorithm", x, EXCESS, "low", "high"]]
    return Plot(table, x, EXCESS, "log", "log", mark="curves", floor=TARGETS[0] / 10)


def _first_to_get_close(plots: list[Plot]) -> Iterator[str]:
    """Such as "de needs the fewest evaluations (300)". It is read from the drawn curves."""
    efforts: dict[str, list[str]] = {}
    for plot in plots:
        close = plot.data[plot.data[EXCESS] <= CLOSE]
        if len(first := close[close[plot.x] == close[plot.x].min()]):
            effort = f"{plot.x} ({number(first[plot.x].iloc[0])})"
            efforts.setdefault(with_verb(list(first["algorithm"]), "need"), []).append(effort)
    return (f"{subjects} the fewest {listed(own)}" for subjects, own in efforts.items())


def _targets(scope: Scores) -> FigureSpec:
    panels = []
    for group in scope.by_size or [scope]:
        reached = progress.targets_reached(progress.excess(group)).rename(checkpoint="evaluations")
        table = reached.to_series().reset_index(name=REACHED)
        title = f"{group.size} maps" if scope.by_size else ""
        panels.append(Plot(table, "evaluations", REACHED, "log", mark="curves", title=title))
    final = progress.targets_reached(progress.excess(scope)).isel(checkpoint=-1).to_series()
    best = listed(final.index[final == final.max()])
    title = f"Within the budget, the most targets ({percent(final.max())}) are reached by {best}"
    return FigureSpec(
        ("Targets", scope.name),
        title if final.any() else "No run reaches any target",
        f"Each run has {len(TARGETS)} targets: excess errors of 0.5, 0.2, 0.1 and so on, down to "
        f"{number(TARGETS[0])}. {_definition(scope)} A failed run reaches none.",
        panels,
        scope=scope.name,
    )
