"""Cleaning and looking up the names of concepts, columns and sheets."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from fcmlab.errors import InputError


def clean_name(name: object) -> str:
    """The name, trimmed, with one space for each run of whitespace or control characters."""
    return re.sub(r"[\s\x00-\x1f\ufffe\uffff]+", " ", str(name)).strip()


def comparison_key(name: object) -> str:
    """A key for comparing names that ignores case, extra blanks, Unicode form and a final dot."""
    return unicodedata.normalize("NFKC", clean_name(name)).casefold().removesuffix(".")


def make_unique(names: Iterable[str]) -> list[str]:
    """The names, cleaned and unique: a blank becomes `unnamed`; a second `a` becomes `a (2)`."""
    given = [clean_name(name) or "unnamed" for name in names]
    taken, seen = set(given), Counter[str]()
    for position, name in enumerate(given):
        seen[name] += 1
        while seen[name] > 1 and f"{name} ({seen[name]})" in taken:
            seen[name] += 1
        if seen[name] > 1:
            given[position] = f"{name} ({seen[name]})"
    return given


def quote_names(names: Sequence[str]) -> str:
    """Up to 15 of the names, quoted and joined by commas, and a count of the rest."""
    more = f" and {len(names) - 15} more" if len(names) > 15 else ""
    return ", ".join(map(repr, names[:15])) + more


class Names:
    """Looks up a name's position in a list: by exact spelling, or else by `comparison_key`."""

    def __init__(self, names: Iterable[str]) -> None:
        self._exact = {clean_name(name): position for position, name in enumerate(names)}
        alike = Counter(map(comparison_key, self._exact))
        self._loose = {
            comparison_key(name): position
            for name, position in self._exact.items()
            if alike[comparison_key(name)] == 1
        }

    def find(self, name: object) -> int | None:
        """The name's position from 0; None if it is unknown, or fits several names only loosely.

        A name that the list holds twice gives its last position.
        """
        return self._exact.get(clean_name(name), self._loose.get(comparison_key(name)))

    def position(self, name: object, what: str = "concept") -> int:
        """The name's position from 0. An unknown name is an error: "there is no `what` ..."."""
        if (position := self.find(name)) is None:
            raise InputError(f"there is no {what} {name!r}; {self.hint(name)}")
        return position

    def choose(self, name_or_number: object, what: str) -> int:
        """As `position`, but a number that is no name picks by place: 1 gives position 0."""
        text = clean_name(name_or_number)
        if self.find(text) is None and text.isdecimal() and 1 <= int(text) <= len(self._exact):
            return int(text) - 1
        return self.position(text, what)

    def positions(self, names: Iterable[object]) -> list[int]:
        """The position from 0 of each named concept. An unknown or repeated one is an error."""
        given = list(names)
        positions = [self.position(name) for name in given]
        if len(set(positions)) < len(positions):
            raise InputError(f"a concept is given twice among {given}; give it once")
        return positions

    def hint(self, name: object) -> str:
        """For a message: a suggestion of the closest name or, if none is close, a list of names."""
        spellings = {comparison_key(known): known for known in self._exact}
        if nearest := get_close_matches(comparison_key(name), spellings, n=1):
            return f"did you mean {spellings[nearest[0]]!r}?"
        return f"there are {quote_names([*self._exact])}"
