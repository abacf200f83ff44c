"""Some of the learned maps, each beside its graph or beside a known map."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from fcmlab.kinds.figures.scores import Scores
from fcmlab.maps.drawing import draw_graph, draw_heat_map
from fcmlab.maps.fuzzy_map import FuzzyMap
from fcmlab.plotting.figure_spec import Drawing, FigureSpec
from fcmlab.plotting.wording import listed, number

MOST_SHOWN = 6
LEGIBLE_SIZE = 6
MOST_LISTED = 150  # edges, in the numbers behind a map


def learned_maps(
    scores: Scores, by: str = "train_error", beside: str = "", called: str = ""
) -> Iterator[FigureSpec]:
    """A map for each data set, or for each scope where there are no data sets.

    It is that of the best algorithm `by` a measure. Where the results hold the weights that
    `beside` names, which are `called` so, the two maps stand side by side.
    """
    parts = {scope.name: scope for scope in scores.scopes}
    if "dataset" in scores.axes:
        parts = {point["dataset"]: part for point, part in scores.split(["dataset"])}
    omitted = ""
    if others := list(parts)[MOST_SHOWN:]:
        omitted = f" Not drawn: {listed(others, 8)}. results.nc holds the map of every run."
    for tab, part in list(parts.items())[:MOST_SHOWN]:
        problem = part.example(LEGIBLE_SIZE)
        name = by if part.runs[by].sel(problem=problem).notnull().all() else "train_error"
        algorithm = part.leader(problem, name) or part.algorithms[0]
        arrays, seed = part.maps(problem), part.typical_seed(problem, algorithm)
        refit = name != "train_error" and "refit_weights" in arrays
        if (learned := part.fuzzy_map(problem, algorithm, refit)) is None:
            omitted += f" The runs on {tab} failed."
            continue
        title = "learned from all the data" if refit else "learned map"
        panels = [Drawing(partial(draw_graph, learned), title), heat_map(learned, "its weights")]
        if beside in arrays and arrays[beside].notnull().all():
            known = FuzzyMap(arrays[beside].to_numpy(), learned.concepts)
            panels = [heat_map(known, called), heat_map(learned, title)]
        measure, point = scores.measures[name], scores.describe(part.point(problem))
        value = float(part.runs[name].sel(problem=problem, algorithm=algorithm, seed=seed))
        chance = "" if measure.chance is None else f" (chance gives {number(measure.chance)})"
        yield FigureSpec(
            (tab,),
            f"A map that {algorithm} learned on {point}: {measure.label} {number(value)}{chance}",
            f"No algorithm has a better median {measure.label} here; being picked by its score "
            f"flatters it. This is its typical run, with seed {seed}.{omitted}",
            panels,
            section="maps",
        )


def heat_map(fuzzy_map: FuzzyMap, title: str) -> Drawing:
    """A map's weights as colours, with its strongest edges as the numbers behind them."""
    weights = pd.DataFrame(fuzzy_map.weights, fuzzy_map.concepts, fuzzy_map.concepts)
    edges = weights.rename_axis("source").melt(None, None, "target", "weight", ignore_index=False)
    edges = edges[edges["weight"] != 0].sort_values(
        "weight", key=np.abs, ascending=False, kind="stable"
    )
    return Drawing(
        partial(draw_heat_map, fuzzy_map), title, edges.head(MOST_LISTED).reset_index(), 3.0
    )
