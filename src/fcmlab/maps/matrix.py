"""Labelled matrices: a row for each source and a column for each target."""

from collections import Counter
from dataclasses import dataclass

from fcmlab.errors import InputError
from fcmlab.maps import stamp
from fcmlab.maps.fuzzy_map import FuzzyMap, check_size
from fcmlab.maps.names import Names, folded, tidy
from fcmlab.maps.words import Scale

Lines = dict[int, dict[int, str]]
"""The cells of a table that are not blank, by line number and then by column."""

TITLE_LINES = 30


@dataclass(frozen=True)
class Matrix:
    """One way to read a table as a matrix: the labels by column, and by line."""

    lines: Lines
    targets: dict[int, str]
    sources: dict[int, str]
    label_column: int
    matches: int

    @property
    def is_certain(self) -> bool:
        """Whether the labels match too well for the table to be anything else."""
        return self.matches == len({*map(folded, self.targets.values())}) and (
            self.matches > 1 or len(self.sources) == 1
        )

    def read(self, scale: Scale, heading: str) -> FuzzyMap:
        """The map, with its concepts in the order of the columns."""
        targets = self._without_notes(scale)
        check_size(len(targets))
        concepts = [tidy(label) for label in targets.values()]
        label, count = Counter(concepts).most_common(1)[0]
        if count > 1:
            raise InputError(f"{count} columns are called {label!r}; give each its own name")
        names, rows = Names(concepts), dict[int, list[float]]()
        for line, label in self.sources.items():
            cells, source = self.lines[line], names.find(label)
            weighted = (c for c in cells if c > self.label_column and scale.find(cells[c]))
            try:
                if source is None:
                    if any(column in targets for column in weighted):
                        raise InputError(f"row {label!r} has no column; {names.hint(label)}")
                    continue  # a note under the table
                if source in rows:
                    raise InputError(f"{label!r} has a second row; keep one")
                if stray := [c for c in cells.keys() - targets if c > self.label_column]:
                    self._refuse_weights([cells[column] for column in stray], scale)
                rows[source] = [scale.weight(cells.get(c, ""), label, targets[c]) for c in targets]
            except InputError as error:
                raise InputError(f"line {line}: {error}") from None
        if lacking := [name for position, name in enumerate(concepts) if position not in rows]:
            raise InputError(
                f"column {lacking[0]!r} has no row; add one, even if empty, or remove the column"
            )
        return FuzzyMap(
            [rows[source] for source in sorted(rows)], concepts, stamp.from_text(heading)
        )

    def _without_notes(self, scale: Scale) -> dict[int, str]:
        """The targets, less the columns that have no row and hold nothing but remarks."""
        sources = {*map(folded, self.sources.values())}

        def is_notes(column: int) -> bool:
            cells = [self.lines[n][column] for n in self.sources if column in self.lines[n]]
            return bool(cells) and all(scale.find(cell) is None for cell in cells)

        return {c: t for c, t in self.targets.items() if folded(t) in sources or not is_notes(c)}

    @staticmethod
    def _refuse_weights(cells: list[str], scale: Scale) -> None:
        if weight := next(filter(scale.find, cells), None):
            raise InputError(
                f"{weight!r} stands in a column without a name; name the column, "
                "or look for a separator too many"
            )


def find_matrix(lines: Lines, most_lines: int) -> Matrix:
    """The header line and the column of labels that have the most names in common."""
    numbers = list(lines)[:most_lines]
    first = min(min(lines[line]) for line in numbers)
    columns = sorted({first} | {c for line in numbers[:TITLE_LINES] for c in lines[line]})[:3]
    readings = []
    for column in columns:
        labels = [folded(lines[line].get(column, "")) for line in numbers]
        for index, header in enumerate(numbers[:TITLE_LINES]):
            below = set(labels[index + 1 :])
            for shift in (0, 1):  # R leaves out the corner cell, which moves the header left
                targets = {c + shift: t for c, t in lines[header].items() if c + shift > column}
                matches = len(below.intersection(map(folded, targets.values())))
                readings.append((matches, header, column, targets))
    matches, header, column, targets = max(readings, key=lambda reading: reading[0])
    sources = {line: cells.get(column, "") for line, cells in lines.items() if line > header}
    return Matrix(lines, targets, sources, column, matches)


def read_unlabelled(lines: Lines, scale: Scale) -> FuzzyMap | None:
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
    return FuzzyMap(weights, names)


def matrix_rows(fuzzy_map: FuzzyMap) -> list[list[str | float]]:
    corner = f"source \\ target ({stamp.as_text(fuzzy_map.inference)})"
    rows = zip(fuzzy_map.concepts, fuzzy_map.weights.tolist(), strict=True)
    return [[corner, *fuzzy_map.concepts], *([name, *weights] for name, weights in rows)]
