"""Make users' names fit to be a figure's labels: shorten them, and find fonts for their letters."""

import logging
from collections.abc import Sequence
from functools import cache
from typing import Any

from matplotlib import font_manager, rcParams

LONGEST_LABEL = 44


def shortened(name: str, longest: int = LONGEST_LABEL) -> str:
    """The name, cut to `longest` characters with an ellipsis if it is longer.

    The cut is in the middle, since long names often differ only at one end.
    """
    tail = longest // 3
    return name if len(name) <= longest else f"{name[: longest - tail - 1]}…{name[-tail:]}"


def text_properties(labels: Sequence[str], size: float | None = None) -> dict[str, Any]:
    """Keyword arguments for matplotlib text that print the labels literally, never as math.

    Fallback fonts are added for any letters that the usual font lacks. `size` is in points.
    """
    families = list(rcParams["font.family"])
    usual = font_manager.findfont(font_manager.FontProperties(family=families))
    letters = set(map(ord, "".join(labels))) - {ord("\n")}
    missing = letters - font_manager.get_font(usual).get_charmap().keys()
    if missing:
        families += _fallback_fonts(frozenset(missing))
    sized = {"fontsize": size} if size else {}
    return {"fontfamily": families, "parse_math": False, "usetex": False, **sized}


@cache
def _fallback_fonts(missing: frozenset[int]) -> list[str]:
    """The names of installed fonts that together have the `missing` code points.

    If no font has some of them, this logs one warning and adds matplotlib's Last Resort font. That
    draws boxes, and keeps matplotlib from warning of each letter.
    """
    fonts = sorted(font_manager.fontManager.ttflist, key=str)
    boxes = [font.name for font in fonts if "Last Resort" in font.name]
    families = []
    for font in fonts:
        if (font.style, font.weight) != ("normal", 400) or font.name in boxes:
            continue
        if found := missing & font_manager.get_font(font.fname).get_charmap().keys():
            families.append(font.name)
            missing = missing.difference(found)
    if not missing:
        return families
    logging.getLogger(__name__).warning(
        "no installed font has %s, so only SVG shows them; install one, such as Noto Sans",
        "".join(map(chr, sorted(missing)))[:20],
    )
    return families + boxes
