"""Edge lists: a line for each edge, with its source, its target and its weight."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from fcmlab.errors import InputError
from fcmlab.maps.base import BaseMap, check_size
from fcmlab.maps.formats import inference_metadata
from fcmlab.maps.formats.edges import WEIGHT_TITLES, from_edges
from fcmlab.maps.formats.matrix import TITLE_LINES, Lines
from fcmlab.maps.formats.words import Scale
from fcmlab.tables.names import folded, tidy
from fcmlab.tables.spellings import to_number

SOURCE_TITLES = ("source", "from", "cause", "antecedent", "regulator")
TARGET_TITLES = ("target", "to", "effect", "consequent")
EXPERT_TITLES = ("expert", "participant", "respondent", "stakeholder")
SIGN_TITLES = ("sign", "polarity")
SIGNS = {"+": 1, "positive": 1, "1": 1, "+1": 1, "-": -1, "−": -1, "negative": -1, "-1": -1}


@dataclass(frozen=True)
class EdgeList:
    """The lines that hold edges, and what each column is for."""

    lines: Lines
    source: int
    target: int
    weight: int | None = None
    sign: int | None = None
    expert: int | None = None

    def read(self, scale: Scale, heading: str) -> Iterator[tuple[str, BaseMap]]:
        """A map for each expert or, without a column of experts, one whose name is empty."""
        edges: dict[str, list[tuple[str, str, str]]] = {}
        experts, expert = dict[str, str](), ""
        for line, cells in self._without_notes().items():
            try:
                if self.expert is not None:
                    expert = experts.setdefault(folded(cells[self.expert]), cells[self.expert])
                edge = cells[self.source], cells[self.target], self._weight(cells, scale)
            except KeyError as blank:
                raise InputError(
                    f"line {line}: column {blank.args[0] + 1} is blank; fill it, or remove the line"
                ) from None
            except InputError as error:
                raise InputError(f"line {line}: {error}") from None
            edges.setdefault(expert, []).append(edge)
        # People vary the letter case of a name; in a file that fcmlab wrote, it is meant.
        key = tidy if inference_metadata.STAMP.search(heading) else folded
        for expert, own in edges.items():
            spellings = dict.fromkeys(edge[end] for end in (0, 1) for edge in own)
            concepts: dict[str, str] = {}
            for spelling in spellings:
                concepts.setdefault(key(spelling), tidy(spelling))
            check_size(len(concepts))
            positions = {name: position for position, name in enumerate(concepts)}
            at = {spelling: positions[key(spelling)] for spelling in spellings}
            placed = ((at[source], at[target], weight) for source, target, weight in own)
            yield (
                expert,
                from_edges(
                    [*concepts.values()], placed, inference_metadata.from_text(heading), scale
                ),
            )

    def _weight(self, cells: dict[int, str], scale: Scale) -> str:
        cell = "1" if self.weight is None else cells[self.weight]
        if scale.is_blank(cell):
            raise InputError(f"the weight is missing ({cell!r}); give one, or remove the line")
        weight = scale.weight(cell, cells[self.source], cells[self.target])
        if self.sign is None or not weight:
            return cell
        sign = SIGNS.get(folded(cells[self.sign]))
        if sign is None or weight < 0 < sign:
            raise InputError(f"{cells[self.sign]!r} is no sign for {cell!r}; write + or -")
        return repr(sign * abs(weight))

    def _without_notes(self) -> Lines:
        """The lines, less comments and a footer: incomplete lines that name no known concept."""
        needed = {self.source, self.target, self.weight} - {None}
        complete = [line for line, cells in self.lines.items() if needed <= cells.keys()]
        known = {self.lines[line][end] for line in complete for end in (self.source, self.target)}
        if known and self.expert is None:
            check_size(len({*map(folded, known)}))  # before the work of reading a vast list
        last = max(complete, default=0)
        return {
            line: cells
            for line, cells in self.lines.items()
            if needed <= cells.keys()
            or not known.isdisjoint(cells.values())
            or (line < last and not next(iter(cells.values())).startswith("#"))
        }


def find_titled(lines: Lines, scale: Scale) -> EdgeList | None:
    """The edge list under a header that names a source and a target column."""
    for header, cells in islice(lines.items(), TITLE_LINES):
        titles = {column: re.findall(r"[^\W_]+", folded(cell)) for column, cell in cells.items()}
        source, target = _take(titles, SOURCE_TITLES), _take(titles, TARGET_TITLES)
        if source is None or target is None:
            continue
        weight, sign, expert = (
            _take(titles, known) for known in (WEIGHT_TITLES, SIGN_TITLES, EXPERT_TITLES)
        )
        below = {line: row for line, row in lines.items() if line > header and row != cells}
        others = {c for row in below.values() for c in row} - {source, target, sign, expert}
        if weight is None and others:
            weight = min(others)
            values = (scale.find(row.get(weight, "")) for row in below.values())
            if len(others) > 1 or any(value is None or abs(value) > 1 for value in values):
                raise InputError(f"line {header}: no column is called 'weight'; give one that name")
        return EdgeList(below, source, target, weight, sign, expert)
    return None


def _take(titles: dict[int, list[str]], known: tuple[str, ...]) -> int | None:
    """Remove and give the column with the shortest title that holds one of the known words."""
    fitting = [
        (len(words), known.index(word), column)
        for column, words in titles.items()
        for word in words
        if word in known and len(words) <= 3
    ]
    if not fitting:
        return None
    column = min(fitting)[2]
    del titles[column]
    return column


def find_untitled(lines: Lines, scale: Scale) -> EdgeList | None:
    """Three columns that can only be source, target and weight, under any header or none."""
    full = [line for line, cells in lines.items() if len(cells) >= 3]
    edges = (line for line in full if scale.find([*lines[line].values()][2]) is not None)
    first = next(edges, None)
    if first is None or any(len(lines[line]) > 3 for line in full if line >= first):
        return None
    source, target, weight = lines[first]
    below = {line: cells for line, cells in lines.items() if line >= first}
    names = {cells.get(end, "") for cells in below.values() for end in (source, target)}
    numbers = {to_number(name) for name in names - {""} if not name.startswith("#")}
    if numbers != {None} and not all(n is not None and n >= 0 and n % 1 == 0 for n in numbers):
        return None
    # A line above that names a concept is no header, but an edge with a faulty weight.
    above = {n: lines[n] for n in lines if n < first and not names.isdisjoint(lines[n].values())}
    return EdgeList(above | below, source, target, weight)


def edge_rows(fuzzy_map: BaseMap) -> list[list[str | float]]:
    """A concept that is no source gets an edge of weight 0 to itself, which keeps its place."""
    rows: list[list[str | float]] = [
        ["source", "target", "weight", inference_metadata.as_text(fuzzy_map.inference)]
    ]
    for source, weights in zip(fuzzy_map.concepts, fuzzy_map.weights.tolist(), strict=True):
        edges = [edge for edge in zip(fuzzy_map.concepts, weights, strict=True) if edge[1]]
        rows += [[source, target, weight, ""] for target, weight in edges or [(source, 0.0)]]
    return rows
