"""Weights as experts write them: numbers, or words from very weak to very strong."""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache

from fcmlab.errors import InputError
from fcmlab.tables.names import folded
from fcmlab.tables.spellings import to_number

DASHES = ("-", "−", "–", "—")
BLANKS = ("", *DASHES, "na", "n/a", "nan")
NO_EDGE = (*BLANKS, "none", "zero", "no causality")
# Each word is the centre of one of five equal bands.
STRENGTHS = {
    **dict.fromkeys(("very weak", "very low", "vl"), 0.1),
    **dict.fromkeys(("weak", "low", "l"), 0.3),
    **dict.fromkeys(("medium", "moderate", "m"), 0.5),
    **dict.fromkeys(("strong", "high", "h"), 0.7),
    **dict.fromkeys(("very strong", "very high", "vh"), 0.9),
}
MENTAL_MODELER = {"h+": 1.0, "m+": 0.62, "l+": 0.25, "h-": -1.0, "m-": -0.62, "l-": -0.25}
_NOUN = r"(?: (?:influence|effect|impact|link|relation(?:ship)?|direction|regulation))?"
POSITIVE = re.compile(
    r"(?:\(?\+\)?|↑|--?>|pos(iti\w+)?|plus|up|more|same|s|direct|adds to|excitatory|up ?regulat\w+"
    rf"|(increas|activat|promot|stimulat|enhanc|rais|reinforc)(e[sd]?|ion|ing|or)){_NOUN}"
)
NEGATIVE = re.compile(
    r"(?:\(?[-−–—]\)?|↓|--?\||neg(ati\w+)?|minus|down|less|opposite|o|inverse|subtracts from"
    r"|down ?regulat\w+|(decreas|reduc|inhibit|repress|suppress|lower|balanc)"
    rf"(e?[sd]?|t?ion|ing|ory?)){_NOUN}"
)
END_PAIRS = (
    ("from", "to"),
    ("cause", "effect"),
    ("antecedent", "consequent"),
    ("influencing", "influenced"),
    ("affecting", "affected"),
    ("sender", "receiver"),
    ("transmitter", "receiver"),
    ("predictor", "response"),
    ("independent", "dependent"),
    ("origin", "destination"),
)
"""Other words for a source and its target, which mean so when they come together."""
BARE_SIGNS = {"+": 1.0, "positive": 1.0, "negative": -1.0}
SIGNED = re.compile(
    r"(?:(?:\+|positive(?:ly)?)|([-−–]|negative(?:ly)?))?[ ,]*(.+?)"
    r"[ ,]*(?:\+|positive|([-−–]|negative))?"
)


class Scale:
    """Turns cells into weights. `words` adds to the built-in words, or gives them other values."""

    def __init__(self, words: Mapping[str, float] | None = None) -> None:
        self._own = {_plain(word): float(value) for word, value in (words or {}).items()}
        self._whole = dict.fromkeys(NO_EDGE, 0.0) | BARE_SIGNS | MENTAL_MODELER | self._own
        self._strengths = STRENGTHS | self._own
        self.find = lru_cache(1024)(self._find)  # most cells of a map repeat a few values

    def _find(self, cell: str) -> float | None:
        """The weight that a cell stands for, or None."""
        if cell in self._whole:
            return self._whole[cell]
        if (number := to_number(cell)) is not None:
            return number
        word = _plain(cell)
        if word in self._whole:
            return self._whole[word]
        signed = SIGNED.fullmatch(word[:100])
        if signed and signed[2] in self._strengths:
            return self._strengths[signed[2]] * (-1 if signed[1] or signed[3] else 1)
        return None

    def sign(self, cell: str) -> int | None:
        """1 or -1 for a bare sign, such as "+" or "inhibits", or a cell worth ±1; else None."""
        word = _plain(cell)
        if (number := self._own.get(word, to_number(cell))) in (1, -1):
            return int(number or 0)
        if POSITIVE.fullmatch(word):
            return 1
        return -1 if NEGATIVE.fullmatch(word) else None

    def for_cells(self, cells: Collection[str]) -> "Scale":
        """The scale for a table of these cells.

        A lone dash is a negative edge beside lone plus signs, or if the table has no other edge.
        Among numbers it means nothing.
        """
        others = [cell for cell in cells if cell not in DASHES]
        if len(others) == len(cells):
            return self
        if any(map(self.find, others)) and not any(set(cell) == {"+"} for cell in others):
            return self
        minus = self._own.get("-", -self._whole["+"])
        return Scale(dict.fromkeys(DASHES, minus) | self._own)

    def is_blank(self, cell: str) -> bool:
        """Whether the cell is empty, a dash or NA, and `words` gives it no weight."""
        return cell.lower() in BLANKS and cell.lower() not in self._own

    def weight(self, cell: str, source: str, target: str) -> float:
        """The weight that a cell stands for. If it has none, the error names the edge."""
        if (weight := self.find(cell)) is None:
            raise InputError(
                f"{cell!r:.60}, from {source!r} to {target!r}, is no weight; write a number, or "
                "very weak, weak, medium, strong or very strong, with a minus if negative "
                "(the option `words` defines others)"
            )
        return weight


def _plain(word: str) -> str:
    """A word in lower case, with spaces for inner hyphens and underscores; a minus stays."""
    return re.sub(r"(?<=\w)[_-](?=\w)", " ", folded(word))
