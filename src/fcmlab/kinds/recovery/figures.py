"""The figures of a recovery study: how near the learned maps come to the true ones."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fcmlab.kinds.figures.learned_maps import learned_map_figures
from fcmlab.kinds.figures.scores import Scores
from fcmlab.kinds.figures.trends import trend_plot
from fcmlab.kinds.figures.true_edges import edge_curve_figures
from fcmlab.kinds.map_task import feature_weights
from fcmlab.maps.edge_ranking import off_diagonal
from fcmlab.plotting.figure_spec import FigureSpec, Plot
from fcmlab.plotting.wording import number

CONDITIONS = ("map_size", "density", "noise")
TRUE, LEARNED = "true weight", "learned weight"


def figures(scores: Scores) -> Iterator[FigureSpec]:
    """Yield the model error and a scatter of weights for each of `scores.scopes`.

    The ROC and precision-recall curves follow, and then some of the learned maps.
    """
    for scope in scores.scopes:
        yield _model_error_figure(scope)
        if figure := _weight_scatter_figure(scope):
            yield figure
    yield from edge_curve_figures(scores)
    yield from learned_map_figures(
        scores, "model_error", known_prefix="true_", known_title="true map"
    )


def _model_error_figure(scope: Scores) -> FigureSpec:
    """Plot the model error along each of the `CONDITIONS` that varies, beside an all-zero map's."""
    axes = scope.varying_axes(CONDITIONS) or [CONDITIONS[0]]
    empty = scope.points.assign(error=[_empty_map_error(scope, n) for n in scope.points.index])
    panels = []
    for axis in axes:
        baseline = empty.groupby(axis)["error"].median().rename_axis(scope.axis_label(axis))
        references = baseline.reset_index(name="model error").assign(reference="the empty map")
        panels.append(
            trend_plot(scope, "model_error", axis, intervals=False, references=references)
        )
    title = f"The lowest median model error is {scope.record('model_error')}"
    is_useless = bool(scope.summary("model_error")["median"].min() >= empty["error"].median())
    if is_useless:
        title += f", which is no better than the empty map ({number(empty['error'].median())})"
    return FigureSpec(
        ("Model error", scope.name),
        title,
        "Each point is a median over all the problems with that label. One that failed runs made "
        "infinite is not drawn. The empty map has every weight at 0.",
        panels,
        measures=("model_error", "weight_error"),
        headline=is_useless,
        scope=scope.name,
    )


def _empty_map_error(scores: Scores, problem: int) -> float:
    """The model error of weights that are all 0. A true map has no self-loops to leave out."""
    arrays = scores.maps(problem)
    truth = {str(name): arrays[name].to_numpy() for name in arrays if str(name).startswith("true_")}
    return float(np.mean(feature_weights(truth, "true_") ** 2))


def _weight_scatter_figure(scope: Scores) -> FigureSpec | None:
    """Plot learned against true weights for the problem whose size is nearest to 10 concepts.

    Returns None if no run on that problem finished.
    """
    problem = scope.problem_of_size(10)
    truth = off_diagonal(scope.maps(problem)["true_weights"].to_numpy())
    weights = [
        pd.DataFrame({"algorithm": name, TRUE: truth, LEARNED: off_diagonal(learned.weights)})
        for name, learned in scope.typical_maps(problem).items()
    ]
    if not weights:
        return None
    dots = pd.concat(weights, ignore_index=True).round(2).drop_duplicates()
    exact = pd.DataFrame({"reference": "exact", TRUE: [-1, 1], LEARNED: [-1, 1]})
    point = scope.point(problem)
    lowest = scope.select(**point).record("model_error")
    return FigureSpec(
        ("True and learned weights", scope.name),
        f"On {scope.describe(point)}, the lowest model error is {lowest}",
        "A dot for each weight of each algorithm's typical run. Dots on the diagonal are recovered "
        "exactly; those above and below 0 are edges that the true map lacks.",
        [Plot(dots, TRUE, LEARNED, mark="points", references=exact)],
    )
