"""Find a matrix in a table: which line names its targets, and which column its sources."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np

from fcmlab.errors import InputError
from fcmlab.maps.base import BaseMap, check_concept_count
from fcmlab.maps.formats.inference_metadata import METADATA_PATTERN
from fcmlab.maps.formats.matrix import TITLE_LINES, Lines, Matrix
from fcmlab.maps.formats.words import WeightParser
from fcmlab.tables.limits import MAX_CONCEPTS
from fcmlab.tables.names import comparison_key
from fcmlab.tables.spellings import to_number


def with_matching_labels(lines: Lines, parser: WeightParser) -> Lines:
    """The table with equal row and column labels, where R or pandas made them differ.

    Row numbers are replaced by the header's names, and R's `Rain.fall` by the rows' `Rain fall`.
    """
    top = dict(islice(lines.items(), TITLE_LINES))
    first_line = next(iter(top.values()))
    if any(METADATA_PATTERN.search(cell) for cell in first_line.values()):
        return lines
    leftmost = min(min(cells) for cells in top.values())
    rightmost = max(max(cells) for cells in top.values())
    for column in (leftmost, rightmost):
        labels = {line: cells[column] for line, cells in lines.items() if column in cells}
        changed = _name_numbered_rows(lines, labels, column, parser) or _respell_header(top, labels)
        if changed:
            return lines | changed
    return lines


def _name_numbered_rows(
    lines: Lines, labels: dict[int, str], column: int, parser: WeightParser
) -> Lines:
    """Only the numbered lines, each with a name from the header in place of its number.

    `labels` are the cells of `column`, by line. The result is empty unless the labels count from 0
    or 1 under a header that has as many names. Such numbers to the right of the header are refused.
    """
    for header, cells in islice(lines.items(), TITLE_LINES):
        numbers = {line: to_number(label) for line, label in labels.items() if line > header}
        below = [line for line, number in numbers.items() if number is not None]
        counts = [list(range(start, start + len(below))) for start in (0, 1)]
        if not below or [numbers[line] for line in below] not in counts:
            continue
        names = []
        for position, name in cells.items():
            filled = [lines[line][position] for line in below if position in lines[line]]
            if not parser.are_remarks(filled):
                names.append(name)
        if names and re.fullmatch(r"X|Unnamed: 0|index", names[0]) and len(names) > len(below):
            del names[0]
        if len(names) == len(below) and all(to_number(name) is None for name in names):
            if column > max(cells):  # columns that were moved may no longer match the rows
                raise InputError("the rows have numbers at their end, and no names; name each row")
            return {
                line: lines[line] | {column: name} for line, name in zip(below, names, strict=True)
            }
    return {}


def _respell_header(top: Lines, labels: dict[int, str]) -> Lines:
    """Only the header line, with names such as R's `Rain.fall` spelt as in the row `labels`.

    The header is the first of the lines `top` that has such names. Without one, the result is
    empty.
    """
    spellings = {_r_name(name).lower(): name for name in labels.values() if to_number(name) is None}
    known = set(map(comparison_key, labels.values()))
    for header, cells in top.items():
        respelt = {
            column: spellings[title.lower()]
            for column, title in cells.items()
            if title.lower() in spellings and comparison_key(title) not in known
        }
        if respelt:
            return {header: cells | respelt}
    return {}


def _r_name(name: str) -> str:
    """A name as R's `make.names` spells it: `Rain fall` is `Rain.fall`, and `2nd` is `X2nd`."""
    dotted = re.sub(r"[^\w.]", ".", name)
    return dotted if name[0].isalpha() or name[0] == "." else f"X{dotted}"


def find_matrix(lines: Lines, parser: WeightParser) -> Matrix:
    """The table as a `Matrix`, with the header line and label column that share the most names.

    Any table gives a result, whose `is_certain` and `is_plausible` say whether it really is a
    matrix.
    """
    numbers = list(islice(lines, MAX_CONCEPTS + TITLE_LINES))
    top = {line: lines[line] for line in numbers[:TITLE_LINES]}
    text_counts: Counter[int] = Counter()
    for cells in top.values():
        text_counts.update(column for column, cell in cells.items() if parser.find(cell) is None)
    leftmost = min(min(cells) for cells in top.values())
    label_columns = {leftmost} | {column for column, _ in text_counts.most_common(3)}
    readings = []
    for column in sorted(label_columns):
        labels = [comparison_key(lines[line].get(column, "")) for line in numbers]
        for index, (header, cells) in enumerate(top.items()):
            row_labels = set(labels[index + 1 :])
            next_width = len(lines[numbers[index + 1]]) if row_labels else 0
            for targets in _possible_targets(cells, column, row_labels, next_width):
                names = _possible_names(list(targets.values()), cells.get(column, ""))
                matches = len(row_labels & names)
                readings.append(Matrix(lines, parser, header, column, targets, matches))
    return max(readings, key=lambda reading: reading.matches)


def _possible_targets(
    header: dict[int, str], label_column: int, row_labels: set[str], next_width: int
) -> Iterator[dict[int, str]]:
    """Yield each way to read a header line as the targets' names by column.

    `row_labels` are in lower case, and `next_width` counts the cells on the line below the header.
    """
    matching = {column for column, title in header.items() if comparison_key(title) in row_labels}
    labels_are_last = label_column >= max(header)
    yield {
        column: title
        for column, title in header.items()
        if column != label_column
        and (labels_are_last or column > label_column or column in matching)
    }
    if label_column in matching and len(matching) == len(header) < next_width:
        yield {column + 1: title for column, title in header.items()}  # R omits the corner cell


def _possible_names(labels: list[str], corner: str) -> set[str]:
    """The `comparison_key` of each of a header line's `labels` that may be a concept's name.

    In a line of mostly numbers, the numbers are taken for weights, unless they are distinct whole
    numbers or the `corner` cell shows that fcmlab wrote the file.
    """
    names = set(labels)
    if not METADATA_PATTERN.search(corner):
        numbers = [label for label in labels if to_number(label) is not None]
        are_ids = all(map(str.isdecimal, numbers)) and len(set(numbers)) == len(numbers)
        if not are_ids and len(numbers) >= len(labels) / 2:
            names -= set(numbers)
    return set(map(comparison_key, names))


def read_unlabelled(lines: Lines, parser: WeightParser) -> BaseMap | None:
    """The map in a table without row labels, whose rows are the sources; or None.

    None means that the table is not a full square of weights within [-1, 1], alone or under one
    line of names.
    """
    size = len(next(iter(lines.values())))
    if len(lines) - size not in (0, 1) or any(len(cells) != size for cells in lines.values()):
        return None
    rows = [list(cells.values()) for cells in lines.values()]
    parser = parser.adapted_to({cell for row in rows[-size:] for cell in row})
    weights = []
    for row in rows[-size:]:
        weights.append([parser.find(cell) for cell in row])
        if any(weight is None or abs(weight) > 1 for weight in weights[-1]):
            return None
        check_concept_count(size)
    names = rows[0] if len(rows) > size else None
    if names and any(to_number(name) is not None for name in names):
        return None
    return BaseMap(np.array(weights), names)
