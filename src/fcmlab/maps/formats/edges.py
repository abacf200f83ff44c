"""A map from its edges, for every format that lists them."""

import logging
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self, TypeVar

import numpy as np

from fcmlab.dtypes import Floats
from fcmlab.errors import InputError
from fcmlab.maps.base import BaseMap, check_size
from fcmlab.maps.formats.inference_metadata import Metadata
from fcmlab.maps.formats.words import DASHES, Scale
from fcmlab.tables.limits import MAX_CELLS, check_count
from fcmlab.tables.names import folded, listed
from fcmlab.tables.spellings import to_number

Key = TypeVar("Key")
Columns = dict[str, list[str]]
"""What a file says about its edges besides their ends: a cell for each edge, by title."""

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


def take_titled(titles: dict[Key, str], known: Sequence[str]) -> Key | None:
    """Remove and give the key of the shortest title that holds one of the known words."""
    fitting = []
    for key, title in titles.items():
        words = re.findall(r"[^\W_]+", folded(title))
        if len(words) <= 3:
            fitting += [(len(words), known.index(word), key) for word in words if word in known]
    if not fitting:
        return None
    key = min(fitting, key=lambda fit: fit[:2])[2]
    del titles[key]
    return key


@dataclass(frozen=True)
class Roles:
    """The titles of the columns that bear on the map."""

    scale: Scale
    weight: str | None
    terms: Sequence[str] = ()
    """A survey's columns, each headed by a weight and ticked where that is the answer."""
    signs: Sequence[str] = ()
    direction: str | None = None
    lag: str | None = None
    flags: Mapping[str, int] = field(default_factory=dict)
    """Those of the `signs` that are ticked where the sign in their title holds."""

    @classmethod
    def of(cls, columns: Columns, scale: Scale) -> Self:
        """Work out what each column is for, and warn of those that are left out.

        Signs and directions are known by their cells, whatever the column is called.
        """
        cells = {title: set(column) - {""} for title, column in columns.items()}
        terms = [title for title in cells if _is_term(title, scale)]
        terms = terms if len(terms) > 1 else []
        left = {t: t for t in cells if cells[t] and t not in terms}
        lag = take_titled(left, ("lag", "delay"))
        direction = next((t for t in left if all(folded(c) in _DIRECTIONS for c in cells[t])), None)
        flags = {
            title: sign for title in left if (sign := _sign_in_title(title, cells[title], scale))
        }
        signs = [t for t in left if t in flags or _holds_signs(t, cells[t], scale)]
        left = {title: title for title in left if title not in (direction, *signs)}
        weight = None if terms else take_titled(left, WEIGHT_TITLES)
        unknown = [title for title in left if not re.fullmatch(_REMARKS, folded(title))]
        if weight is None and not terms:
            weight = _untitled_weights({title: cells[title] for title in unknown}, signs, scale)
        if weight is None and not terms and not signs:  # an empty column of weights is a fault
            weight = take_titled({title: title for title in cells}, WEIGHT_TITLES)
        weights = cells[signs[0]] if signs else set()
        if weight is not None:
            weights = cells[weight]
        scale = scale.for_cells(weights)
        if unknown := [title for title in unknown if title != weight]:
            if not (signs or terms or any((scale.find(cell) or 0) < 0 for cell in weights)):
                _check_for_hidden_signs({title: columns[title] for title in unknown})
            logging.getLogger("fcmlab").warning(
                "note: left out the edges' %s; to read a column as signs, give its words the "
                "values 1 and -1 with the option `words`",
                listed(unknown),
            )
        return cls(scale, weight, terms, signs, direction, lag, flags)

    def weight_of(self, cells: dict[str, str], source: str, target: str) -> float:
        """The weight of the edge with these cells, with its sign."""
        for title, sign in self.flags.items():
            cells = cells | {title: str(sign if _tick(cells[title]) else -sign)}
        if self.terms:
            weight = self._ticked(cells)
        elif self.weight is None:
            weight = abs(self.scale.find(cells[self.signs[0]]) or 1) if self.signs else 1.0
        elif self.scale.is_blank(cell := cells[self.weight]):
            raise InputError(f"the weight is missing ({cell!r}); give one, or remove the edge")
        else:
            weight = self.scale.weight(cell, source, target)
        marks = [cells[title] for title in self.signs]
        if not weight or not marks or (weight < 0 and not any(marks)):
            return weight
        signs = {self.scale.sign(mark) for mark in marks}
        if signs == {-1} or (signs == {1} and weight > 0):
            return abs(weight) if signs == {1} else -abs(weight)
        raise InputError(
            f"{listed(marks)} in {listed(self.signs)} is no sign for the weight {weight:g}, from "
            f"{source!r} to {target!r}; write + or -, or give the word 1 or -1 with `words`"
        )

    def lag_of(self, cells: dict[str, str]) -> int:
        """The lag of the edge with these cells, counted from 1; 0 for a bias."""
        cell = folded(cells[self.lag]) if self.lag else ""
        if cell in ("", BIAS):
            return 0 if cell == BIAS else 1
        if (lag := to_number(cell)) is None or lag < 1 or lag % 1:
            raise InputError(
                f"{cell!r:.40} is no lag; write 1 for the next step, or 2, 3 and so on"
            )
        return int(lag)

    def is_mutual(self, cells: dict[str, str]) -> bool:
        """Whether the edge runs both ways. An undirected one is refused."""
        direction = folded(cells[self.direction]) if self.direction else ""
        if direction == "undirected":
            raise InputError(f"{UNDIRECTED}; write 'directed', or 'mutual' for an edge each way")
        return direction in ("mutual", "bidirectional")

    def _ticked(self, cells: dict[str, str]) -> float:
        """The weight of the one term that is ticked, or 0 if none is."""
        if faulty := [cells[term] for term in self.terms if _tick(cells[term]) is None]:
            raise InputError(f"{faulty[0]!r:.40} is no tick; write 1 under the answer")
        ticked = [term for term in self.terms if _tick(cells[term])]
        if len(ticked) > 1:
            raise InputError(f"{listed(ticked)} are all ticked; keep one")
        if not ticked:
            return 0.0
        return (_tick(cells[ticked[0]]) or 0) * (self.scale.find(ticked[0]) or 0.0)


def _title_has(title: str, known: Sequence[str]) -> bool:
    """Whether a short title holds one of the known words."""
    return take_titled({0: title}, known) is not None


def _tick(cell: str) -> float | None:
    """1 for a ticked cell, -1 for one that also turns the sign, and 0 for an empty one."""
    tick = _TICKS.get(cell.lower(), to_number(cell))
    return tick if tick in (0, 1, -1) else None


def _sign_in_title(title: str, cells: set[str], scale: Scale) -> int | None:
    """The sign in a title such as `is_negative`, over a column of yes and no."""
    found = _FLAG_TITLE.fullmatch(folded(title))
    return scale.sign(found[1]) if found and all(_tick(c) in (0, 1) for c in cells) else None


def _check_for_hidden_signs(columns: Columns) -> None:
    """Refuse a column that sorts the edges into two kinds, which may be their signs."""
    for title, cells in columns.items():
        kinds = sorted({*map(folded, cells)} - {""})
        if len(kinds) != 2 or _title_has(title, _NO_SIGN_TITLES):
            continue
        in_words = sum(map(bool, cells)) > 2 and all(to_number(kind) is None for kind in kinds)
        if in_words or _title_has(title, _KIND_TITLES):
            raise InputError(
                f"no edge is negative, and {listed(kinds)} in {title!r} may be signs; give each "
                "1 or -1 with the option `words`, write + and -, or remove the column"
            )


def _is_term(title: str, scale: Scale) -> bool:
    """Whether a title is a weight in words, such as `-VH`."""
    return scale.find(title) is not None and to_number(title) is None


def _holds_signs(title: str, cells: set[str], scale: Scale) -> bool:
    """Whether a column gives the edges' signs.

    A lone dash may stand for nothing, and 1 for anything, so these need a fitting title.
    """
    if _title_has(title, ("sign", "polarity")):
        return True
    if len(cells) > 50:
        return False
    signs = {cell for cell in cells if scale.sign(cell)}
    words = {cell for cell in signs if cell not in DASHES and to_number(cell) is None}
    if _title_has(title, WEIGHT_TITLES):
        return signs == cells and all(to_number(cell) is None for cell in cells)
    if signs == cells:
        titled = _title_has(title, _SIGN_TITLES)
        return titled or bool(words) or len({*map(scale.sign, cells)}) > 1
    return bool(words) and 2 * len(signs) >= len(cells) and not any(map(scale.find, cells - signs))


def _untitled_weights(columns: dict[str, set[str]], signs: list[str], scale: Scale) -> str | None:
    """The one untitled column, or one of labels, with weights in [-1, 1].

    Without one, it is an error if the other columns could be meant as weights.
    """
    found = {title: [scale.find(cell) for cell in cells] for title, cells in columns.items()}
    numeric = [title for title, values in found.items() if any(values)]
    untitled = len(numeric) == 1 and re.fullmatch(r"(edge )?label|column \d+", folded(numeric[0]))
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
    roles: Roles,
    metadata: Metadata,
    lines: Sequence[int] = (),
) -> BaseMap:
    """The map whose edges run between the positions `ends` among the concepts.

    `lines` has each edge's line in the file, for messages.
    """
    check_size(len(concepts))
    size = len(concepts)
    by_lag: dict[int, Floats] = {}  # NaN where no edge is given

    def put(lag: int, source: int, target: int, weight: float) -> None:
        if lag not in by_lag:
            check_count(lag * size**2, MAX_CELLS, "weights", "use fewer lags")
            by_lag[lag] = np.full((size, size), np.nan)
        given = by_lag[lag].item(source, target)
        if not math.isnan(given) and given != weight:
            raise InputError(
                f"the edge from {concepts[source]!r} to {concepts[target]!r} is given as both "
                f"{given:g} and {weight:g}; keep one, or make a map per expert"
            )
        by_lag[lag][source, target] = weight

    meanings: dict[tuple[str, ...], tuple[int, float, bool]] = {}
    used = [roles.weight, roles.direction, roles.lag, *roles.signs, *roles.terms]
    titles = [title for title in used if title is not None]
    for number, (source, target) in enumerate(ends):
        row = tuple([columns[title][number] for title in titles])
        try:
            if row not in meanings:
                cells = dict(zip(titles, row, strict=True))
                weight = roles.weight_of(cells, concepts[source], concepts[target])
                meanings[row] = roles.lag_of(cells), weight, roles.is_mutual(cells)
            lag, weight, mutual = meanings[row]
            put(lag, source if lag else 0, target, weight)
            if mutual:
                put(lag, target, source, weight)
        except InputError as error:
            edge = f"the edge from {concepts[source]!r} to {concepts[target]!r}"
            place = f"line {lines[number]}" if lines else edge
            raise InputError(f"{place}: {error}") from None
    order = max(1, metadata.order, *by_lag)
    check_count(order * size**2, MAX_CELLS, "weights", "use fewer lags")
    weights = np.zeros((order + 1, size, size))
    for lag, given in by_lag.items():
        weights[lag] = np.nan_to_num(given)
    return BaseMap(weights[1:], concepts, metadata.inference, bias=weights[0, 0])
