"""Draw a map as a graph: a dot or a box for each concept, and an arrow for each edge."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, FancyArrowPatch
from matplotlib.path import Path

from fcmlab.dtypes import Flags, Floats
from fcmlab.errors import InputError, check_choice
from fcmlab.maps.base import BaseMap
from fcmlab.maps.drawing.boxes import Boxes, Placement
from fcmlab.maps.drawing.ring import Ring
from fcmlab.maps.drawing.text import LONGEST_NAME, axes_size, number_label
from fcmlab.maps.measures import graph_measures
from fcmlab.plotting.style import INK, NEGATIVE, POSITIVE, house_style

GraphLayout = Literal["ring", "structure", "saved"]

MAX_CONCEPTS = 100
MAX_INCHES = 24
LEGEND_INCHES = 0.7
FAINT = 0.005  # of the strongest edge: a weaker one would look far stronger than it is
DASHES = ("solid", (0, (3, 1.5)), (0, (1, 1)))  # lag 1, lag 2, and any later one


@dataclass(frozen=True, eq=False)
class _Subgraph:
    """The part of a map that is drawn: its most central concepts and their strongest edges."""

    names: list[str]
    weights: Floats
    """Over (lag, source, target), with 0 for each edge that is not drawn."""
    bias: Floats
    centrality: Floats

    @classmethod
    def of(cls, fuzzy_map: BaseMap, concepts: int, edges: int | None) -> Self:
        """Keep the most central concepts and their strongest edges, up to the two given counts.

        If `edges` is None, the limit grows with the number of concepts, and faint edges are
        dropped.
        """
        if edges is not None and edges < 1:
            raise InputError(f"edges must be at least 1; got {edges}")
        centrality = np.asarray(graph_measures(fuzzy_map).centrality)
        kept = np.sort(np.argsort(-centrality, kind="stable")[:concepts])
        weights = fuzzy_map.lagged_weights[:, kept][:, :, kept]
        visible = int(np.sum(np.abs(weights) >= FAINT * np.abs(weights).max()))
        weights = _keep_strongest(weights, edges or min(visible, 20 + 2 * len(kept), 160))
        names = [fuzzy_map.concepts[concept] for concept in kept]
        return cls(names, weights, fuzzy_map.bias[kept], centrality[kept])

    @property
    def linked(self) -> Flags:
        """Which edges are drawn at any lag, over (source, target)."""
        return np.asarray(self.weights.any(axis=0))

    def labels(self, with_bias: bool) -> list[str]:
        """The concepts' names; if `with_bias`, each is followed by its bias unless that is 0."""
        pairs = zip(self.names, self.bias, strict=True)
        return [
            f"{name} (bias {number_label(b)})" if with_bias and b else name for name, b in pairs
        ]


@house_style()
def graph_figure(
    fuzzy_map: BaseMap,
    edges: int | None = None,
    layout: GraphLayout | None = None,
    weight_labels: bool = False,
) -> Figure:
    """Draw the graph on a new figure of a size that suits the map. See `draw_graph`."""
    shown = _Subgraph.of(fuzzy_map, MAX_CONCEPTS, edges)
    if placement := _place_boxes(fuzzy_map, shown, layout, weight_labels):
        inches = np.ptp(placement.corners, axis=0) / 72
        enlarged = inches * np.clip(5 / inches.max(), 1, 1.25)  # a small map, towards 5 inches
        width, height = enlarged * min(1, MAX_INCHES / inches.max())
    else:
        longest = min(max(map(len, shown.labels(weight_labels))), LONGEST_NAME)
        width = height = 4.6 + 0.07 * len(shown.names) + longest / 16
    total = height + LEGEND_INCHES
    figure = Figure(figsize=(max(width, 4.5), total), dpi=150)
    ax = figure.add_axes((0, LEGEND_INCHES / total, 1, height / total))
    _draw_subgraph(fuzzy_map, shown, placement, ax, weight_labels)
    return figure


def draw_graph(
    fuzzy_map: BaseMap,
    ax: Axes,
    edges: int | None = None,
    layout: GraphLayout | None = None,
    weight_labels: bool = False,
) -> None:
    """Draw the concepts, and the strongest edges as arrows. The legend tells what is left out.

    Only the 100 most central concepts are drawn, or fewer on small axes.

    Parameters
    ----------
    fuzzy_map : FuzzyMap
    ax : matplotlib.axes.Axes
    edges : int, optional
        The number of edges to draw. By default 20, and 2 more for each concept, up to 160.
    layout : {"ring", "structure", "saved"}, optional
        A ring with linked concepts close together, columns from causes to effects, or the map's
        own positions. By default `saved` if the map has them, and otherwise `ring`.
    weight_labels : bool
        Whether to write each weight on its arrow, and each bias beside its concept's name.
    """
    shown = _Subgraph.of(fuzzy_map, min(MAX_CONCEPTS, int(axes_size(ax).min() / 4)), edges)
    _draw_subgraph(
        fuzzy_map, shown, _place_boxes(fuzzy_map, shown, layout, weight_labels), ax, weight_labels
    )


def _place_boxes(
    fuzzy_map: BaseMap, shown: _Subgraph, layout: GraphLayout | None, with_bias: bool
) -> Placement | None:
    """Place the concepts' boxes by `layout`; None for the layout `ring`, which has no boxes.

    The default `layout` is as in `draw_graph`. With `with_bias`, the labels include the biases.
    """
    has_positions = set(shown.names) <= set(fuzzy_map.positions)
    layout = layout or ("saved" if has_positions else "ring")
    check_choice("layout", layout, GraphLayout)
    if layout == "ring":
        return None
    if layout == "structure":
        return Placement.by_structure(shown.labels(with_bias), shown.linked)
    if not has_positions:
        raise InputError("this map has no saved positions; use the layout ring or structure")
    positions = np.array([fuzzy_map.positions[name] for name in shown.names], dtype=np.float64)
    return Placement.as_saved(shown.labels(with_bias), positions)


def _draw_subgraph(
    fuzzy_map: BaseMap, shown: _Subgraph, placement: Placement | None, ax: Axes, weight_labels: bool
) -> None:
    """Draw the concepts, edges and legend: as boxes, or on a ring if `placement` is None."""
    fills = None
    if shown.bias.any():
        fills = [_bias_colour(bias / np.abs(shown.bias).max()) for bias in shown.bias]
    nodes: Ring | Boxes
    if placement:
        nodes = Boxes(ax, placement, fills)
    else:
        nodes = Ring(ax, shown.labels(weight_labels), shown.linked, shown.centrality, fills)
    strongest = _round_up_to_1_2_5(np.abs(shown.weights).max() or 1.0)
    taken_spots = np.empty((0, 2))
    for edge in sorted(np.argwhere(shown.weights), key=lambda edge: abs(shown.weights[*edge])):
        lag, source, target = edge
        weight = shown.weights[lag, source, target]
        strength = abs(weight) / strongest
        colour = POSITIVE if weight > 0 else NEGATIVE
        line: dict[str, Any] = {
            "color": colour,
            "linewidth": _line_width(strength, nodes.thickest),
            "linestyle": DASHES[min(lag, 2)],
            "alpha": min(0.9, 0.5 + 0.4 * strength),
        }
        if source == target:
            centre, radius = nodes.loop(source, lag)
            ax.add_artist(Circle(tuple(centre), radius, fill=False, clip_on=False, **line))
            spots = centre + 1.8 * radius * np.array([[0.7, 0.7] if placement else -centre])
        else:
            curve = nodes.curve(source, target, lag)
            _draw_arrow(ax, curve, 5 + 2 * nodes.thickest, line)
            along = np.array([[0.5], [0.62], [0.38], [0.74], [0.26]])
            spots = np.hstack([(1 - along) ** 2, 2 * along * (1 - along), along**2]) @ curve
        if weight_labels:
            if isinstance(nodes, Boxes):
                spots = spots[np.argsort(nodes.covers(spots), kind="stable")]
            spot = _write_weight(ax, weight, colour, spots, taken_spots)
            taken_spots = np.vstack([taken_spots, spot])
    _draw_legend(ax, fuzzy_map, shown, strongest, nodes.thickest)
    ax.set_aspect("equal")
    ax.set_axis_off()


def _draw_arrow(ax: Axes, curve: Floats, head: float, line: dict[str, Any]) -> None:
    """Draw an arrow along a Bézier `curve`, with a head of size `head` and the style `line`."""
    path = Path(curve, [Path.MOVETO, Path.CURVE3, Path.CURVE3])
    arrow = FancyArrowPatch(path=path, arrowstyle="-|>", mutation_scale=head, clip_on=False, **line)
    ax.add_artist(arrow).set_in_layout(False)


def _write_weight(ax: Axes, weight: float, colour: str, spots: Floats, taken: Floats) -> Floats:
    """Write a weight at the first of `spots` that overlaps the fewest labels; return that spot.

    `spots` and `taken`, the places of earlier labels, are over (point, 2).
    """
    label_size = np.array([22, 9]) * np.ptp(ax.get_xlim()) / axes_size(ax)[0]
    overlaps = (np.abs(spots[:, None] - taken) < label_size).all(axis=-1).sum(axis=1)
    x, y = spots[overlaps.argmin()]
    backing = {"boxstyle": "round,pad=0.1", "facecolor": "white", "linewidth": 0, "alpha": 0.9}
    ax.text(
        x,
        y,
        number_label(weight),
        ha="center",
        va="center",
        size=6.5,
        color=colour,
        bbox=backing,
        zorder=5,
    )
    return np.array([x, y])


def _draw_legend(
    ax: Axes, fuzzy_map: BaseMap, shown: _Subgraph, strongest: float, thickest: float
) -> None:
    """Explain the colours and line styles below the axes, and say what the picture leaves out.

    A weight of `strongest` has the line width `thickest`.
    """

    def key(label: str, colour: Any = INK, **style: Any) -> Line2D:
        """One entry of the legend."""
        return Line2D([], [], color=colour, label=label, **style)

    keys = [key("raises", POSITIVE, linewidth=2), key("lowers", NEGATIVE, linewidth=2)]
    for strength in (0.2, 1):
        width = _line_width(strength, thickest)
        keys.append(key(f"weight ±{strength * strongest:g}", linewidth=width))
    if shown.weights[1:2].any():
        keys.append(key("at lag 2", linestyle=DASHES[1]))
    if shown.weights[2:].any():
        keys.append(key("at a later lag", linestyle=DASHES[2]))
    if shown.linked.diagonal().any():
        keys.append(key("acts on itself", linestyle="", marker="o", markersize=7, fillstyle="none"))
    if shown.bias.any():
        for sign in (1, -1):
            label = f"bias {number_label(sign * np.abs(shown.bias).max())}"
            keys.append(key(label, _bias_colour(sign), linestyle="", marker="o", markersize=7))
    omissions = []
    if len(shown.names) < len(fuzzy_map.concepts):
        omissions.append(
            f"the {len(shown.names)} most central of {len(fuzzy_map.concepts):,} concepts"
        )
    drawn, total = np.count_nonzero(shown.weights), np.count_nonzero(fuzzy_map.lagged_weights)
    if drawn < total:
        omissions.append(f"the {drawn} strongest of {total:,} edges")
    is_wide = axes_size(ax)[0] > 320
    title = (" and " if is_wide else "\nand ").join(omissions)
    narrow_columns = 3 if len(keys) > 4 else 2
    ax.legend(
        handles=keys,
        title=f"Showing {title}" if omissions else None,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        ncols=4 if is_wide else narrow_columns,
        frameon=False,
        fontsize=8 if is_wide else 7,
        title_fontsize=8 if is_wide else 7,
    )


def _round_up_to_1_2_5(number: float) -> float:
    """The number rounded up to 1, 2 or 5 times a power of ten."""
    power = 10 ** np.floor(np.log10(number))
    return float(next(step * power for step in (1, 2, 5, 10) if step * power >= number * 0.999))


def _line_width(strength: float, thickest: float) -> float:
    """The line width of an edge whose `strength` is a fraction of the strongest weight."""
    return thickest * (0.15 + 0.85 * strength)


def _bias_colour(fraction: float) -> Any:
    """A concept's fill colour, for its bias as a signed fraction of the largest bias.

    It is light enough to read a name on.
    """
    return colormaps["RdBu"](0.5 + 0.25 * fraction)


def _keep_strongest(weights: Floats, count: int) -> Floats:
    """A copy of the weights with all but the `count` largest in absolute value set to 0.

    Ties are broken by a fixed random order: a learned map has many weights at ±1, and the first
    rows would otherwise win them all.
    """
    kept = weights.flatten()
    kept[np.lexsort((np.random.default_rng(0).random(kept.size), -np.abs(kept)))[count:]] = 0
    return kept.reshape(weights.shape)
