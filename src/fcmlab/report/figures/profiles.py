"""A row for each algorithm: its medians, its errors against the baselines, and its weights."""

from collections.abc import Iterator

import pandas as pd

from fcmlab.analysis.tables import Analysis
from fcmlab.kinds.figures.medians import PRECISION
from fcmlab.kinds.figures.scores import Scores
from fcmlab.kinds.figures.trends import NO_INTERVAL
from fcmlab.plotting.figure_spec import FigureSpec, Plot, level
from fcmlab.plotting.wording import listed, percent, which

HOW_TO_READ = f"Marks are medians over problems, and bars 95% bootstrap intervals. {NO_INTERVAL}"
WIDE_RANGE = 20  # of the highest value to the lowest, beyond which an axis is logarithmic


def figures(analysis: Analysis) -> Iterator[FigureSpec]:
    for scope in analysis.scores.scopes:
        if not scope.ranked or not (ranking := analysis.ranking(scope.ranked[0], scope.name)):
            continue
        order = ranking.order["algorithm"].tolist()
        for figure in _medians, _baselines, _weights:
            yield from figure(scope, order)


def _rows(scope: Scores, name: str, order: list[str]) -> pd.DataFrame:
    """The `median`, `low` and `high` of a measure, indexed by the algorithms in this order."""
    return scope.summary(name).set_index("algorithm").loc[order]


def _dots(scope: Scores, name: str, order: list[str]) -> Plot:
    measure, rows = scope.measures[name], _rows(scope, name, order)
    lowest, highest = rows["median"].min(), rows["median"].max()
    wide = measure.direction == "lower" and lowest >= 0 and highest > WIDE_RANGE * lowest
    chance = [] if measure.chance is None else [measure.chance]
    return Plot(
        rows.rename(columns={"median": measure.label}).reset_index(),
        measure.label,
        "algorithm",
        x_scale="log" if wide else "linear",
        mark="points",
        references=level("chance", measure.label, *chance),
        floor=measure.resolution,
    )


def _medians(scope: Scores, order: list[str]) -> Iterator[FigureSpec]:
    if names := [name for name in scope.ranked if not scope.measures[name].own_units]:
        yield FigureSpec(
            ("Medians", scope.name),
            f"The best median {scope.measures[names[0]].label} is {scope.record(names[0])}",
            HOW_TO_READ,
            [_dots(scope, name, order) for name in names],
            measures=tuple(names),
            scope=scope.name,
        )


def _baselines(scope: Scores, order: list[str]) -> Iterator[FigureSpec]:
    panels = []
    beaten: dict[str, str] = {}  # by baseline; on the test data where there are any
    for fact in scope.facts.values():
        if fact.skill in scope.measured:
            error, skill = scope.measures[fact.baseline_of].label, _rows(scope, fact.skill, order)
            x = f"{error} ÷ that of {fact.label}"
            ratios = (1 - skill).rename(columns={"median": x, "low": "high", "high": "low"})
            baseline = level("the baseline", x, 1.0)
            panels.append(
                Plot(
                    ratios.reset_index(),
                    x,
                    "algorithm",
                    "log",
                    references=baseline,
                    floor=PRECISION,
                )
            )
            if fact.baseline_of != "train_error" or not beaten:
                winners = which(order, skill["median"] > 0)
                beaten[fact.label] = f"{fact.label} is beaten in {error} by {winners}"
    if panels:
        yield FigureSpec(
            ("Baselines", scope.name),
            f"On the median problem, {'; '.join(beaten.values())}",
            "Left of the line at 1, an algorithm beats the baseline; skill is 1 minus the ratio. "
            + HOW_TO_READ,
            panels,
            headline=True,
            scope=scope.name,
        )


def _weights(scope: Scores, order: list[str]) -> Iterator[FigureSpec]:
    if "saturation" not in scope.measured:
        return
    bounded = _rows(scope, "saturation", order)["median"]
    most = listed(bounded.index[bounded == bounded.max()])
    title = f"The most weights on a bound ({percent(bounded.max())}) are left by {most}"
    names = [name for name in ("saturation", "weight_spread") if name in scope.measured]
    yield FigureSpec(
        ("Weights", scope.name),
        title if bounded.max() else "Typically no weight is on a bound",
        "Of the runs that finished. Weights on a bound are no sign of failure, since the best map "
        f"may have many. {HOW_TO_READ}",
        [_dots(scope, name, order) for name in names],
        measures=("saturation",),
        scope=scope.name,
    )
