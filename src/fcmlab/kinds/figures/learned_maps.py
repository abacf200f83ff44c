"""Some of the learned maps, each beside its graph or beside a known map."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from fcmlab.dtypes import Floats
from fcmlab.kinds.figures.scores import Scores
from fcmlab.maps.drawing import draw_graph, draw_heat_map
from fcmlab.maps.drawing.heat_map import draw_matrix
from fcmlab.maps.fuzzy_map import FuzzyMap
from fcmlab.plotting.figure_spec import Drawing, FigureSpec
from fcmlab.plotting.wording import listed, number

MOST_SHOWN = 6
LEGIBLE_SIZE = 6  # of the map that is shown, if there is a choice
MOST_LISTED = 150  # edges, in the numbers behind a map
LONGEST_NAME = 8  # beyond it, a heat map numbers its concepts, or their names would crowd it out
MOST_NAMED = 20  # concepts, in the caption that says what those numbers stand for


def learned_maps(
    scores: Scores, by: str = "train_error", beside: str = "", called: str = ""
) -> Iterator[FigureSpec]:
    """A map for each data set, or for each scope where there are no data sets.

    It is that of the best algorithm `by` a measure. Where the results hold a map under the
    prefix `beside`, which is `called` so, the two stand side by side.
    """
    parts = {scope.name: scope for scope in scores.scopes}
    if "dataset" in scores.axes:
        parts = {point["dataset"]: part for point, part in scores.split(["dataset"])}
    found = {tab: _figure(parts[tab], by, beside, called) for tab in list(parts)[:MOST_SHOWN]}
    shown = {tab: figure for tab, figure in found.items() if figure}
    remark = " results.nc holds the map of every run."
    if omitted := [tab for tab in parts if tab not in shown]:
        remark = f" No map is drawn for {listed(omitted, 8)}.{remark}"
    for tab, figure in shown.items():
        yield replace(figure, tabs=(tab,), caption=figure.caption + remark)


def _figure(scores: Scores, by: str, beside: str, called: str) -> FigureSpec | None:
    """The figure of one of these problems, unless its runs failed."""
    problem = scores.example(LEGIBLE_SIZE)
    name = by if scores.runs[by].sel(problem=problem).notnull().all() else "train_error"
    algorithm, arrays = scores.leader(problem, name), scores.maps(problem)
    refit = name != "train_error" and "refit_weights" in arrays
    if algorithm is None or (learned := scores.fuzzy_map(problem, algorithm, refit)) is None:
        return None

    measure, seed = scores.measures[name], scores.typical_seed(problem, algorithm)
    value = float(scores.runs[name].sel(problem=problem, algorithm=algorithm, seed=seed))
    chance = "" if measure.chance is None else f", where chance gives {number(measure.chance)}"
    caption = (
        f"No algorithm has a better median {measure.label} here; being picked by its score "
        f"flatters it. This is its typical run, with seed {seed}."
    )
    title = "learned from all the data" if refit else "learned map"
    panels = [Drawing(partial(draw_graph, learned), title), _heat_map(learned, "its weights")]
    if beside and (known := known_map(arrays, beside, learned)) is not None:
        panels = [_heat_map(known, called), _heat_map(learned, title)]
    elif beside:
        caption += f" The results do not hold the {called}."
    run = arrays.sel(algorithm=algorithm, seed=seed)
    probabilities = run.get("refit_probabilities" if refit else "probabilities")
    if probabilities is not None and probabilities.notnull().any():
        panels.append(_probability_map(probabilities.to_numpy(), learned))
    if _has_long_names(learned):
        names = (f"{n} {concept}" for n, concept in enumerate(learned.concepts[:MOST_NAMED], 1))
        more = "; and so on" if learned.concepts[MOST_NAMED:] else ""
        caption += f" The concepts are: {'; '.join(names)}{more}."
    return FigureSpec(
        (),
        f"On {scores.describe(scores.point(problem))}, this map from {algorithm} scores "
        f"{number(value)} in {measure.label}{chance}",
        caption,
        panels,
        section="maps",
    )


def known_map(arrays: xr.Dataset, prefix: str, like: FuzzyMap) -> FuzzyMap | None:
    """The map in `true_weights`, `true_bias` and so on, for the prefix `true_`, if there is one.

    It has the concepts and the rule of the map that it is `like`.
    """

    def stored(name: str) -> Floats | None:
        known = prefix + name in arrays and arrays[prefix + name].notnull().any()
        return arrays[prefix + name].to_numpy() if known else None

    weights, lagged = stored("weights"), stored("lagged_weights")
    if weights is None:
        return None
    if lagged is not None:
        weights = lagged[: like.order]  # without the padding of higher orders
    return FuzzyMap(weights, like.concepts, like.inference, bias=stored("bias"))


def _probability_map(probabilities: Floats, fuzzy_map: FuzzyMap) -> Drawing:
    def draw(ax: Axes) -> None:
        labels = _labels(fuzzy_map)
        image = draw_matrix(ax, probabilities, labels, labels, (0, 1))
        ax.figure.colorbar(image, ax=ax, shrink=0.6, pad=0.03, label="probability")
        ax.set(xlabel="target", ylabel="source")

    edges = _largest(probabilities[None], fuzzy_map, "probability")
    return Drawing(draw, "probability of each edge", edges, height=3.0)


def _labels(fuzzy_map: FuzzyMap) -> list[str]:
    """What a heat map calls the concepts."""
    numbered = _has_long_names(fuzzy_map)
    return [str(n) if numbered else name for n, name in enumerate(fuzzy_map.concepts, 1)]


def _has_long_names(fuzzy_map: FuzzyMap) -> bool:
    return max(map(len, fuzzy_map.concepts)) > LONGEST_NAME


def _heat_map(fuzzy_map: FuzzyMap, title: str) -> Drawing:
    """A map's weights as colours, with its strongest edges as the numbers behind them."""
    labelled = FuzzyMap(fuzzy_map.lagged_weights, _labels(fuzzy_map), bias=fuzzy_map.bias)
    edges = _largest(fuzzy_map.lagged_weights, fuzzy_map, "weight")
    return Drawing(partial(draw_heat_map, labelled), title, edges, height=3.0)


def _largest(values: Floats, fuzzy_map: FuzzyMap, name: str) -> pd.DataFrame:
    """The edges with the largest of these values over (lag, source, target)."""
    concepts, (lag, source, target) = np.array(fuzzy_map.concepts), np.nonzero(values)
    edges = pd.DataFrame({"source": concepts[source], "target": concepts[target]})
    if len(values) > 1:
        edges["lag"] = lag + 1
    edges[name] = values[lag, source, target]
    return edges.loc[edges[name].abs().nlargest(MOST_LISTED).index]
