"""Turning a table whose time runs across into one whose time runs down."""

import numpy as np

from fcmlab.tables.cells import Rows
from fcmlab.tables.limits import MAX_COLUMNS, check_count
from fcmlab.tables.sheets.across import YEAR, Across, is_label_column, label_columns
from fcmlab.tables.sheets.sheet import Sheet, text_columns
from fcmlab.tables.spellings import TOTAL, kind_of, month_number, to_number

Lines = list[tuple[int, list[str]]]
"""Rows of cells, each with its line in the file."""


def turned(across: Across, lines: Lines) -> Sheet:
    """The sheet, with time running down, for all the `lines` of a table where it runs across."""
    first, width = min(across.times), max(len(across.header), max(across.times) + 1)
    body = [
        (line, row + [""] * (width - len(row)))
        for line, row in lines[across.start :]
        if any(kind_of(cell) in ("number", "missing") for cell in row[first:])
        if row != across.header and not row[0].startswith("#")
        if any(row[:first]) or "number" in map(kind_of, row)  # not a row of dashes for units
    ]
    if across.folded:
        return _rows_in_turn(across, body)
    if len(body) > 1 and all(month_number(row[0]) for _, row in body[:12]):
        return _columns_in_turn(across, body)
    return _transposed(across, [row for _, row in body])


def _transposed(across: Across, rows: Rows) -> Sheet:
    """A series from each row."""
    check_count(len(rows), MAX_COLUMNS, "series")
    positions, timed = [*across.times], any(across.times.values())
    if not timed:  # a row may run on past those that were seen at first
        positions += range(min(map(len, rows)), max(map(len, rows)))
    labels = label_columns(across.times, rows)
    names = _series_names([row[labels.start : labels.stop] for row in rows])
    columns = [[row[i] if i < len(row) else "" for i in positions] for row in rows]
    notes = ["took each row for a series, with time running across"]
    if TOTAL.match(" ".join(rows[-1][i] for i in labels).strip()) and _ends_in_sums(columns):
        notes.append(f"skipped the total {names.pop()!r}")
        columns.pop()
    if timed:
        names, columns = ["time", *names], [[*across.times.values()], *columns]
    lines = np.array(positions, np.int32) + 1
    return Sheet(text_columns(columns), names, lines, "column", notes=notes, padded=True)


def _ends_in_sums(series: Rows) -> bool:
    """Whether the last series is the sum of the others, by their first values."""
    values = np.array([[to_number(cell) or 0 for cell in cells[:5]] for cells in series])
    return len(series) > 2 and np.allclose(values[:-1].sum(axis=0), values[-1])


def _rows_in_turn(across: Across, body: Lines) -> Sheet:
    """One series, with a row's labels and a column's title to tell the time of each value."""
    labels = label_columns(across.times, [row for _, row in body])
    while across.part and kind_of(body[-1][1][labels.start]) != kind_of(body[0][1][labels.start]):
        body.pop()  # a footer
    cells = [
        (
            line,
            [*row[labels.start : labels.stop], time, row[column]] if across.part else [row[column]],
        )
        for line, row in body
        if not TOTAL.match(row[0])
        for column, time in across.times.items()
    ]
    if not across.part:
        return _one_series(cells, [], "rows")
    names = [*across.header, *[""] * labels.stop][labels.start : labels.stop]
    years = [i for i in labels if YEAR.fullmatch(body[0][1][i])]
    if years and "year" not in map(str.lower, names):
        names[years[-1] - labels.start] = "year"
    return _one_series(cells, [*names, across.part], "rows")


def _columns_in_turn(across: Across, body: Lines) -> Sheet:
    """One series, from a column for each year and a row for each month."""
    cells = [
        (line, [year, row[0], row[column]])
        for column, year in across.times.items()
        for line, row in body
        if month_number(row[0])
    ]
    return _one_series(cells, ["year", "month"], "columns")


def _one_series(cells: Lines, time_names: list[str], pieces: str) -> Sheet:
    """The sheet whose rows each hold the parts of a time, and then a value."""
    lines, rows = zip(*cells, strict=True)
    columns, names = text_columns(zip(*rows, strict=True)), [*time_names, "value"]
    note = f"read the {pieces} one after another, as one series"
    return Sheet(columns, names, np.array(lines, np.int32), notes=[note], padded=True)


def _series_names(labels: Rows) -> list[str]:
    """A name for each row: its first label that tells the rows apart, or several joined."""
    columns = [c for i, c in enumerate(zip(*labels, strict=True)) if is_label_column(labels, i)]
    for column in columns:
        if all(column) and len({*column}) == len(column):
            return list(column)
    names = [""] * len(labels)
    for column in columns:
        longer = [f"{name} {cell}".strip() for name, cell in zip(names, column, strict=True)]
        names = longer if len({*longer} - {""}) > len({*names} - {""}) else names
    return [name or f"series {number}" for number, name in enumerate(names, 1)]
