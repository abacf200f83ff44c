"""Draw a map's concepts as named boxes, placed by its structure or where its author put them.

Lengths are in points, before the picture is scaled to fit its axes. `linked` says which edges
exist, over (source, target).
"""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyBboxPatch

from fcmlab.dtypes import Flags, Floats
from fcmlab.maps.drawing.ring import shorten_edges
from fcmlab.maps.drawing.text import axes_size, label_sizes, wrap_name
from fcmlab.plotting.fonts import text_properties
from fcmlab.plotting.style import GREY

FONT_SIZE = 8
LINE_LETTERS = 15
PADDING = 4  # between a label and its box
MARGIN = 20  # around the picture
SMALLEST_SIDE = 320
GAPS = np.array([54, 30])  # between columns, and between rows
# How far an arrow may bend to either side, as a fraction of its length; the least comes first.
BENDS = np.array([0.06, *np.outer(np.geomspace(0.1, 0.9, 16), [1, -1]).flat])
ALONG = np.linspace(0, 1, 200)[:, None]  # where a curve is tested for crossing a box


@dataclass(frozen=True, eq=False)
class Placement:
    """Each concept's label, and its box's centre (x, y) and size (width, height)."""

    labels: list[str]
    centres: Floats
    sizes: Floats

    @classmethod
    def by_structure(cls, names: list[str], linked: Flags) -> Self:
        """Place the boxes in columns, from causes on the left to effects on the right."""
        labels, sizes = _labels_and_sizes(names)
        levels = _trophic_levels(linked)
        order = np.argsort(levels, kind="stable")
        columns_per_level = 2 if len(names) <= 15 else 1  # a small map has the room
        steps = np.round(columns_per_level * levels[order] + 1e-6)
        tallest = int(np.ceil(1.3 * np.sqrt(len(names))))
        heights = []
        for count in np.unique(steps, return_counts=True)[1]:
            columns = np.array_split(np.arange(count), math.ceil(count / tallest))
            heights += [len(column) for column in columns]
        cells = []
        for x, height in enumerate(heights):
            cells += [(x, (height - 1) / 2 - y) for y in range(height)]
        places = np.array(cells) * (sizes.max(axis=0) + GAPS)
        apart = np.linalg.norm(places[:, None] - places, axis=-1)
        order = order[shorten_edges(linked[np.ix_(order, order)], apart, steps[:, None] == steps)]
        return cls(labels, places[np.argsort(order)], sizes)

    @classmethod
    def as_saved(cls, names: list[str], positions: Floats) -> Self:
        """Place the boxes at `positions`, over (concept, 2), scaled to keep most boxes apart.

        y grows downward in `positions`, and upward in the result.
        """
        labels, sizes = _labels_and_sizes(names)
        needed = (sizes[:, None] + sizes) / 2 + GAPS / 3
        apart = np.abs(positions[:, None] - positions)
        scales = (needed / np.maximum(apart, 1e-9)).min(axis=-1)
        np.fill_diagonal(scales, 0)
        by_concept = np.where(apart.any(axis=-1), scales, 0).max(axis=1)
        scale = min(by_concept.max(), 2 * np.median(by_concept))  # some may lie on each other
        scale = max(scale, SMALLEST_SIDE / (np.ptp(positions, axis=0).max() or 1))
        return cls(labels, positions * (scale, -scale), sizes)

    @property
    def corners(self) -> Floats:
        """The lower left and the upper right corner of the picture."""
        low, high = self.centres - self.sizes / 2, self.centres + self.sizes / 2
        return np.array([low.min(axis=0) - MARGIN, high.max(axis=0) + MARGIN])


class Boxes:
    """Draws the concepts as boxes on `ax` when created, and then routes the edges among them.

    `fills` has a colour for each concept, or is None for grey. `thickest` is the line width that
    suits the strongest edge.
    """

    def __init__(self, ax: Axes, placement: Placement, fills: list[Any] | None) -> None:
        self._centres = placement.centres
        self._sizes = placement.sizes
        self._corners = corners = placement.corners
        scale = float(np.min(axes_size(ax) / np.ptp(corners, axis=0)))
        self.thickest = 2.2 * min(scale, 1.2)
        ax.set(xlim=corners[:, 0], ylim=corners[:, 1])
        text = text_properties(placement.labels, FONT_SIZE * scale)
        for concept, label in enumerate(placement.labels):
            centre, size = self._centres[concept], self._sizes[concept]
            box = FancyBboxPatch(centre - size / 2, size[0], size[1], "round,pad=0,rounding_size=3")
            fill = fills[concept] if fills else "#f2f2f2"
            # An arrow that passes behind a box shows through, so that it is not seen to end there.
            box.set(facecolor=(fill, 0.8), edgecolor=GREY, linewidth=0.6, zorder=3)
            ax.add_artist(box)
            ax.text(
                centre[0], centre[1], label, ha="center", va="center_baseline", zorder=4, **text
            )

    def curve(self, source: int, target: int, lag: int) -> Floats:
        """The three control points of an edge's Bézier curve, from border to border.

        The curve takes the least bend among those that cross the fewest other boxes, within the
        picture if possible. `lag` counts from 0, and shifts the bend.
        """
        start, end = self._centres[[source, target]]
        left = np.array([start[1] - end[1], end[0] - start[0]])
        bends = (start + end) / 2 + (BENDS[:, None] + 0.1 * lag) * left
        points = _bezier_point(start, bends[:, None], end, ALONG, ALONG)
        offsets = np.abs(points[:, :, None] - self._centres)  # over (bend, point, box, axis)
        inside = np.asarray((offsets < self._sizes / 2 + 3).all(axis=-1))
        crossings = np.delete(inside, [source, target], axis=2).any(axis=1).sum(axis=1)
        leaves = ((points < self._corners[0]) | (points > self._corners[1])).any(axis=(1, 2))
        best = np.lexsort((crossings, leaves))[0]
        outside = ALONG[~inside[best][:, [source, target]].any(axis=1)]
        first, last = outside[[0, -1]] if len(outside) > 1 else ALONG[[0, -1]]
        pairs = [(first, first), (first, last), (last, last)]
        return np.array([_bezier_point(start, bends[best], end, *pair) for pair in pairs])

    def covers(self, points: Floats) -> Flags:
        """For each of the `points`, over (point, 2), whether it lies in or just beside a box."""
        inside = np.abs(points[:, None] - self._centres) < self._sizes / 2 + (10, 4)
        return np.asarray(inside.all(axis=-1).any(axis=-1))

    def loop(self, concept: int, lag: int) -> tuple[Floats, float]:
        """The centre and the radius of a self-loop, a circle around the box's top right corner.

        `lag` counts from 0, and widens the circle.
        """
        return self._centres[concept] + self._sizes[concept] / 2, 5 + 3 * lag


def _bezier_point(start: Floats, bend: Floats, end: Floats, t: Floats, u: Floats) -> Floats:
    """The blossom of the quadratic Bézier curve with the control points `start`, `bend`, `end`.

    With t = u, it is the curve's point at t. Otherwise it is the middle control point of the part
    of the curve from t to u.
    """
    return np.asarray((1 - t) * (1 - u) * start + (t + u - 2 * t * u) * bend + t * u * end)


def _labels_and_sizes(names: list[str]) -> tuple[list[str], Floats]:
    """Each name wrapped onto lines, and each box's width and height over (concept, 2)."""
    labels = [wrap_name(name, LINE_LETTERS) for name in names]
    return labels, label_sizes(labels, FONT_SIZE) + 2 * PADDING


def _trophic_levels(linked: Flags) -> Floats:
    """Each concept's trophic level, from 0: how far downstream of the causes it lies.

    By least squares, each edge's target lies as nearly as possible one level above its source,
    which allows for cycles. Concepts without any edge get a level above all others.
    """
    edges = linked.astype(np.float64)
    arriving, leaving = edges.sum(axis=0), edges.sum(axis=1)
    laplacian = np.diag(arriving + leaving) - edges - edges.T
    levels: Floats = np.linalg.lstsq(laplacian, arriving - leaving)[0].round(9)
    levels -= levels.min()
    levels[arriving + leaving == 0] = levels.max() + 1  # isolated concepts go last
    return levels
