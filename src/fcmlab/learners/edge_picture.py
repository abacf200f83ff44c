"""The picture of `fcmlab edges`: a graph of the likely edges, and a bar chart of the likeliest."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from fcmlab.dtypes import Floats
from fcmlab.learners.edges import LIKELY, as_matrices
from fcmlab.maps.drawing import draw_graph
from fcmlab.maps.fuzzy_map import FuzzyMap
from fcmlab.plotting.fonts import shortened, text_properties
from fcmlab.plotting.style import INK, NEGATIVE, POSITIVE, canvas, house_style

RANKED = 30  # edges that get a bar


@house_style()
def edge_picture(edges: pd.DataFrame) -> Figure:
    """Draw the result of `find_edges` as a graph of the likely edges and bars for the likeliest.

    If `edges` has a column `true_weight`, the bars of edges where it is 0 are hollow.
    """
    concepts, probabilities, weights = as_matrices(edges)
    likely = probabilities >= LIKELY
    figure = canvas(height=6.5, width=10)
    graph, ranking = figure.subplots(1, 2, width_ratios=(2.4, 1))
    title = f"{likely.sum():,} of {len(edges):,} possible edges have a probability of at least 0.5"
    figure.suptitle(title)
    _draw_ranking(edges.head(RANKED), ranking)
    _draw_likely(concepts, np.where(likely, weights, 0.0), graph)
    return figure


def _draw_likely(concepts: tuple[str, ...], weights: Floats, ax: Axes) -> None:
    """Draw the nonzero `weights` as a graph. With over 20 concepts, isolated ones are left out."""
    shown = np.flatnonzero(weights.any(axis=0) | weights.any(axis=1))
    if len(concepts) <= 20 or not len(shown):
        shown = np.arange(len(concepts))
    draw_graph(FuzzyMap(weights[np.ix_(shown, shown)], [concepts[i] for i in shown]), ax)


def _draw_ranking(edges: pd.DataFrame, ax: Axes) -> None:
    """Draw a bar for each edge's weight, beside its probability; hollow if `true_weight` is 0."""
    places = np.arange(len(edges))
    limits = max(len(edges), 12) - 0.4, -0.6  # the likeliest edge is at the top
    colours = np.where(edges["weight"] < 0, NEGATIVE, POSITIVE)
    is_true = edges["true_weight"] != 0 if "true_weight" in edges else True
    fills = np.where(is_true, colours, "white").tolist()
    ax.barh(places, edges["weight"], 0.6, color=fills, edgecolor=colours.tolist(), linewidth=0.8)
    ax.axvline(0, color=INK, linewidth=0.6)
    pairs = zip(edges["source"], edges["target"], strict=True)
    labels = [f"{shortened(source, 18)} → {shortened(target, 18)}" for source, target in pairs]
    ax.set_yticks(places, labels, **text_properties(labels, 7))
    ax.set(ylim=limits, xlabel="weight", title=f"The {len(edges)} likeliest")
    ax.grid(False, axis="y")
    ax.use_sticky_edges = False
    probabilities = ax.secondary_yaxis("right")
    probabilities.set_ticks(places, [f"{value:.2f}" for value in edges["probability"]])
    probabilities.set_ylabel("probability")
    if "true_weight" in edges:
        kinds = {"true edge": INK, "not a true edge": "white"}
        keys = [Patch(facecolor=fill, edgecolor=INK, label=name) for name, fill in kinds.items()]
        ax.legend(handles=keys, loc="upper center", bbox_to_anchor=(0.5, -0.07), ncols=2)
