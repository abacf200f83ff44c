"""How near the learned maps come to the random maps that made the records."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fcmlab.kinds.figures.learned_maps import learned_maps
from fcmlab.kinds.figures.scores import Scores
from fcmlab.kinds.figures.trends import trend
from fcmlab.kinds.figures.true_edges import edge_curves
from fcmlab.kinds.map_task import feature_weights
from fcmlab.maps.edge_ranking import off_diagonal
from fcmlab.plotting.figure_spec import FigureSpec, Plot
from fcmlab.plotting.wording import number

CONDITIONS = ("map_size", "density", "noise")
TRUE, LEARNED = "true weight", "learned weight"


def figures(scores: Scores) -> Iterator[FigureSpec]:
    for scope in scores.scopes:
        yield _by_condition(scope)
        yield from _true_against_learned(scope)
    yield from edge_curves(scores)
    yield from learned_maps(scores, "model_error", beside="true_", called="true map")


def _by_condition(scope: Scores) -> FigureSpec:
    axes = [axis for axis in CONDITIONS if scope.labels(axis)[1:]] or [CONDITIONS[0]]
    empty = scope.points.assign(error=[_empty_map_error(scope, n) for n in scope.points.index])
    panels = []
    for axis in axes:
        baseline = empty.groupby(axis)["error"].median().rename_axis(scope.axis_label(axis))
        references = baseline.reset_index(name="model error").assign(reference="the empty map")
        panels.append(trend(scope, "model_error", axis, intervals=False, references=references))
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


def _true_against_learned(scope: Scores) -> Iterator[FigureSpec]:
    problem = scope.example(10)
    truth = off_diagonal(scope.maps(problem)["true_weights"].to_numpy())
    weights = [
        pd.DataFrame({"algorithm": name, TRUE: truth, LEARNED: off_diagonal(learned.weights)})
        for name in scope.algorithms
        if (learned := scope.fuzzy_map(problem, name)) is not None
    ]
    if not weights:
        return
    dots = pd.concat(weights, ignore_index=True).round(2).drop_duplicates()
    exact = pd.DataFrame({"reference": "exact", TRUE: [-1, 1], LEARNED: [-1, 1]})
    point = scope.point(problem)
    lowest = scope.select(**point).record("model_error")
    yield FigureSpec(
        ("True and learned weights", scope.name),
        f"On {scope.describe(point)}, the lowest model error is {lowest}",
        "A dot for each weight of each algorithm's typical run. Dots on the diagonal are recovered "
        "exactly; those above and below 0 are edges that the true map lacks.",
        [Plot(dots, TRUE, LEARNED, mark="points", references=exact)],
    )
