"""Figures with a row for each algorithm: its medians, its errors over baselines, its weights.

A *scope* is a set of problems that statistics may pool; most studies have just one.
"""

from collections.abc import Iterator

import pandas as pd

from fcmlab.analysis.tables import Analysis
from fcmlab.kinds.figures.medians import PRECISION
from fcmlab.kinds.figures.scores import Scores
from fcmlab.kinds.figures.trends import NO_INTERVAL
from fcmlab.plotting.figure_spec import FigureSpec, Plot, reference_lines
from fcmlab.plotting.wording import describe_subset, join_words, percent

HOW_TO_READ = f"Marks are medians over problems, and bars 95% bootstrap intervals. {NO_INTERVAL}"
WIDE_RANGE = 20  # of the highest value to the lowest, beyond which an axis is logarithmic


def figures(analysis: Analysis) -> Iterator[FigureSpec]:
    """For each scope, those of the figures of medians, baselines and weights that it has data for.

    The algorithms are in the order of their rank by the main measure.
    """
    for scope in analysis.scores.scopes:
        if not scope.ranked_measures:
            continue
        ranking = analysis.ranking(scope.ranked_measures[0], scope.name)
        if ranking is None:
            continue
        order = ranking.order["algorithm"].tolist()
        for make in _medians_figure, _baselines_figure, _weights_figure:
            if figure := make(scope, order):
                yield figure


def _summary_in_order(scope: Scores, name: str, order: list[str]) -> pd.DataFrame:
    """The `median` of the measure `name` and its interval, `low` to `high`, by algorithm.

    The rows follow `order`, which lists the algorithms' names.
    """
    return scope.summary(name).set_index("algorithm").loc[order]


def _median_plot(scope: Scores, name: str, order: list[str]) -> Plot:
    """A plot of the median and interval of the measure `name`, a row per algorithm in `order`."""
    measure, rows = scope.measures[name], _summary_in_order(scope, name, order)
    lowest, highest = rows["median"].min(), rows["median"].max()
    wide = measure.direction == "lower" and lowest >= 0 and highest > WIDE_RANGE * lowest
    chance = [] if measure.chance is None else [measure.chance]
    return Plot(
        rows.rename(columns={"median": measure.label}).reset_index(),
        measure.label,
        "algorithm",
        x_scale="log" if wide else "linear",
        mark="points",
        references=reference_lines("chance", measure.label, *chance),
        floor=measure.resolution,
    )


def _medians_figure(scope: Scores, order: list[str]) -> FigureSpec | None:
    """A panel for each ranked measure that can be pooled over data sets; None if none can."""
    names = [name for name in scope.ranked_measures if not scope.measures[name].own_units]
    if not names:
        return None
    return FigureSpec(
        ("Medians", scope.name),
        f"The best median {scope.measures[names[0]].label} is {scope.record(names[0])}",
        HOW_TO_READ,
        [_median_plot(scope, name, order) for name in names],
        measures=tuple(names),
        scope=scope.name,
    )


def _baselines_figure(scope: Scores, order: list[str]) -> FigureSpec | None:
    """A panel for each baseline, of the algorithms' errors divided by the baseline's error.

    The ratios are read from the skill measures (1 - ratio), so this is None if the scope has none.
    """
    panels = []
    beaten: dict[str, str] = {}  # by baseline; on the test data where there are any
    for fact in scope.facts.values():
        if fact.skill not in scope.usable_measures:
            continue
        error = scope.measures[fact.baseline_of].label
        skill = _summary_in_order(scope, fact.skill, order)
        x = f"{error} ÷ that of {fact.label}"
        ratios = (1 - skill).rename(columns={"median": x, "low": "high", "high": "low"})
        line = reference_lines("the baseline", x, 1.0)
        plot = Plot(ratios.reset_index(), x, "algorithm", "log", references=line, floor=PRECISION)
        panels.append(plot)
        if fact.baseline_of != "train_error" or not beaten:
            winners = describe_subset(order, skill["median"] > 0)
            beaten[fact.label] = f"{fact.label} is beaten in {error} by {winners}"
    if not panels:
        return None
    return FigureSpec(
        ("Baselines", scope.name),
        f"On the median problem, {'; '.join(beaten.values())}",
        "Left of the line at 1, an algorithm beats the baseline; skill is 1 minus the ratio. "
        + HOW_TO_READ,
        panels,
        headline=True,
        scope=scope.name,
    )


def _weights_figure(scope: Scores, order: list[str]) -> FigureSpec | None:
    """A figure of the fraction of weights on a bound, and of the weights' spread over seeds.

    None if the scope lacks that fraction, which is the measure `saturation`.
    """
    if "saturation" not in scope.usable_measures:
        return None
    bounded = _summary_in_order(scope, "saturation", order)["median"]
    most = join_words(bounded.index[bounded == bounded.max()])
    title = f"The most weights on a bound ({percent(bounded.max())}) are left by {most}"
    names = [name for name in ("saturation", "weight_spread") if name in scope.usable_measures]
    return FigureSpec(
        ("Weights", scope.name),
        title if bounded.max() else "Typically no weight is on a bound",
        "Of the runs that finished. Weights on a bound are no sign of failure, since the best map "
        f"may have many. {HOW_TO_READ}",
        [_median_plot(scope, name, order) for name in names],
        measures=("saturation",),
        scope=scope.name,
    )
