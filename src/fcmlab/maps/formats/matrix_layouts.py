"""Finding the matrix in a table: which line and which column hold its names, if any do."""

import re
from collections import Counter
from itertools import islice

import numpy as np

from fcmlab.errors import InputError
from fcmlab.maps.base import BaseMap, check_size
from fcmlab.maps.formats.inference_metadata import STAMP
from fcmlab.maps.formats.matrix import TITLE_LINES, Lines, Matrix
from fcmlab.maps.formats.words import Scale
from fcmlab.tables.limits import MAX_CONCEPTS
from fcmlab.tables.names import folded
from fcmlab.tables.spellings import to_number


def with_matching_labels(lines: Lines, scale: Scale) -> Lines:
    """The table with the same names on both sides, where R or pandas wrote others on one."""
    top = dict(islice(lines.items(), TITLE_LINES))
    if any(STAMP.search(cell) for cell in next(iter(top.values())).values()):
        return lines
    for column in (min(map(min, top.values())), max(map(max, top.values()))):
        labels = {line: cells[column] for line, cells in lines.items() if column in cells}
        if mended := _named_rows(lines, labels, column, scale) or _undotted(top, labels):
            return lines | mended
    return lines


def _named_rows(lines: Lines, labels: dict[int, str], column: int, scale: Scale) -> Lines:
    """Rows that are merely numbered, under as many names, each with its name for its number."""
    for header, cells in islice(lines.items(), TITLE_LINES):
        numbers = {line: to_number(label) for line, label in labels.items() if line > header}
        below = [line for line, number in numbers.items() if number is not None]
        counts = [[*range(start, start + len(below))] for start in (0, 1)]
        if not below or [numbers[line] for line in below] not in counts:
            continue
        filled = {c: [lines[line][c] for line in below if c in lines[line]] for c in cells}
        remarks = {c for c in cells if {*map(scale.find, filled[c])} == {None}}
        names = [name for c, name in cells.items() if c not in remarks]
        if names and re.fullmatch(r"X|Unnamed: 0|index", names[0]) and len(names) > len(below):
            del names[0]
        if len(names) == len(below) and all(to_number(name) is None for name in names):
            if column > max(cells):  # columns that were moved may no longer match the rows
                raise InputError("the rows have numbers at their end, and no names; name each row")
            return {
                line: lines[line] | {column: name} for line, name in zip(below, names, strict=True)
            }
    return {}


def _undotted(top: Lines, labels: dict[int, str]) -> Lines:
    """The header in which R wrote `Rain fall` as `Rain.fall`, spelt as the rows are."""
    spellings = {_r_name(name).lower(): name for name in labels.values() if to_number(name) is None}
    known = {*map(folded, labels.values())}
    for header, cells in top.items():
        dotted = [c for c, title in cells.items() if title.lower() in spellings]
        if mended := {
            c: spellings[cells[c].lower()] for c in dotted if folded(cells[c]) not in known
        }:
            return {header: cells | mended}
    return {}


def _r_name(name: str) -> str:
    """As R's `make.names` spells it."""
    dotted = re.sub(r"[^\w.]", ".", name)
    return dotted if name[0].isalpha() or name[0] == "." else f"X{dotted}"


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
            right = {c: t for c, t in cells.items() if c > column or c in known - {column}}
            is_last = column >= max(cells)
            layouts = [{c: t for c, t in cells.items() if c != column} if is_last else right]
            if column in known and len(known) == len(cells) < len(lines[numbers[index + 1]]):
                layouts.append({c + 1: t for c, t in cells.items()})  # R omits the corner cell
            for targets in layouts:
                matches = len(below & _names_among([*targets.values()], cells.get(column, "")))
                readings.append(Matrix(lines, scale, header, column, targets, matches))
    return max(readings, key=lambda reading: reading.matches)


def _names_among(labels: list[str], corner: str) -> set[str]:
    """Those of a line's labels that may be concepts' names, folded.

    In a line of mostly numbers, those are weights unless they count the concepts.
    """
    if STAMP.search(corner):
        return {*map(folded, labels)}
    numbers = [label for label in labels if to_number(label) is not None]
    counted = all(map(str.isdecimal, numbers)) and len(set(numbers)) == len(numbers)
    names = labels if counted or len(numbers) < len(labels) / 2 else {*labels} - {*numbers}
    return {*map(folded, names)}


def read_unlabelled(lines: Lines, scale: Scale) -> BaseMap | None:
    """A full square of weights within [-1, 1], perhaps under a line of names."""
    rows = [list(cells.values()) for cells in lines.values()]
    size = len(rows[0])
    scale = scale.for_cells({cell for row in rows[-size:] for cell in row})
    if len(rows) - size not in (0, 1) or any(len(row) != size for row in rows):
        return None
    weights = []
    for row in rows[-size:]:
        weights.append([scale.find(cell) for cell in row])
        if any(weight is None or abs(weight) > 1 for weight in weights[-1]):
            return None
        check_size(size)
    names = rows[0] if len(rows) > size else None
    if names and any(to_number(name) is not None for name in names):
        return None
    return BaseMap(np.array(weights), names)
