"""How near the learned maps come to the random maps that made the records."""

import textwrap
from collections.abc import Iterator
from math import ceil

import numpy as np

from fcmlab.analysis.edges import scored_weights
from fcmlab.analysis.measures import SQUARED, axis_name, point_name
from fcmlab.analysis.scores import Group, Scores
from fcmlab.analysis.summaries import along
from fcmlab.analysis.tables import Analysis
from fcmlab.kinds.edge_scores import off_diagonal
from fcmlab.plotting.algorithm_styles import Looks
from fcmlab.plotting.figure_spec import Plate
from fcmlab.plotting.fonts import lettering
from fcmlab.plotting.panels import GREY, WIDTH, Lines, canvas, short_names
from fcmlab.report.figures import true_edges
from fcmlab.report.figures.learned_maps import example
from fcmlab.report.findings import record
from fcmlab.report.wording import number

CONDITIONS = ("map_size", "density", "noise")
PANELS_ACROSS = 5


def plates(analysis: Analysis) -> Iterator[Plate]:
    for scope in analysis.scores.scopes:
        yield _by_condition(analysis, scope, "model_error", "Model error")
        yield _by_condition(analysis, scope, "cpu_seconds", "Time")
        yield _true_against_learned(analysis.scores, scope)
    yield from true_edges.plates(analysis)


def _by_condition(analysis: Analysis, scope: Group, name: str, tab: str) -> Plate:
    scores, label = analysis.scores, analysis.scores.measure(name).label
    axes = [axis for axis in CONDITIONS if len(scores.labels[axis]) > 1] or [CONDITIONS[0]]
    lines = Lines(scores.algorithms, len(axes))
    for column, axis in enumerate(axes):
        labels, medians = along(scores, name, scope.members, scores.problems[axis])
        lines.trend(column, labels, np.maximum(medians, SQUARED))
    for column, axis in enumerate(axes):
        lines.label(column, axis_name(axis), "" if column else label, log=True)
    overall = analysis.summary(name, scope.scope)["median"].to_numpy(float)
    lowest = record(scores, name, overall)
    return Plate(
        (tab, scope.name),
        f"By {label}, the lowest median is {lowest}",
        "Each point is a median over all the problems with that label. Values under "
        f"{number(SQUARED)} are drawn there, and one that failed runs made infinite is not drawn.",
        lines.finish(),
        group=scope.name,
    )


def _true_against_learned(scores: Scores, scope: Group) -> Plate:
    problem, names = example(scores, scope.members, 10), short_names(scores.algorithms)
    truth, learned = scored_weights(scores, problem)
    looks = Looks(scores.algorithms)
    rows = ceil(len(names) / PANELS_ACROSS)
    columns = ceil(len(names) / rows)
    width = min(WIDTH, 2.0 + 1.5 * columns)
    figure = canvas(0.7 + rows * min(width / columns, 2.5), width)
    panels = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
    for n, (name, ax) in enumerate(zip(names, panels, strict=False)):
        ax.plot((-1, 1), (-1, 1), color=GREY, linewidth=0.6)
        if (seed := scores.typical_seed(problem, n)) is None:
            ax.text(0, 0.5, "failed", ha="center")
        else:
            both = [off_diagonal(truth), off_diagonal(learned[n, seed])]
            pairs = np.unique(np.round(both, 2), axis=1)
            ax.plot(*pairs, "o", ms=2.2, mew=0, rasterized=pairs.size > 1000, **looks.shade(n))
        ax.set_title(textwrap.fill(name, 20), **lettering(names, 7))
        ax.tick_params(labelbottom=n + columns >= len(names))
    for ax in panels[len(names) :]:
        ax.remove()
    panels[0].set(xticks=(-1, 0, 1), yticks=(-1, 0, 1))
    figure.supxlabel("true weight", fontsize=8)
    figure.supylabel("learned weight", fontsize=8)
    lowest = record(scores, "model_error", scores.medians("model_error")[problem])
    return Plate(
        ("True and learned", scope.name),
        f"On {point_name(scores.points[problem])}, the lowest model error is {lowest}",
        "A dot for each weight, from the run of median training error. Dots on the diagonal are "
        "recovered exactly; those above and below 0 are edges that the true map lacks.",
        figure,
    )
