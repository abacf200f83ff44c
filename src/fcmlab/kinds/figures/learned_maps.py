"""Figures of some learned maps: the weights, beside the graph or beside a known map."""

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
from fcmlab.plotting.wording import join_words, number

MOST_SHOWN = 6  # maps in a report
LEGIBLE_SIZE = 6  # concepts; of several sizes of map, the one nearest to this is shown
MOST_LISTED = 150  # edges, in the table under a figure
LONGEST_NAME = 8  # beyond it, a heat map numbers its concepts, or their names would crowd it out
MOST_NAMED = 20  # concepts, in the caption that says what those numbers stand for
FAINT = 0.5  # if every probability is lower, the colours get a shorter scale than 0 to 1
TOP_QUANTILE = 0.998  # where that scale ends, so that a few large values do not wash out the rest


def learned_map_figures(
    scores: Scores, best_by: str = "train_error", known_prefix: str = "", known_title: str = ""
) -> Iterator[FigureSpec]:
    """A figure of one learned map for each data set, or each scope if there are no data sets.

    Only the first `MOST_SHOWN` get one, and only if they have a map. The map is from the best
    algorithm by the measure `best_by`. If the results hold a map under `known_prefix`, such as
    "true_", it is drawn alongside, with the title `known_title`.
    """
    parts = {scope.name: scope for scope in scores.scopes}
    if "dataset" in scores.axes:
        parts = {point["dataset"]: part for point, part in scores.split(["dataset"])}
    shown = {}
    for tab in list(parts)[:MOST_SHOWN]:
        if figure := _map_figure(parts[tab], best_by, known_prefix, known_title):
            shown[tab] = figure
    remark = " results.nc holds the map of every run."
    if omitted := [tab for tab in parts if tab not in shown]:
        remark = f" No map is drawn for {join_words(omitted, 8)}.{remark}"
    for tab, figure in shown.items():
        yield replace(figure, tabs=(tab,), caption=figure.caption + remark)


def _map_figure(
    scores: Scores, best_by: str, known_prefix: str, known_title: str
) -> FigureSpec | None:
    """The figure of the best algorithm's map on the problem nearest in size to `LEGIBLE_SIZE`.

    `train_error` picks the algorithm if the problem lacks the measure `best_by`. The result is None
    if there is no map to show.
    """
    problem = scores.problem_of_size(LEGIBLE_SIZE)
    name = best_by if scores.runs[best_by].sel(problem=problem).notnull().all() else "train_error"
    algorithm = scores.best_algorithm(problem, name)
    arrays = scores.maps(problem)
    refit = name != "train_error" and "refit_weights" in arrays
    learned = None if algorithm is None else scores.fuzzy_map(problem, algorithm, refit)
    if algorithm is None or learned is None:
        return None

    measure = scores.measures[name]
    seed = scores.typical_seed(problem, algorithm)
    value = float(scores.runs[name].sel(problem=problem, algorithm=algorithm, seed=seed))
    chance = "" if measure.chance is None else f", where chance gives {number(measure.chance)}"
    caption = (
        f"No algorithm has a better median {measure.label} here; being picked by its score "
        f"flatters it. This is its typical run, with seed {seed}."
    )
    title = "learned from all the data" if refit else "learned map"
    known = known_map(arrays, known_prefix, learned) if known_prefix else None
    if known is not None:
        panels = [_weights_panel(known, known_title), _weights_panel(learned, title)]
    else:
        graph = Drawing(partial(draw_graph, learned), title)
        panels = [graph, _weights_panel(learned, "its weights")]
        if known_prefix:
            caption += f" The results do not hold the {known_title}."
    run = arrays.sel(algorithm=algorithm, seed=seed)
    probabilities = run.get("refit_probabilities" if refit else "probabilities")
    if probabilities is not None and probabilities.notnull().any():
        panels.append(_probabilities_panel(probabilities.to_numpy(), learned))
        caption += _probabilities_note(probabilities)
    if _has_long_names(learned):
        names = (f"{n} {concept}" for n, concept in enumerate(learned.concepts[:MOST_NAMED], 1))
        more = "; and so on" if len(learned.concepts) > MOST_NAMED else ""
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
    """The map that `arrays` hold as `prefix` + "weights", "bias" and so on; None if there is none.

    It takes its concepts and its inference from the map `like`, and has at most as many lags.
    """

    def stored(name: str) -> Floats | None:
        """The array of that name under the prefix; None if it is absent or all NaN."""
        known = prefix + name in arrays and arrays[prefix + name].notnull().any()
        return arrays[prefix + name].to_numpy() if known else None

    weights, lagged = stored("weights"), stored("lagged_weights")
    if weights is None:
        return None
    if lagged is not None:
        weights = lagged[: like.order]  # without the padding of higher orders
    return FuzzyMap(weights, like.concepts, like.inference, bias=stored("bias"))


def _probabilities_panel(probabilities: Floats, fuzzy_map: FuzzyMap) -> Drawing:
    """A heat map of the probabilities, as [source, target], with a table of the likeliest edges."""
    top = _top_of_colour_scale(probabilities)
    label = "probability" if top == 1 else f"probability (scale ends at {number(top, '.2g')})"
    arrow = "max" if np.nanmax(probabilities) > top else "neither"

    def draw(ax: Axes) -> None:
        """Draw the heat map and its colour bar on `ax`."""
        labels = _concept_labels(fuzzy_map)
        image = draw_matrix(ax, probabilities, labels, labels, (0, top))
        ax.figure.colorbar(image, ax=ax, shrink=0.6, pad=0.03, label=label, extend=arrow)
        ax.set(xlabel="target", ylabel="source")

    edges = _largest_edges(probabilities[None], fuzzy_map, "probability")
    return Drawing(draw, "probability of each edge", edges, height=3.0)


def _top_of_colour_scale(probabilities: Floats) -> float:
    """The probability with the darkest colour: 1, or a high quantile if all are below `FAINT`."""
    if not 0 < np.nanmax(probabilities) < FAINT:
        return 1.0
    top = np.nanquantile(probabilities, TOP_QUANTILE, method="higher")
    return float(top if top > 0 else np.nanmax(probabilities))


def _probabilities_note(probabilities: xr.DataArray) -> str:
    """Sentences for the caption, if each target's probabilities sum to 1 or all are small.

    Otherwise the result is empty.
    """
    note = ""
    if np.allclose(probabilities.sum("source"), 1):
        note += (
            " This learner's probabilities sum to 1 for each target, so they rank its sources, and "
            "are not the chance that an edge exists."
        )
    top = _top_of_colour_scale(probabilities.to_numpy())
    if top < 1:
        largest = number(float(probabilities.max()), ".2g")
        note += (
            f" The probabilities are all small, the largest being {largest}, "
            f"so their colour scale ends at {number(top, '.2g')}, not at 1."
        )
    return note


def _concept_labels(fuzzy_map: FuzzyMap) -> list[str]:
    """The concepts' names for a heat map, or their numbers from 1 if any name is too long."""
    numbered = _has_long_names(fuzzy_map)
    return [str(n) if numbered else name for n, name in enumerate(fuzzy_map.concepts, 1)]


def _has_long_names(fuzzy_map: FuzzyMap) -> bool:
    """Whether any concept's name has more than `LONGEST_NAME` characters."""
    return max(map(len, fuzzy_map.concepts)) > LONGEST_NAME


def _weights_panel(fuzzy_map: FuzzyMap, title: str) -> Drawing:
    """A heat map of a map's weights, with a table of its strongest edges."""
    labelled = FuzzyMap(fuzzy_map.lagged_weights, _concept_labels(fuzzy_map), bias=fuzzy_map.bias)
    edges = _largest_edges(fuzzy_map.lagged_weights, fuzzy_map, "weight")
    return Drawing(partial(draw_heat_map, labelled), title, edges, height=3.0)


def _largest_edges(values: Floats, fuzzy_map: FuzzyMap, name: str) -> pd.DataFrame:
    """A table of up to `MOST_LISTED` edges, by falling absolute value, without the zeros.

    `values` has the shape (lag, source, target). The columns are `source`, `target`, `lag` if there
    are several, and `name`, which holds the values.
    """
    concepts = np.array(fuzzy_map.concepts)
    lag, source, target = np.nonzero(values)
    edges = pd.DataFrame({"source": concepts[source], "target": concepts[target]})
    if len(values) > 1:
        edges["lag"] = lag + 1
    edges[name] = values[lag, source, target]
    return edges.loc[edges[name].abs().nlargest(MOST_LISTED).index]
