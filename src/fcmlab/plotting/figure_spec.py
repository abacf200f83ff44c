"""A figure with its words, and its files."""

import io
import re
import textwrap
import warnings
import zlib
from base64 import b64encode
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import Literal

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from fcmlab.plotting.fonts import lettering
from fcmlab.plotting.svg import compact
from fcmlab.report.wording import opening

LETTERS_PER_INCH = 14


@dataclass(frozen=True)
class Plate:
    tabs: tuple[str, ...]
    """The tabs that lead to it, outermost first; empty ones are skipped."""
    title: str
    """The finding."""
    caption: str
    """How to read it."""
    figure: Figure
    section: Literal["ranking", "figures", "maps"] = "figures"
    headline: bool = False
    """Whether its title is among the findings that open the report."""
    group: str = ""
    """The problems that it is about, unless they are all."""

    @property
    def heading(self) -> str:
        return f"{opening(self.group)}: {self.title}" if self.group else self.title


@dataclass(frozen=True)
class Print:
    """A plate that has been saved."""

    plate: Plate
    name: str
    packed: str
    """The SVG, deflated and in base 64, for the page to hold."""


def save(plate: Plate, folder: Path, taken: set[str]) -> Print:
    """Write the plate as SVG and PDF, under a name not yet `taken`."""
    words = " ".join((plate.section.removesuffix("figures"), *plate.tabs)).lower()
    stem = "-".join(re.findall("[a-z0-9]+", words))[:80]
    name = next(one for one in chain([stem], (f"{stem}-{n}" for n in count(2))) if one not in taken)
    taken.add(name)

    figure, drawn = plate.figure, io.BytesIO()
    with rc_context({"svg.hashsalt": name}), warnings.catch_warnings():
        # A letter that no installed font has is a box in the PDF, but still text in the SVG.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        _lay_out(figure, plate.heading)
        figure.savefig(folder / f"{name}.pdf", metadata={"CreationDate": None})
        figure.savefig(drawn, format="svg")
    figure.clear()  # a study may have hundreds
    svg = compact(drawn.getvalue(), plate.heading)
    (folder / f"{name}.svg").write_text(svg, encoding="utf-8", newline="")
    return Print(plate, name, b64encode(zlib.compress(svg.encode(), 9)).decode())


def _lay_out(figure: Figure, heading: str) -> None:
    """Make room for the heading, and fix the layout once for both formats."""
    width, height = figure.get_size_inches()
    lines = textwrap.wrap(heading, int(LETTERS_PER_INCH * width))
    figure.set_figheight(taller := height + 0.15 * len(lines))
    title = figure.suptitle("\n".join(lines), x=0.008, ha="left", **lettering(lines, 9))
    if isinstance(engine := figure.get_layout_engine(), ConstrainedLayoutEngine):
        # Axes of a fixed aspect need further passes to settle.
        for _ in range(1 + 2 * any(ax.get_aspect() != "auto" for ax in figure.axes)):
            engine.execute(figure)
        figure.set_layout_engine(None)
    else:
        title.set_y(1 - 0.04 / taller)
        for ax in figure.axes:  # each keeps its place in inches, a little lower than the heading
            left, bottom, across, up = ax.get_position(original=True).bounds
            ax.set_position((left, bottom * height / taller, across, (up * height - 0.1) / taller))
