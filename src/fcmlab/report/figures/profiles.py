"""A row for each algorithm: its accuracy against the baselines, and the state of its weights."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from fcmlab.analysis.measures import SKILLS
from fcmlab.analysis.scores import Group
from fcmlab.analysis.statistics import PRECISION
from fcmlab.analysis.tables import Analysis
from fcmlab.plotting.algorithm_styles import Looks
from fcmlab.plotting.figure_spec import Plate
from fcmlab.plotting.fonts import INK
from fcmlab.plotting.panels import name_rows, rows_canvas, ticks
from fcmlab.report.wording import number, percent, which

HOW_TO_READ = (
    "Marks are medians over problems, and bars their 95% bootstrap intervals where there are five "
    "problems or more. A cross at the edge stands for a median that failed runs made infinite."
)
AXES = {
    "train_skill": "training error ÷\nthe mean predictor's",
    "test_skill": "test error ÷\nthe mean predictor's",
    "persistence_skill": "test error ÷\nthat of persistence",
    "saturation": "share of weights\non a bound",
    "weight_spread": "spread of a weight\nover seeds",
}
RATIOS = ("train_skill", "test_skill", "persistence_skill", "test_to_train")


def plates(analysis: Analysis) -> Iterator[Plate]:
    for scope in analysis.scores.scopes:
        if figure := dots(analysis, scope, *RATIOS):
            yield Plate(
                ("Baselines", scope.name),
                _skill(analysis, scope),
                "Left of the line at 1, an algorithm beats the baseline; skill is 1 minus the "
                "ratio. The mean predictor always gives the training mean, and persistence the "
                f"last state. {HOW_TO_READ} Ratios under {number(PRECISION)} are drawn there.",
                figure,
                headline=True,
                group=scope.name,
            )
    for scope in analysis.scores.scopes:
        if figure := dots(analysis, scope, "saturation", "weight_spread"):
            shares = analysis.summary("saturation", scope.scope)["median"]
            most = f"{shares.idxmax()} leaves the most weights on a bound: {percent(shares.max())}"
            yield Plate(
                ("Weights", scope.name),
                most if shares.max() else "Typically no weight is on a bound",
                "Both are of the runs that finished. The spread is the standard deviation over "
                "seeds of a weight, averaged over the weights; it needs two seeds. Weights on a "
                f"bound are no sign of failure, since the best map may have many. {HOW_TO_READ}",
                figure,
                group=scope.name,
            )


def _skill(analysis: Analysis, scope: Group) -> str:
    beaten = []
    for name, baseline in (
        ("test_skill", "the mean predictor"),
        ("persistence_skill", "persistence"),
    ):
        skills = analysis.summary(name, scope.scope)["median"]
        if skills.notna().any():
            winners = which(analysis.scores.algorithms, skills > 0)
            beaten.append(f"{baseline} is beaten by {winners} (best skill {number(skills.max())})")
    if not beaten:
        return "The baselines make no test error, so no algorithm can beat them"
    return f"On the test data of the median problem, {', and '.join(beaten)}"


def dots(analysis: Analysis, scope: Group, *names: str) -> Figure | None:
    """A panel for each of these measures that the study has, in the order of training ranks."""
    scores = analysis.scores
    summaries = {
        name: table[["median", "low", "high"]].to_numpy(float)
        for name in names
        if (table := analysis.summary(name, scope.scope))["median"].notna().any()
    }
    ranking = analysis.ranking("train_error", scope.scope)
    if not summaries or not ranking:
        return None
    figure = rows_canvas(scores.algorithms, len(summaries))
    panels = figure.subplots(1, len(summaries), sharey=True, squeeze=False)[0]
    order, looks = ranking.order.index.tolist(), Looks(scores.algorithms)
    for ax, (name, summary) in zip(panels, summaries.items(), strict=True):
        if name in RATIOS:
            summary = np.maximum(1 - summary if name in SKILLS else summary, PRECISION)
            ax.axvline(1, color=INK, linewidth=0.8)
        for row, n in enumerate(order):
            ax.plot(summary[n, 1:], (row, row), **looks.shade(n))
            if np.isinf(summary[n, 0]):
                edge = ax.get_yaxis_transform()
                ax.plot(0.98, row, "x", transform=edge, **looks.shade(n))
            else:
                ax.plot(summary[n, 0], row, markersize=4.5, **looks.marked(n))
        ax.set_xlabel(AXES.get(name, scores.measure(name).label))
        ticks(ax.xaxis, log=name in RATIOS)
    name_rows(panels[0], scores.algorithms, order)
    return figure
