"""Format names and numbers as labels for pictures of maps, and measure their size in points."""

import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from fcmlab.dtypes import Floats
from fcmlab.plotting.fonts import shortened, text_properties

LONGEST_NAME = 120
LINE_HEIGHT = 1.2


def wrap_name(name: str, width: int = LONGEST_NAME) -> str:
    """Break a name into lines of about `width` letters.

    A name of more than `LONGEST_NAME` letters first has its middle replaced by an ellipsis.
    """
    whole = shortened(name, LONGEST_NAME)
    longest_word = max(map(len, whole.split()), default=0)
    return textwrap.fill(whole, min(max(width, longest_word), 2 * width), break_on_hyphens=False)


def number_label(number: float, digits: int = 2) -> str:
    """A number as text with `digits` decimals, and a typographic minus sign if it is negative."""
    return f"{number:z.{digits}f}".replace("-", "−")


def label_sizes(labels: list[str], font_size: float) -> Floats:
    """Each label's width and height in points, over (label, 2)."""
    face = FontProperties(family=text_properties(labels)["fontfamily"], size=font_size)
    sizes = []
    for lines in map(str.splitlines, labels):
        widths = [
            text_to_path.get_text_width_height_descent(each, face, False)[0] for each in lines
        ]
        sizes.append((max(widths), LINE_HEIGHT * font_size * len(lines)))
    return np.array(sizes)


def axes_size(ax: Axes) -> Floats:
    """The width and height of the axes, in points."""
    return np.array(ax.get_window_extent().size, np.float64) * (72 / ax.figure.dpi)
