"""Parse weights and signs as experts write them: numbers, or words such as `very strong`."""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache

from fcmlab.errors import InputError
from fcmlab.tables.names import comparison_key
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
SOURCE_TARGET_WORDS = (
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
"""Pairs of words that mean source and target when a header or a corner cell has both."""
BARE_SIGNS = {"+": 1.0, "positive": 1.0, "negative": -1.0}
SIGNED = re.compile(
    r"(?:(?:\+|positive(?:ly)?)|([-−–]|negative(?:ly)?))?[ ,]*(.+?)"
    r"[ ,]*(?:\+|positive|([-−–]|negative))?"
)


class WeightParser:
    """Turns cells into weights. `words` adds to the built-in words, or gives them other values."""

    def __init__(self, words: Mapping[str, float] | None = None) -> None:
        self._user_words = {
            _normalize_word(word): float(value) for word, value in (words or {}).items()
        }
        self._exact_words = (
            dict.fromkeys(NO_EDGE, 0.0) | BARE_SIGNS | MENTAL_MODELER | self._user_words
        )
        self._strengths = STRENGTHS | self._user_words
        self.find = lru_cache(1024)(self._find)  # most cells of a map repeat a few values

    def _find(self, cell: str) -> float | None:
        """The weight that a cell stands for, or None. `find` is this method with a cache."""
        if cell in self._exact_words:
            return self._exact_words[cell]
        if (number := to_number(cell)) is not None:
            return number
        word = _normalize_word(cell)
        if word in self._exact_words:
            return self._exact_words[word]
        signed = SIGNED.fullmatch(word[:100])
        if signed and signed[2] in self._strengths:
            return self._strengths[signed[2]] * (-1 if signed[1] or signed[3] else 1)
        return None

    def sign(self, cell: str) -> int | None:
        """The sign, 1 or -1, that a cell such as "+" or "inhibits" stands for, or None.

        The numbers 1 and -1 count too, and so do the `words` that were given those values.
        """
        word = _normalize_word(cell)
        if (number := self._user_words.get(word, to_number(cell))) in (1, -1):
            return int(number or 0)
        if POSITIVE.fullmatch(word):
            return 1
        return -1 if NEGATIVE.fullmatch(word) else None

    def adapted_to(self, cells: Collection[str]) -> "WeightParser":
        """A parser that reads a lone dash as suits a table of these `cells`; `self` is not changed.

        A lone dash is a negative edge if some cell is only plus signs, or if the table has no other
        edge. Otherwise it is a blank.
        """
        others = [cell for cell in cells if cell not in DASHES]
        if len(others) == len(cells):
            return self
        if any(map(self.find, others)) and not any(set(cell) == {"+"} for cell in others):
            return self
        minus = self._user_words.get("-", -self._exact_words["+"])
        return WeightParser(dict.fromkeys(DASHES, minus) | self._user_words)

    def is_blank(self, cell: str) -> bool:
        """Whether the cell is empty, a dash or NA, and `words` gives it no weight."""
        return cell.lower() in BLANKS and cell.lower() not in self._user_words

    def are_remarks(self, cells: Collection[str]) -> bool:
        """Whether there is at least one cell, and none of the cells is a weight."""
        return bool(cells) and all(self.find(cell) is None for cell in cells)

    def weight(self, cell: str, source: str, target: str) -> float:
        """The weight that a cell stands for, or an error that names the edge's two ends."""
        if (weight := self.find(cell)) is None:
            raise InputError(
                f"{cell!r:.60}, from {source!r} to {target!r}, is no weight; write a number, or "
                "very weak, weak, medium, strong or very strong, with a minus if negative "
                "(the option `words` defines others)"
            )
        return weight


def _normalize_word(word: str) -> str:
    """A word in lower case, with spaces for inner hyphens and underscores; a minus stays."""
    return re.sub(r"(?<=\w)[_-](?=\w)", " ", comparison_key(word))
