"""A figure with its words, and its files."""

import io
import re
import textwrap
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from fcmlab.maps.drawing import lettering
from fcmlab.report.svg import compact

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
    scope: str = ""


@dataclass(frozen=True)
class Print:
    """A plate that has been saved."""

    plate: Plate
    name: str
    svg: str


def save(plate: Plate, folder: Path, taken: set[str]) -> Print:
    """Write the plate as SVG and PDF, under a name not yet `taken`."""
    words = " ".join((plate.section.removesuffix("figures"), *plate.tabs)).lower()
    name = stem = "-".join(re.findall("[a-z0-9]+", words))[:80]
    for repeat in range(2, len(taken) + 3):
        if name not in taken:
            break
        name = f"{stem}-{repeat}"
    taken.add(name)

    figure, drawn = plate.figure, io.BytesIO()
    title = textwrap.fill(plate.title, int(LETTERS_PER_INCH * figure.get_figwidth()))
    figure.set_figheight(figure.get_figheight() + 0.15 * title.count("\n"))
    figure.suptitle(title, x=0.008, ha="left", **lettering([title], 9))
    with rc_context({"svg.hashsalt": name}), warnings.catch_warnings():
        # A letter that no installed font has is a box in the PDF, but still text in the SVG.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        ConstrainedLayoutEngine().execute(figure)  # once, and not again for each format
        figure.set_layout_engine(None)
        figure.savefig(folder / f"{name}.pdf", metadata={"CreationDate": None})
        figure.savefig(drawn, format="svg")
    figure.clear()  # a study may have hundreds
    svg = compact(drawn.getvalue(), plate.title)
    (folder / f"{name}.svg").write_text(svg, encoding="utf-8", newline="")
    return Print(plate, name, svg)
