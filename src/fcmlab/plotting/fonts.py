"""Users' names as the labels of a figure: short enough, never math, in a font that has them."""

import logging
from collections.abc import Sequence
from functools import cache
from typing import Any

from matplotlib import font_manager, rcParams

LONGEST_LABEL = 44


def shortened(name: str, longest: int = LONGEST_LABEL) -> str:
    """Cut from the middle, since long names often differ only at one end."""
    tail = longest // 3
    return name if len(name) <= longest else f"{name[: longest - tail - 1]}…{name[-tail:]}"


def text_properties(labels: Sequence[str], size: float | None = None) -> dict[str, Any]:
    """Text properties that print the labels as they are, in installed fonts that have them."""
    families = list(rcParams["font.family"])
    usual = font_manager.findfont(font_manager.FontProperties(family=families))
    missing = set(map(ord, "".join(labels))) - {10, *font_manager.get_font(usual).get_charmap()}
    families += _fonts_for(frozenset(missing)) if missing else []
    sized = {"fontsize": size} if size else {}
    return {"fontfamily": families, "parse_math": False, "usetex": False, **sized}


@cache
def _fonts_for(missing: frozenset[int]) -> list[str]:
    """Matplotlib's Last Resort font, which draws boxes, spares us a warning for every letter."""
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
