"""Labelled matrices: a row for each source and a column for each target."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from fcmlab.dtypes import Floats
from fcmlab.errors import InputError, about
from fcmlab.maps.base import BaseMap, check_size
from fcmlab.maps.formats import inference_metadata
from fcmlab.maps.formats.words import Scale
from fcmlab.tables.limits import MAX_CONCEPTS
from fcmlab.tables.names import Names, folded, tidy
from fcmlab.tables.spellings import to_number

Lines = dict[int, dict[int, str]]
"""The cells of a table that are not blank, by line number and then by column."""

TITLE_LINES = 30


@dataclass(frozen=True)
class Matrix:
    """One way to read a table as a matrix: the targets by column, and the sources by line."""

    lines: Lines
    scale: Scale
    header: int
    label_column: int
    targets: dict[int, str]
    matches: int

    @property
    def sources(self) -> dict[int, str]:
        below = ((line, cells) for line, cells in self.lines.items() if line > self.header)
        return {line: cells.get(self.label_column, "") for line, cells in below}

    @property
    def is_certain(self) -> bool:
        """Whether the labels match too well for an edge list, whose lines name two concepts."""
        if to_number(self.lines[self.header].get(self.label_column, "")) is not None:
            return False
        if self.matches > 2:
            return True
        cells = (self.lines[line].get(c, "") for line in self.sources for c in self.targets)
        return 0 < self.matches == len(self.targets) and None not in map(self.scale.find, cells)

    def read(self, heading: str) -> BaseMap:
        """The map, with its concepts in the order of the columns."""
        targets = self._without_notes()
        check_size(len(targets))
        concepts = [tidy(label) for label in targets.values()]
        label, count = Counter(concepts).most_common(1)[0]
        if count > 1:
            raise InputError(f"{count} columns are called {label!r}; give each its own name")
        names, rows = Names(concepts), dict[int, list[float]]()
        for line, label in self.sources.items():
            cells, source = self.lines[line], names.find(label)
            with about(f"line {line}"):
                if source in rows:
                    raise InputError(f"{label!r} has a second row; keep one")
                if source is not None:
                    rows[source] = self._row(cells, label, targets)
                elif any(self._is_edge(cells.get(column, ""), label) for column in targets):
                    raise InputError(
                        f"row {label!r} has no column; rename or remove it ({names.hint(label)})"
                    )
        if lacking := [name for position, name in enumerate(concepts) if position not in rows]:
            raise InputError(
                f"column {lacking[0]!r} has no row; add one, even if empty, or remove the column"
            )
        weights = np.array([rows[source] for source in sorted(rows)])
        is_total = folded(concepts[-1]) in ("total", "totals", "sum")
        if is_total and not inference_metadata.STAMP.search(heading) and _ends_in_sums(weights):
            raise InputError(f"{concepts[-1]!r} holds sums, not weights; remove its row and column")
        return BaseMap(weights, concepts, inference_metadata.from_text(heading))

    def _row(self, cells: dict[int, str], source: str, targets: dict[int, str]) -> list[float]:
        for column in cells.keys() - targets:
            if column > self.label_column and self.scale.find(cells[column]) is not None:
                raise InputError(
                    f"{cells[column]!r} stands in a column without a name; name the column, "
                    "or look for a separator too many"
                )
        return [self.scale.weight(cells.get(c, ""), source, name) for c, name in targets.items()]

    def _is_edge(self, cell: str, label: str) -> bool:
        """As opposed to a part of a note under the table."""
        return not label.startswith("#") and bool(self.scale.find(cell))

    def _without_notes(self) -> dict[int, str]:
        """The targets, less the columns that have no row and hold nothing but remarks."""
        sources = self.sources
        labels = {*map(folded, sources.values())}

        def is_notes(column: int) -> bool:
            cells = [self.lines[line][column] for line in sources if column in self.lines[line]]
            return bool(cells) and all(self.scale.find(cell) is None for cell in cells)

        return {c: t for c, t in self.targets.items() if folded(t) in labels or not is_notes(c)}


def _ends_in_sums(weights: Floats) -> bool:
    inner, last = weights[:-1, :-1], weights[-1, :-1]
    return bool(last.any()) and any(np.allclose(w.sum(0), last) for w in (inner, np.abs(inner)))


def find_matrix(lines: Lines, scale: Scale) -> Matrix:
    """The header line and the column of labels that have the most names in common."""
    numbers = list(lines)[: MAX_CONCEPTS + TITLE_LINES]
    top = {n: lines[n] for n in numbers[:TITLE_LINES]}
    texts = Counter(c for row in top.values() for c in row if scale.find(row[c]) is None)
    leftmost = min(min(row) for row in top.values())
    readings = []
    for column in sorted({leftmost, *dict(texts.most_common(3))}):
        labels = [folded(lines[line].get(column, "")) for line in numbers]
        for index, (header, cells) in enumerate(top.items()):
            below = set(labels[index + 1 :])
            known = {c for c in cells if folded(cells[c]) in below}
            layouts = [{c: t for c, t in cells.items() if c > column or c in known - {column}}]
            if column in known and len(known) == len(cells) < len(lines[numbers[index + 1]]):
                layouts.append({c + 1: t for c, t in cells.items()})  # R omits the corner cell
            for targets in layouts:
                matches = len(below & _names_among([*targets.values()], cells.get(column, "")))
                readings.append(Matrix(lines, scale, header, column, targets, matches))
    return max(readings, key=lambda reading: reading.matches)


def _names_among(labels: list[str], corner: str) -> set[str]:
    """In a line of mostly numbers, they are weights unless they count the concepts."""
    if inference_metadata.STAMP.search(corner):
        return {*map(folded, labels)}
    numbers = [label for label in labels if to_number(label) is not None]
    counted = all(map(str.isdecimal, numbers)) and len(set(numbers)) == len(numbers)
    names = labels if counted or len(numbers) < len(labels) / 2 else {*labels} - {*numbers}
    return {*map(folded, names)}


def read_unlabelled(lines: Lines, scale: Scale) -> BaseMap | None:
    """A full square of weights within [-1, 1], perhaps under a line of names."""
    rows = [list(cells.values()) for cells in lines.values()]
    size = len(rows[0])
    if len(rows) - size not in (0, 1) or any(len(row) != size for row in rows):
        return None
    weights = []
    for row in rows[-size:]:
        weights.append([scale.find(cell) for cell in row])
        if any(weight is None or abs(weight) > 1 for weight in weights[-1]):
            return None
        check_size(size)
    names = rows[0] if len(rows) > size else None
    if names and any(scale.find(name) is not None for name in names):
        return None
    return BaseMap(weights, names)


def matrix_rows(fuzzy_map: BaseMap) -> list[list[str | float]]:
    corner = f"source \\ target ({inference_metadata.as_text(fuzzy_map.inference)})"
    rows = zip(fuzzy_map.concepts, fuzzy_map.weights.tolist(), strict=True)
    return [[corner, *fuzzy_map.concepts], *([name, *weights] for name, weights in rows)]
