"""Draw a map's weights, or any labelled matrix, as a heat map."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from fcmlab.dtypes import Floats
from fcmlab.maps.base import BaseMap, feature_names
from fcmlab.maps.drawing.text import LONGEST_NAME, axes_size, number_label, wrap_name
from fcmlab.plotting.fonts import text_properties
from fcmlab.plotting.style import house_style

MAX_LABELS = 100


@house_style()
def heat_map_figure(fuzzy_map: BaseMap) -> Figure:
    """Draw the heat map on a new figure of a size that suits the map. See `draw_heat_map`."""
    margin = 5 + min(max(map(len, fuzzy_map.concepts)), LONGEST_NAME) / 14
    height, width = margin + 0.115 * np.minimum(fuzzy_map.feature_weights.shape, MAX_LABELS)
    figure = Figure(figsize=(width + 1, height), dpi=150, layout="compressed")
    draw_heat_map(fuzzy_map, figure.subplots())
    return figure


def draw_heat_map(fuzzy_map: BaseMap, ax: Axes, colour_bar: bool = True) -> None:
    """Draw the weights as colours, with sources down and targets across.

    Further lags follow below the first, and a bias is the last row.

    Parameters
    ----------
    fuzzy_map : FuzzyMap
    ax : matplotlib.axes.Axes
    colour_bar : bool
    """
    concepts = fuzzy_map.concepts
    weights = fuzzy_map.feature_weights
    rows = feature_names(concepts, fuzzy_map.order)[: len(weights)]
    limit = max(1.0, np.abs(weights).max())
    image = draw_matrix(ax, weights, rows, concepts, (-limit, limit))
    for border in range(len(concepts), len(weights), len(concepts)):
        ax.axhline(border - 0.5, color="black", linewidth=0.6)
    ax.set(xlabel="target", ylabel="source")
    if colour_bar:
        ax.figure.colorbar(image, ax=ax, shrink=0.6, pad=0.03, label="weight")


def draw_matrix(
    ax: Axes,
    values: Floats,
    rows: Sequence[str],
    columns: Sequence[str],
    limits: tuple[float, float],
    font_size: float = 9,
) -> AxesImage:
    """Draw `values` as blue cells, or red if negative, and return the image for a colour bar.

    `limits` are the ends of the colour scale. Only every nth of the labels `rows` and `columns` is
    shown if not all fit. Values other than 0 are also written out, if the cells are large enough.
    """
    colours = "RdBu" if limits[0] < 0 else "Blues"
    image = ax.imshow(values, colours, vmin=limits[0], vmax=limits[1], interpolation="nearest")
    cell = 0.8 * float(np.min(axes_size(ax) / values.shape[::-1]))
    stride = int(np.ceil(6.5 / cell))
    row_labels = [wrap_name(name) for name in rows[::stride]]
    column_labels = [wrap_name(name) for name in columns[::stride]]
    text = text_properties(row_labels + column_labels, min(font_size, 0.9 * cell * stride))
    is_crowded = 0.65 * text["fontsize"] * max(map(len, column_labels)) > cell
    ax.set_xticks(
        range(0, len(columns), stride), column_labels, rotation=90 if is_crowded else 0, **text
    )
    ax.set_yticks(range(0, len(rows), stride), row_labels, **text)
    ax.tick_params(length=2)
    ax.grid(False)
    if cell >= 5:
        line = {"colors": "#dddddd", "linewidths": 0.4}
        ax.hlines(np.arange(0.5, len(rows) - 1), -0.5, len(columns) - 0.5, **line)  # type: ignore[arg-type]
        ax.vlines(np.arange(0.5, len(columns) - 1), -0.5, len(rows) - 0.5, **line)  # type: ignore[arg-type]
    if cell >= 20:
        font = min(font_size, cell / 3.2)
        for row, column in np.argwhere(values):
            value = values[row, column]
            colour = "white" if sum(image.to_rgba(value)[:3]) < 1.4 else "black"
            ax.text(
                column, row, number_label(value), ha="center", va="center", color=colour, size=font
            )
    return image
