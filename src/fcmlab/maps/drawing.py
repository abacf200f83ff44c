"""Pictures of a map, drawn to fit the axes that they are given."""

import io
import textwrap
from typing import Any

import numpy as np
from matplotlib import font_manager, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch
from matplotlib.path import Path
from matplotlib.textpath import text_to_path
from numpy.typing import NDArray

from fcmlab.dtypes import Floats
from fcmlab.errors import unknown
from fcmlab.maps.base import BaseMap
from fcmlab.maps.measures import measure
from fcmlab.plotting.fonts import INK, LONGEST_LABEL, lettering, shortened

RAISES, LOWERS = "#2166ac", "#b2182b"
MOST_LABELS = 100
FAINT = 0.005  # of the strongest edge: a weaker one would look far stronger than it is


def picture(fuzzy_map: BaseMap, heat_map: bool = False, edges: int | None = None) -> Figure:
    """The graph or the heat map, on a figure of a size that suits the map."""
    side = 5 + (0.115 if heat_map else 0.07) * min(len(fuzzy_map.concepts), MOST_LABELS)
    side += min(max(map(len, fuzzy_map.concepts)), LONGEST_LABEL) / 20
    figure = Figure(figsize=(side + heat_map, side), dpi=150, layout="compressed")
    if heat_map:
        draw_heat_map(fuzzy_map, figure.subplots())
    else:
        figure.set_layout_engine("none")
        draw_graph(fuzzy_map, figure.add_axes((0.01, 0.08, 0.98, 0.91)), edges)
    return figure


def figure_bytes(figure: Figure, suffix: str) -> bytes:
    """The file for a figure. Its names stay text in SVG and PDF, where they can be edited."""
    if suffix.lower() not in (formats := (".png", ".svg", ".pdf")):
        raise unknown("picture format", suffix, formats)
    file = io.BytesIO()
    with rc_context({"svg.fonttype": "none", "pdf.fonttype": 42}):
        figure.savefig(file, format=suffix[1:].lower(), bbox_inches="tight")
    return file.getvalue()


def draw_heat_map(fuzzy_map: BaseMap, ax: Axes, colour_bar: bool = True) -> None:
    """The weights as colours, sources down and targets across, with numbers where they fit."""
    weights, size = fuzzy_map.weights, len(fuzzy_map.concepts)
    limit = max(1.0, np.abs(weights).max())
    image = ax.imshow(weights, cmap="RdBu", vmin=-limit, vmax=limit, interpolation="nearest")
    if colour_bar:
        ax.figure.colorbar(image, ax=ax, shrink=0.6, pad=0.03, label="weight")
    cell = 0.8 * _side(ax) / size
    ticks = range(0, size, int(np.ceil(6.5 / cell)))
    labels = [shortened(fuzzy_map.concepts[tick]) for tick in ticks]
    text = lettering(labels, min(10, 0.9 * cell * ticks.step))
    crowded = 0.65 * text["fontsize"] * max(map(len, labels)) > cell
    ax.set_xticks(ticks, labels, rotation=90 * crowded, **text)
    ax.set_yticks(ticks, labels, **text)
    ax.set(xlabel="target", ylabel="source")
    ax.tick_params(length=2)
    ax.grid(False)
    borders = np.arange(0.5, size - 1 if cell >= 5 else 0)
    for rule in (ax.hlines, ax.vlines):
        rule(borders, -0.5, size - 0.5, colors="#dddddd", linewidths=0.4)
    for source, target in np.argwhere(weights) if cell >= 20 else ():
        weight = weights[source, target]
        colour = "white" if abs(weight) > 0.6 * limit else "black"
        number = f"{weight:z.2f}".replace("-", "−")
        font = min(10, cell / 3.4)
        ax.text(target, source, number, ha="center", va="center", color=colour, fontsize=font)


def draw_graph(fuzzy_map: BaseMap, ax: Axes, edges: int | None = None) -> None:
    """The concepts on a ring, linked ones close together, and the strongest `edges` as arrows.

    Names stand outside the ring, where no arrow can cross them. The legend tells what is left out.
    """
    side, everything = _side(ax), fuzzy_map.weights
    centrality = measure(fuzzy_map).centrality
    kept = np.sort(np.argsort(-centrality, kind="stable")[: min(MOST_LABELS, int(side / 4))])
    size = len(kept)
    weights = everything[np.ix_(kept, kept)]
    clear = np.sum(np.abs(weights) >= FAINT * np.abs(weights).max())
    weights = _strongest(weights, edges or min(int(clear), 20 + 2 * size, 160))
    angles = np.pi / 2 - 2 * np.pi * np.argsort(_ring_order(weights)) / size
    points = np.column_stack([np.cos(angles), np.sin(angles)])

    radius = _name_ring(ax, [fuzzy_map.concepts[concept] for concept in kept], points, side)
    largest = min(16, 0.7 * 2 * np.pi * radius / size)
    diameters = largest * (0.45 + 0.55 * centrality[kept] / (centrality.max() or 1))
    x, y = points.T
    ax.scatter(x, y, s=diameters**2, color=INK, linewidths=0, zorder=3, clip_on=False)
    limit, thickest = max(1.0, np.abs(weights).max()), min(3.0, 0.25 * largest)
    for source, target in sorted(np.argwhere(weights), key=lambda edge: abs(weights[*edge])):
        strength = abs(weights[source, target]) / limit
        colour = RAISES if weights[source, target] > 0 else LOWERS
        width = thickest * (0.2 + 0.8 * strength)
        if source == target:
            diameter = diameters[source] + width + 2
            ax.plot(
                *points[source], "o", ms=diameter, mfc="none", mec=colour, mew=width, clip_on=False
            )
            continue
        margins = (diameters[[source, target]] / 2 + (1, 1 + largest / 3)) / radius
        arrow = FancyArrowPatch(
            path=_course(points[[source, target]], margins, min(0.6, size / 40)),
            arrowstyle="-|>",
            mutation_scale=5 + 0.5 * largest,
            color=colour,
            linewidth=width,
            alpha=0.5 + 0.4 * strength,
        )
        ax.add_artist(arrow).set_in_layout(False)
    _explain(ax, weights, everything)
    ax.set_aspect("equal")
    ax.set_axis_off()


def _explain(ax: Axes, weights: Floats, everything: Floats) -> None:
    """The legend, for the `weights` that are drawn out of `everything`."""
    counts = {
        "most central of {:,} concepts": (len(weights), len(everything)),
        "strongest of {:,} edges": (len(np.flatnonzero(weights)), len(np.flatnonzero(everything))),
    }
    parts = [f"the {n} {what.format(total)}" for what, (n, total) in counts.items() if n < total]
    keys = [
        Line2D([], [], color=RAISES, linewidth=2, label="raises"),
        Line2D([], [], color=LOWERS, linewidth=2, label="lowers"),
    ]
    if weights.diagonal().any():
        keys.append(
            Line2D([], [], color=INK, ls="", marker="o", mfc="none", label="acts on itself")
        )
    ax.legend(
        handles=keys,
        title=f"Showing {' and '.join(parts)}" if parts else None,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        ncols=3,
        frameon=False,
        fontsize=8,
        title_fontsize=8,
    )


def _name_ring(ax: Axes, names: list[str], points: Floats, side: float) -> float:
    """Write the names around the unit circle and make room for them. Gives its radius in points."""
    level = len(names) <= 10
    font = float(np.clip(min(1.3 * side / len(names), side / 36), 5.5, 10))
    labels = [shortened(name) for name in names]
    if level or side / len(names) > 1.3 * font:
        labels = [textwrap.fill(label, 16 if level else 24) for label in labels]
    text = lettering(labels, font)
    face = font_manager.FontProperties(family=text["fontfamily"], size=font)
    lines = "\n".join(labels).splitlines()
    widest = max(text_to_path.get_text_width_height_descent(line, face, False)[0] for line in lines)
    gap = min(16, 3 + 0.9 * side / len(names))
    radius = max(side / 2 - widest - gap, side / 5)
    stance: dict[str, Any]
    for label, (x, y) in zip(labels, points, strict=True):
        if level:
            across = "center" if abs(x) < 0.1 else "left" if x > 0 else "right"
            stance = {
                "ha": across,
                "va": "center" if abs(y) < 0.9 else "bottom" if y > 0 else "top",
            }
        else:
            right = 1 if x >= 0 else -1
            turn = np.degrees(np.arctan2(right * y, right * x))
            stance = {"ha": "left" if x >= 0 else "right", "va": "center", "rotation": turn}
        beside = level and abs(y) < 0.9  # such a label must clear the dot's whole width
        ax.annotate(
            label,
            (x, y),
            (gap * (np.sign(x) if beside else x), gap * y),
            textcoords="offset points",
            rotation_mode="anchor",
            **stance,
            **text,
        )
    reach = side / 2 / radius
    height = min(reach, 1 + (gap + 4 * font) / radius) if level else reach
    ax.set(xlim=(-reach, reach), ylim=(-height, height))
    return radius


def _course(ends: Floats, margins: Floats, pull: float) -> Path:
    """A curve pulled into the ring that bends to its left, so that opposite arrows stay apart."""
    chord = ends[1] - ends[0]
    inward = ends.mean(axis=0) * (1 - pull * min(1, 0.15 + 0.8 * np.hypot(*chord)))
    bend = inward + 0.12 * np.array([-chord[1], chord[0]])
    toward = bend - ends
    start, end = ends + toward * (margins / np.hypot(*toward.T))[:, None]
    return Path([start, bend, end], [Path.MOVETO, Path.CURVE3, Path.CURVE3])


def _strongest(weights: Floats, count: int) -> Floats:
    """Ties go by a fixed lot: a learned map has many at ±1, and the first rows would win them."""
    kept = weights.flatten()
    kept[np.lexsort((np.random.default_rng(0).random(kept.size), -np.abs(kept)))[count:]] = 0
    return kept.reshape(weights.shape)


def _ring_order(weights: Floats) -> NDArray[np.intp]:
    """The concepts in ring order: pairs swap places for as long as that shortens the edges."""
    size = len(weights)
    linked = ((weights != 0) | (weights.T != 0)) & ~np.eye(size, dtype=bool)
    apart = np.abs(np.subtract.outer(np.arange(size), np.arange(size)))
    apart = np.minimum(apart, size - apart)
    order = np.arange(size)
    while True:
        links = linked[np.ix_(order, order)].astype(int)
        length = links @ apart  # of one concept's edges, were it in each place
        saved = length.diagonal()[:, None] - length - links * apart
        saved = saved + saved.T
        if saved.max() <= 0:
            return order
        first, second = divmod(int(saved.argmax()), size)
        order[[first, second]] = order[[second, first]]


def _side(ax: Axes) -> float:
    """The shorter side of the axes, in points."""
    box = ax.get_window_extent()
    return float(min(box.width, box.height) * 72 / ax.figure.dpi)
