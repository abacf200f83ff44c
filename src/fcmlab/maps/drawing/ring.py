"""Draw a map's concepts as dots on a ring, with their names outside, clear of the arrows.

`linked` says which edges exist, over (source, target).
"""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fcmlab.dtypes import Flags, Floats, Integers
from fcmlab.maps.drawing.text import axes_size, label_sizes, wrap_name
from fcmlab.plotting.fonts import text_properties
from fcmlab.plotting.style import INK

MAX_HORIZONTAL_NAMES = 10  # more names than this point away from the centre


class Ring:
    """Draws the concepts as dots on the unit circle when created, and then routes the edges.

    A dot's size grows with its `centrality`. `fills` has a colour for each concept, or is None for
    black. `thickest` is the line width that suits the strongest edge.
    """

    def __init__(
        self, ax: Axes, names: list[str], linked: Flags, centrality: Floats, fills: list[Any] | None
    ) -> None:
        size = len(names)
        angles = np.pi / 2 - 2 * np.pi * np.argsort(_ring_order(linked)) / size
        self._points = np.column_stack([np.cos(angles), np.sin(angles)])
        self._radius = _write_names(ax, names, self._points)
        self._largest = min(16, 0.7 * 2 * np.pi * self._radius / size)
        self._diameters = self._largest * (0.45 + 0.55 * centrality / (centrality.max() or 1))
        self.thickest = min(3.0, 0.25 * self._largest)
        x, y = self._points.T
        outline = {"edgecolors": INK, "linewidths": 0.5, "zorder": 3, "clip_on": False}
        ax.scatter(x, y, s=self._diameters**2, facecolors=fills or INK, **outline)  # type: ignore[arg-type]

    def curve(self, source: int, target: int, lag: int) -> Floats:
        """The three control points of an edge's Bézier curve, from dot to dot.

        It is pulled inward, and bends left so that opposite arrows stay apart. `lag` counts from 0,
        and adds to the bend.
        """
        ends = self._points[[source, target]]
        chord = ends[1] - ends[0]
        pull = min(0.6, len(self._points) / 40)
        inward = ends.mean(axis=0) * (1 - pull * min(1, 0.15 + 0.8 * np.hypot(*chord)))
        bend = inward + 0.12 * (1 + lag) * np.array([-chord[1], chord[0]])
        margins = self._diameters[[source, target]] / 2 + (1, 1 + self._largest / 3)
        toward = bend - ends
        start, end = ends + toward * (margins / self._radius / np.hypot(*toward.T))[:, None]
        return np.array([start, bend, end])

    def loop(self, concept: int, lag: int) -> tuple[Floats, float]:
        """The centre and the radius of a self-loop around the dot. `lag`, from 0, widens it."""
        radius = self._diameters[concept] / 2 + (0.5 + lag) * self.thickest + 1
        return self._points[concept], radius / self._radius


def _write_names(ax: Axes, names: list[str], points: Floats) -> float:
    """Write the names beside `points` on the unit circle, and set the axes' limits to fit them.

    Returns the circle's radius on the page, in typographic points.
    """
    side = float(axes_size(ax).min())
    horizontal = len(names) <= MAX_HORIZONTAL_NAMES
    font = float(np.clip(min(1.3 * side / len(names), side / 36), 5.5, 10))
    if horizontal:
        labels = [wrap_name(name, 16) for name in names]
    elif side / len(names) > 1.3 * font:  # room for two lines
        labels = [wrap_name(name, max(24, len(name) // 2 + 8)) for name in names]
    else:
        labels = [wrap_name(name) for name in names]
    widest, tallest = label_sizes(labels, font).max(axis=0)
    gap = min(16, 3 + 0.9 * side / len(names))
    radius = max(side / 2 - widest - gap - 4, side / 5)  # 4 points clear of the edge
    text: dict[str, Any] = text_properties(labels, font) | {
        "textcoords": "offset points",
        "rotation_mode": "anchor",
    }
    for label, (x, y) in zip(labels, points, strict=True):
        offset = (gap * x, gap * y)
        side_of_dot = "left" if x >= 0 else "right"
        alignment: dict[str, Any] = {"ha": side_of_dot, "va": "center"}
        if not horizontal:
            alignment["rotation"] = np.degrees(np.arctan2(y, x) if x >= 0 else np.arctan2(-y, -x))
        elif abs(y) < 0.9:  # beside the dot, the label must clear its whole width
            offset = (gap * np.sign(x), gap * y)
        else:
            alignment["ha"] = "center" if abs(x) < 0.1 else side_of_dot
            alignment["va"] = "bottom" if y > 0 else "top"
        ax.annotate(label, (x, y), offset, **alignment, **text)
    reach = side / 2 / radius
    height = min(reach, 1 + (gap + tallest + font) / radius) if horizontal else reach
    ax.set(xlim=(-reach, reach), ylim=(-height, height))
    return float(radius)


def _ring_order(linked: Flags) -> Integers:
    """The concept at each place around the ring, in an order that keeps the edges short."""
    size = len(linked)
    apart = np.abs(np.subtract.outer(np.arange(size), np.arange(size)))
    return shorten_edges(linked, np.minimum(apart, size - apart), np.ones_like(linked))


def shorten_edges(linked: Flags, apart: np.ndarray, may_swap: Flags) -> Integers:
    """The concept in each place, after swapping pairs for as long as that shortens the edges.

    Concept i starts in place i. Over (place, place), `apart` is the distance between two places,
    and `may_swap` says whether the concepts in them may be exchanged.
    """
    size = len(linked)
    neighbours = (linked | linked.T) & ~np.eye(size, dtype=bool)
    order = np.arange(size)
    while True:
        links = neighbours[np.ix_(order, order)].astype(np.float64)
        length = links @ apart  # of one concept's edges, were it in each place
        saved = length.diagonal()[:, None] - length - links * apart
        saved = np.where(may_swap, saved + saved.T, 0)
        if saved.max() <= 1e-9:
            return order
        first, second = divmod(int(saved.argmax()), size)
        order[[first, second]] = order[[second, first]]
