"""Labelled matrices: a row for each source and a column for each target."""

import logging
import re
from collections import Counter
from dataclasses import dataclass, replace
from difflib import get_close_matches

import numpy as np

from fcmlab.dtypes import Floats
from fcmlab.errors import InputError, about
from fcmlab.maps.base import BaseMap, check_size
from fcmlab.maps.formats.inference_metadata import STAMP, Metadata, as_text
from fcmlab.maps.formats.words import DASHES, END_PAIRS, Scale
from fcmlab.tables.limits import MAX_CELLS, check_count
from fcmlab.tables.names import Names, folded, listed, tidy
from fcmlab.tables.spellings import to_number

Lines = dict[int, dict[int, str]]
"""The cells of a table that are not blank, by line number and then by column."""

TITLE_LINES = 30
_SUMMARY = r"(grand |row |column )?(totals?|sum|all|mean|average|centrality|(in|out)?.?degree)"
_note = logging.getLogger("fcmlab").warning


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
        """The label of each line below the header."""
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

    @property
    def is_plausible(self) -> bool:
        """Whether more matches than a number that happens to stand in the top row and below."""
        sources = {*map(folded, self.sources.values())}
        named = any(to_number(t) is None and folded(t) in sources for t in self.targets.values())
        return named or 2 * self.matches > len(self.targets)

    def read(self, heading: str) -> BaseMap:
        """The map, with its concepts in the order of the columns, then of any further rows."""
        targets = self._without_notes()
        check_size(len(targets))
        columns = [tidy(label) for label in targets.values()]
        label, count = Counter(columns).most_common(1)[0]
        if count > 1:
            raise InputError(f"{count} columns are called {label!r}; give each its own name")
        metadata = Metadata.from_text(heading)
        labels = {*self.sources.values()} - {*columns}
        lags = [re.search(r" \(lag (\d{1,9})\)$", label) for label in labels]
        order = max([1, metadata.order, *(int(lag[1]) for lag in lags if lag)])
        check_count(order * len(columns) ** 2, MAX_CELLS, "weights", "use fewer lags")
        features = _feature_names(columns, order)
        rows = self._with_signs(targets)._rows(Names(features), features, targets)
        concepts = [*columns, *sorted(rows.keys() - features, key=[*rows].index)]
        check_size(len(concepts))
        _check_unmatched(rows, columns, concepts[len(columns) :])
        features = _feature_names(concepts, order)
        weights = np.zeros((len(features), len(concepts)))
        for feature, name in enumerate(features):
            weights[feature, : len(columns)] = rows.pop(name, 0)
        lagged = weights[:-1].reshape(-1, len(concepts), len(concepts))
        if re.fullmatch(_SUMMARY, folded(concepts[-1])) and _ends_in_sums(lagged[0], heading):
            raise InputError(f"{concepts[-1]!r} holds sums, not weights; remove its row and column")
        if _rows_are_targets(corner := self.lines[self.header].get(self.label_column, "")):
            _note("note: took the rows for the targets, as the corner cell says %r", corner)
            lagged = lagged.transpose(0, 2, 1)
        return BaseMap(lagged, concepts, metadata.inference, bias=weights[-1])

    def _rows(
        self, names: Names, features: list[str], targets: dict[int, str]
    ) -> dict[str, list[float]]:
        """The weights of each row by its name, as the columns spell it if they do."""
        rows: dict[str, list[float]] = {}
        for line, label in self.sources.items():
            cells, position = self.lines[line], names.find(label)
            name = tidy(label) if position is None else features[position]
            with about(f"line {line}"):
                if name in rows:
                    raise InputError(f"{label!r} has a second row; keep one")
                if position is None:
                    if not any(self._is_edge(cells.get(column, ""), label) for column in targets):
                        continue
                    if not name or re.fullmatch(_SUMMARY, folded(name)):
                        raise InputError(f"row {label!r} has no column; rename or remove it")
                rows[name] = self._row(cells, label, targets)
        return rows

    def _with_signs(self, targets: dict[int, str]) -> "Matrix":
        """This matrix with a scale that knows what a lone dash means here.

        A diagonal of dashes means no edges.
        """
        sources, lines = self.sources, self.lines
        if not any(cell in DASHES for line in sources for cell in lines[line].values()):
            return self
        columns = {folded(name): column for column, name in targets.items()}
        own = {n: columns[folded(name)] for n, name in sources.items() if folded(name) in columns}
        if len(own) > 1 and all(lines[n].get(column) in DASHES for n, column in own.items()):
            lines = lines | {n: lines[n] | {column: ""} for n, column in own.items()}
        cells = {lines[line].get(column, "") for line in sources for column in targets}
        return replace(self, lines=lines, scale=self.scale.for_cells(cells))

    def _row(self, cells: dict[int, str], source: str, targets: dict[int, str]) -> list[float]:
        """The weights on one line. A weight outside the named columns is refused."""
        for column in cells.keys() - targets:
            if column > self.label_column and self.scale.find(cells[column]) is not None:
                raise InputError(
                    f"{cells[column]!r} stands in a column without a name; name the column, "
                    "or look for a separator too many"
                )
        return [self.scale.weight(cells.get(c, ""), source, name) for c, name in targets.items()]

    def _is_edge(self, cell: str, label: str) -> bool:
        """Whether a cell holds a weight other than 0, rather than a part of a note."""
        return not label.startswith("#") and bool(self.scale.find(cell))

    def _without_notes(self) -> dict[int, str]:
        """The targets, less the columns that have no row and hold nothing but remarks."""
        sources = self.sources
        labels = {*map(folded, sources.values())}

        def is_notes(column: int) -> bool:
            cells = [self.lines[line][column] for line in sources if column in self.lines[line]]
            return bool(cells) and all(self.scale.find(cell) is None for cell in cells)

        return {c: t for c, t in self.targets.items() if folded(t) in labels or not is_notes(c)}


def _feature_names(concepts: list[str], order: int) -> list[str]:
    """The label of each row: the concepts, the same for each further lag, and the bias."""
    lagged = [f"{name} (lag {lag})" for lag in range(2, order + 1) for name in concepts]
    bias = "(bias)"
    while bias in concepts:
        bias = f"({bias})"
    return [*concepts, *lagged, bias]


def _check_unmatched(rows: dict[str, list[float]], columns: list[str], extra: list[str]) -> None:
    """Check the concepts that have only a row or only a column.

    A table may lack the rows of pure receivers and the columns of pure drivers.

    That is refused where a slip is likelier: a near spelling, or other empty rows that are there.
    """
    lacking = [name for name in columns if name not in rows]
    weights = np.array([*rows.values()]).reshape(-1, len(columns))
    for name in extra:
        rivals = [other for other in lacking if re.sub(r"\D", "", other) == re.sub(r"\D", "", name)]
        near = get_close_matches(name, rivals, n=1, cutoff=0.8)
        if near or np.abs(rows[name]).max() > 1:
            hint = f" (did you mean {near[0]!r}?)" if near else ""
            raise InputError(f"row {name!r} has no column; rename or remove it{hint}")
    if extra and lacking and not (weights.any(axis=0).all() and weights.any(axis=1).all()):
        raise InputError(
            f"row {extra[0]!r} has no column, and column {lacking[0]!r} no row; give each "
            "concept both, under one name"
        )
    for name in lacking:
        too_large = np.abs(weights[:, columns.index(name)]).max(initial=0) > 1
        has_empty_rows = not weights.any(axis=1).all()
        if too_large or has_empty_rows or re.fullmatch(_SUMMARY, folded(name)):
            raise InputError(
                f"column {name!r} has no row; add one, even if empty, or remove the column"
            )
    if lacking:
        _note("note: found no row for %s, and took that for no edges", listed(lacking))
    if extra:
        _note("note: found no column for %s, and took that for no edges", listed(extra))


def _rows_are_targets(corner: str) -> bool:
    """Whether a corner cell says so, as in `target \\ source`, `to/from` or `columns: cause`."""
    corner = folded(STAMP.sub("", corner))
    acts = r"(influenc|affect|caus|impact|driv)"
    if re.search(rf"^(rows? )?(is |are )?{acts}en?d? by|\bcol(umn)?s? {acts}\w* (on )?row", corner):
        return True
    words = [word.removesuffix("s") for word in re.findall(r"[^\W_]+|[↓\\]", corner)]
    roles = {"source": False, "target": True}
    for source, target in END_PAIRS:
        if {source, target} <= {*words} or len(words) <= 2:
            roles |= {source: False, target: True}
    named = {place: roles[word] for place, word in enumerate(words) if word in roles}
    if not named or words in (["effect"], ["response"]):
        return False
    for place, word in enumerate(words):
        if word in ("row", "↓", "column", "col"):
            is_target = named[min(named, key=lambda other: abs(other - place))]
            return is_target if word in ("row", "↓") else not is_target
    return bool(named[min(named)] != (words[0] == "\\"))


def _ends_in_sums(weights: Floats, heading: str) -> bool:
    """Whether the last row is the sum of the others, in a file that fcmlab did not write."""
    inner, last = weights[:-1, :-1], weights[-1, :-1]
    return (
        not STAMP.search(heading)
        and bool(last.any())
        and any(np.allclose(w.sum(0), last) for w in (inner, np.abs(inner)))
    )


def labelled_rows(fuzzy_map: BaseMap) -> dict[str, list[float]]:
    """The rows of a map's matrix by their labels, with one for the bias if there is any."""
    names = _feature_names([*fuzzy_map.concepts], fuzzy_map.order)
    if len(set(names)) < len(names):
        raise InputError("a concept is named like another's lag; rename it, or write an edge list")
    return dict(zip(names, fuzzy_map.feature_weights.tolist(), strict=False))


def matrix_rows(fuzzy_map: BaseMap) -> list[list[str | float]]:
    """The cells of the table to write, with the inference rule in the corner."""
    corner = f"source \\ target ({as_text(fuzzy_map)})"
    rows: list[list[str | float]] = [[corner, *fuzzy_map.concepts]]
    for name, weights in labelled_rows(fuzzy_map).items():
        rows.append([name, *weights])
    return rows
