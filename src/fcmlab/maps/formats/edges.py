"""Build a map from a list of edges, for edge lists and graph files alike.

`ColumnRoles` decides which of the edges' columns or attributes hold weights, signs, directions and
lags, and `from_edges` fills the matrices. A *tick* is a cell such as `x`, `yes` or 1.
"""

import logging
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from typing import Self, TypeVar

import numpy as np

from fcmlab.dtypes import Floats
from fcmlab.errors import InputError
from fcmlab.maps.base import BaseMap, check_concept_count, check_order
from fcmlab.maps.formats.inference_metadata import Metadata
from fcmlab.maps.formats.words import DASHES, WeightParser
from fcmlab.tables.names import comparison_key, quote_names
from fcmlab.tables.spellings import to_number

Key = TypeVar("Key")
Columns = dict[str, list[str]]
"""The edges' columns besides source and target, by title. Each has one cell for each edge."""

BIAS = "bias"
"""In place of a lag, this makes the weight a constant input to the target."""
WEIGHT_TITLES = ("weight", "influence", "strength", "value", "w")
UNDIRECTED = "the graph is undirected, and a map needs to know what acts on what"
_KIND_TITLES = ("direction", "type", "effect", "relation")
_SIGN_TITLES = ("sign", "polarity", *_KIND_TITLES, "label", "column")
_REMARKS = r"(edge )?(id|key|index|no|notes?|comments?|description|tags?|url)|networkx.key"
_NO_SIGN_TITLES = ("color", "colour", "category", "group", "confidence", "evidence", "reference")
_FLAG_TITLE = re.compile(r"(?:is[ _.]?)?((?:pos|neg|activat|stimulat|inhibit|repress)\w*)\??")
_TICKS = {"": 0, "no": 0, "false": 0, "x": 1, "yes": 1, "true": 1}
_DIRECTIONS = {"directed", "undirected", "mutual", "bidirectional"}


def pop_title(titles: dict[Key, str], known: Sequence[str]) -> Key | None:
    """Find the title that holds one of the `known` words, delete it from `titles`, return its key.

    Only titles of up to three words count. The title of fewest words wins, and then the one whose
    word comes first in `known`. Without such a title, the result is None.
    """
    fitting = []
    for key, title in titles.items():
        words = re.findall(r"[^\W_]+", comparison_key(title))
        if len(words) <= 3:
            fitting += [(len(words), known.index(word), key) for word in words if word in known]
    if not fitting:
        return None
    key = min(fitting, key=lambda fit: fit[:2])[2]
    del titles[key]
    return key


@dataclass(frozen=True)
class ColumnRoles:
    """The titles of the columns that hold the edges' weights, signs, directions and lags."""

    parser: WeightParser
    weight: str | None
    terms: Sequence[str] = ()
    """A survey's columns, each headed by a weight and ticked where that is the answer."""
    signs: Sequence[str] = ()
    direction: str | None = None
    lag: str | None = None
    flags: Mapping[str, int] = field(default_factory=dict)
    """The yes-or-no columns among `signs`, such as `is_negative`, and the sign that yes means."""

    @classmethod
    def infer(cls, columns: Columns, parser: WeightParser) -> Self:
        """Work out what each column is for, and warn of the columns that are left out.

        Weights and lags are known by their titles, directions by their cells, and signs by both. A
        column that may hold weights or signs, but cannot be read as such, is refused.
        """
        cells = {title: set(column) - {""} for title, column in columns.items()}
        terms = [title for title in cells if _is_term(title, parser)]
        if len(terms) == 1:
            terms = []
        unused = {title: title for title in cells if cells[title] and title not in terms}
        lag = pop_title(unused, ("lag", "delay"))
        direction = next((title for title in unused if _holds_directions(cells[title])), None)
        flags = {}
        for title in unused:
            if sign := _sign_in_title(title, cells[title], parser):
                flags[title] = sign
        signs = [t for t in unused if t in flags or _holds_signs(t, cells[t], parser)]
        unused = {title: title for title in unused if title not in (direction, *signs)}
        weight = None if terms else pop_title(unused, WEIGHT_TITLES)
        unknown = [title for title in unused if not re.fullmatch(_REMARKS, comparison_key(title))]
        if weight is None and not terms:
            weight = _guess_weight_column({title: cells[title] for title in unknown}, signs, parser)
        if weight is None and not terms and not signs:  # an empty column of weights is a fault
            weight = pop_title({title: title for title in cells}, WEIGHT_TITLES)
        weights = cells[signs[0]] if signs else set()
        if weight is not None:
            weights = cells[weight]
        parser = parser.adapted_to(weights)
        left_out = [title for title in unknown if title != weight]
        if left_out:
            if not (signs or terms or any((parser.find(cell) or 0) < 0 for cell in weights)):
                _check_for_hidden_signs({title: columns[title] for title in left_out})
            logging.getLogger("fcmlab").warning(
                "note: left out the edges' %s; to read a column as signs, give its words the "
                "values 1 and -1 with the option `words`",
                quote_names(left_out),
            )
        return cls(parser, weight, terms, signs, direction, lag, flags)

    def weight_of(self, cells: dict[str, str], source: str, target: str) -> float:
        """The signed weight of one edge, from its `cells` by title; ±1 if no column gives a size.

        A missing weight, or a sign that is unknown or contradicts the weight, is refused. `source`
        and `target` are names for the error messages.
        """
        for title, sign in self.flags.items():
            cells = cells | {title: str(sign if _tick_value(cells[title]) else -sign)}
        if self.terms:
            weight = self._ticked_weight(cells)
        elif self.weight is None:
            weight = abs(self.parser.find(cells[self.signs[0]]) or 1) if self.signs else 1.0
        elif self.parser.is_blank(cell := cells[self.weight]):
            raise InputError(f"the weight is missing ({cell!r}); give one, or remove the edge")
        else:
            weight = self.parser.weight(cell, source, target)
        if not weight or not self.signs:
            return weight
        marks = [cells[title] for title in self.signs]
        if weight < 0 and not any(marks):
            return weight
        signs = {self.parser.sign(mark) for mark in marks}
        if signs == {-1}:
            return -abs(weight)
        if signs == {1} and weight > 0:
            return weight
        raise InputError(
            f"{quote_names(marks)} in {quote_names(self.signs)} is no sign for the weight "
            f"{weight:g}, from {source!r} to {target!r}; write + or -, or give the word 1 or -1 "
            "with `words`"
        )

    def lag_of(self, cells: dict[str, str]) -> int:
        """The lag of the edge with these cells: 1 or more, 1 if none is given, and 0 for a bias."""
        cell = comparison_key(cells[self.lag]) if self.lag else ""
        if cell in ("", BIAS):
            return 0 if cell == BIAS else 1
        if (lag := to_number(cell)) is None or lag < 1 or lag % 1:
            raise InputError(
                f"{cell!r:.40} is no lag; write 1 for the next step, or 2, 3 and so on"
            )
        return int(lag)

    def is_mutual(self, cells: dict[str, str]) -> bool:
        """Whether the edge with these cells runs both ways. An undirected edge is refused."""
        direction = comparison_key(cells[self.direction]) if self.direction else ""
        if direction == "undirected":
            raise InputError(f"{UNDIRECTED}; write 'directed', or 'mutual' for an edge each way")
        return direction in ("mutual", "bidirectional")

    def _ticked_weight(self, cells: dict[str, str]) -> float:
        """The weight in the title of the one column of `terms` that is ticked; 0 if none is.

        A tick of -1 reverses the weight's sign. Several ticks are refused.
        """
        if faulty := [cells[term] for term in self.terms if _tick_value(cells[term]) is None]:
            raise InputError(f"{faulty[0]!r:.40} is no tick; write 1 under the answer")
        ticked = [term for term in self.terms if _tick_value(cells[term])]
        if len(ticked) > 1:
            raise InputError(f"{quote_names(ticked)} are all ticked; keep one")
        if not ticked:
            return 0.0
        return (_tick_value(cells[ticked[0]]) or 0) * (self.parser.find(ticked[0]) or 0.0)


def _title_has(title: str, known: Sequence[str]) -> bool:
    """Whether a title of up to three words holds one of the known words."""
    return pop_title({0: title}, known) is not None


def _tick_value(cell: str) -> float | None:
    """1 for a ticked cell, 0 for a blank or a no, -1 for the number -1, and otherwise None."""
    tick = _TICKS.get(cell.lower(), to_number(cell))
    return tick if tick in (0, 1, -1) else None


def _sign_in_title(title: str, cells: set[str], parser: WeightParser) -> int | None:
    """For a yes-or-no column titled like `is_negative`, the sign (±1) that yes means; else None."""
    found = _FLAG_TITLE.fullmatch(comparison_key(title))
    return parser.sign(found[1]) if found and all(_tick_value(c) in (0, 1) for c in cells) else None


def _check_for_hidden_signs(columns: Columns) -> None:
    """Refuse an unused column with just two distinct values, which may be the edges' signs.

    Two numbers are suspect only under a title such as `type`. A title such as `colour` always
    passes.
    """
    for title, cells in columns.items():
        kinds = sorted({*map(comparison_key, cells)} - {""})
        if len(kinds) != 2 or _title_has(title, _NO_SIGN_TITLES):
            continue
        in_words = sum(map(bool, cells)) > 2 and all(to_number(kind) is None for kind in kinds)
        if in_words or _title_has(title, _KIND_TITLES):
            raise InputError(
                f"no edge is negative, and {quote_names(kinds)} in {title!r} may be signs; give "
                "each 1 or -1 with the option `words`, write + and -, or remove the column"
            )


def _holds_directions(cells: set[str]) -> bool:
    """Whether every cell is a word such as `directed` or `mutual`."""
    return all(comparison_key(cell) in _DIRECTIONS for cell in cells)


def _is_term(title: str, parser: WeightParser) -> bool:
    """Whether a title is a weight in words, such as `-VH`."""
    return parser.find(title) is not None and to_number(title) is None


def _holds_signs(title: str, cells: set[str], parser: WeightParser) -> bool:
    """Whether a column, given by its title and its distinct cells, holds the edges' signs.

    A column titled `sign` or `polarity` always does. A dash may be a blank, and 1 may be any
    quantity, so a column of only dashes, or only 1s, counts only under a title such as `type`.
    """
    if _title_has(title, ("sign", "polarity")):
        return True
    if len(cells) > 50:
        return False
    signs = {cell for cell in cells if parser.sign(cell)}
    words = {cell for cell in signs if cell not in DASHES and to_number(cell) is None}
    if _title_has(title, WEIGHT_TITLES):
        return signs == cells and all(to_number(cell) is None for cell in cells)
    if signs == cells:
        titled = _title_has(title, _SIGN_TITLES)
        return titled or bool(words) or len({*map(parser.sign, cells)}) > 1
    return bool(words) and 2 * len(signs) >= len(cells) and not any(map(parser.find, cells - signs))


def _guess_weight_column(
    columns: dict[str, set[str]], signs: list[str], parser: WeightParser
) -> str | None:
    """The title of the column to read as weights when none is called `weight`, or None.

    `columns` has the distinct cells of the unexplained columns. The only one with weights is
    chosen, if they lie in [-1, 1] and its title is `label` or a stand-in such as `column 3`.
    Failing that, any column of weights is an error, and so is any column at all if `signs`, the
    titles of the columns of signs, is empty.
    """
    found = {title: [parser.find(cell) for cell in cells] for title, cells in columns.items()}
    numeric = [title for title, values in found.items() if any(values)]
    untitled = len(numeric) == 1 and re.fullmatch(
        r"(edge )?label|column \d+", comparison_key(numeric[0])
    )
    if untitled and all(abs(value or 0) <= 1 for value in found[numeric[0]]):
        return numeric[0]
    if numeric or (columns and not signs):
        raise InputError(
            f"no column is called 'weight': the edges have {', '.join(columns):.200} but no "
            "'weight'; give one that name, or give its words weights with the option `words`"
        )
    return None


def from_edges(
    concepts: Sequence[str],
    ends: Iterable[tuple[int, int]],
    columns: Columns,
    roles: ColumnRoles,
    metadata: Metadata,
    lines: Sequence[int] = (),
) -> BaseMap:
    """Build a map. `ends` has each edge's source and target, as positions among the `concepts`.

    `columns` has the edges' other cells, and `lines` each edge's line in the file, for messages. An
    edge that is given twice with different weights is refused.
    """
    check_concept_count(len(concepts))
    size = len(concepts)
    by_lag: dict[int, Floats] = {}  # NaN where no edge is given; row 0 of lag 0 is the bias

    def set_weight(lag: int, source: int, target: int, weight: float) -> None:
        """Store one weight, and refuse it if the edge already has another. Lag 0 is the bias."""
        if lag not in by_lag:
            check_order(lag, size)
            by_lag[lag] = np.full((size, size), np.nan)
        given = by_lag[lag].item(source, target)
        if not math.isnan(given) and given != weight:
            raise InputError(
                f"the edge from {concepts[source]!r} to {concepts[target]!r} is given as both "
                f"{given:g} and {weight:g}; keep one, or make a map per expert"
            )
        by_lag[lag][source, target] = weight

    parsed_rows: dict[tuple[str, ...], tuple[int, float, bool]] = {}  # most rows are repeats
    used = [roles.weight, roles.direction, roles.lag, *roles.signs, *roles.terms]
    titles = [title for title in used if title is not None]
    rows = zip(*(columns[title] for title in titles), strict=True) if titles else repeat(())
    for number, ((source, target), row) in enumerate(zip(ends, rows, strict=False)):
        try:
            if row not in parsed_rows:
                cells = dict(zip(titles, row, strict=True))
                weight = roles.weight_of(cells, concepts[source], concepts[target])
                parsed_rows[row] = roles.lag_of(cells), weight, roles.is_mutual(cells)
            lag, weight, mutual = parsed_rows[row]
            set_weight(lag, source if lag else 0, target, weight)
            if mutual and lag:  # a bias has no source to act back on
                set_weight(lag, target, source, weight)
        except InputError as error:
            edge = f"the edge from {concepts[source]!r} to {concepts[target]!r}"
            place = f"line {lines[number]}" if lines else edge
            raise InputError(f"{place}: {error}") from None
    order = max(1, metadata.order, *by_lag)
    check_order(order, size)
    weights = np.zeros((order + 1, size, size))
    for lag, given in by_lag.items():
        weights[lag] = np.nan_to_num(given)
    return BaseMap(weights[1:], concepts, metadata.inference, bias=weights[0, 0])
