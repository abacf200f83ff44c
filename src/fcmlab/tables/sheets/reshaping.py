"""Turning a table whose time runs across into one whose time runs down."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fcmlab.errors import InputError
from fcmlab.tables.cells import Rows
from fcmlab.tables.limits import MAX_COLUMNS, MAX_VALUES, check_count
from fcmlab.tables.sheets.across import YEAR, Across, is_label_column, label_columns
from fcmlab.tables.sheets.sheet import Sheet, fit_to_width, text_columns
from fcmlab.tables.spellings import TOTAL, kind_of, month_number, to_number

NumberedRows = list[tuple[int, list[str]]]
"""Rows of cells, each with its line in the file."""


def reshape_to_time_down(across: Across, lines: NumberedRows) -> Sheet:
    """A sheet with time running down, from all the rows of a table with the layout `across`.

    Comments, repeated headers and rows without values are dropped.
    """
    first, width = min(across.times), max(len(across.header), max(across.times) + 1)
    body = []
    for line, row in lines[across.start :]:
        has_values = any(kind_of(cell) in ("number", "missing") for cell in row[first:])
        if not has_values or row == across.header or row[0].startswith("#"):
            continue
        if any(row[:first]) or "number" in map(kind_of, row):  # not a row of dashes for units
            body.append((line, row + [""] * (width - len(row))))
    longer = [(line, row) for line, row in body if "number" in map(kind_of, row[width:])]
    if longer and across.open_ended:
        end = max(len(row) for _, row in longer)
        times = across.times | dict.fromkeys(range(width, end), "")
        across = replace(across, times=times, part=None)
        if across.wrapped:
            check_count(len(body) * len(times), MAX_VALUES, "values")
            body = [(line, fit_to_width(row, end)) for line, row in body]
    if across.wrapped:
        return _concatenate_rows(across, body)
    if len(body) > 1 and all(month_number(row[0]) for _, row in body[:12]):
        return _concatenate_columns(across, body)
    if longer and not across.open_ended:
        raise InputError(
            f"line {longer[0][0]} has more values than the header has times; give each column a "
            "title, or mend the line"
        )
    return _transpose(across, [row for _, row in body])


def unwrap_rows(rows: pa.ListArray, first_line: int) -> Sheet:
    """A sheet whose one column holds the cells of all `rows`, which start on line `first_line`.

    The empty cells that end a row are dropped.
    """
    cells = rows.flatten()
    row_of_cell = pc.list_parent_indices(rows).to_numpy()
    filled = pc.not_equal(cells, "").to_numpy(zero_copy_only=False)
    last_filled = np.full(len(rows), -1)
    last_filled[row_of_cell[filled]] = np.flatnonzero(filled)
    kept = (
        np.arange(len(cells)) <= last_filled[row_of_cell]
    )  # a row's trailing blanks are no values
    lines = (row_of_cell[kept] + first_line).astype(np.int32)
    return Sheet([pa.chunked_array([cells.filter(kept)])], None, lines)


def _transpose(across: Across, rows: Rows) -> Sheet:
    """A sheet with a column for each of the `rows`, after a column `time` if there are times.

    A last row that is labelled as a total, and is the sum of the others, is dropped with a note.
    """
    check_count(len(rows), MAX_COLUMNS, "series")
    positions = list(across.times)
    timed = any(across.times.values())
    labels = label_columns(across.times, rows)
    names = _series_names([row[labels.start : labels.stop] for row in rows])
    columns = [[row[i] if i < len(row) else "" for i in positions] for row in rows]
    notes = ["took each row for a series, with time running across"]
    if TOTAL.match(" ".join(rows[-1][i] for i in labels).strip()) and _last_is_total(columns):
        notes.append(f"skipped the total {names.pop()!r}")
        columns.pop()
    if timed:
        names, columns = ["time", *names], [[*across.times.values()], *columns]
    lines = np.array(positions, np.int32) + 1
    return Sheet(text_columns(columns), names, lines, "column", notes=notes, padded=True)


def _last_is_total(series: Rows) -> bool:
    """Whether the last series is the sum of the others, judged by their first five values."""
    values = np.array([[to_number(cell) or 0 for cell in cells[:5]] for cells in series])
    return len(series) > 2 and np.allclose(values[:-1].sum(axis=0), values[-1])


def _concatenate_rows(across: Across, body: NumberedRows) -> Sheet:
    """One series from the rows end to end, without rows of totals. A footer is popped off `body`.

    If `across.part` is set, a row's labels and a column's title give each value's time.
    """
    labels = label_columns(across.times, [row for _, row in body])
    while across.part and kind_of(body[-1][1][labels.start]) != kind_of(body[0][1][labels.start]):
        body.pop()  # a footer
    cells = []
    for line, row in body:
        if TOTAL.match(row[0]):
            continue
        for column, time in across.times.items():
            time_cells = [*row[labels.start : labels.stop], time] if across.part else []
            cells.append((line, [*time_cells, row[column]]))
    if not across.part:
        return _single_series_sheet(cells, [], "rows")
    names = fit_to_width(across.header, labels.stop)[labels.start :]
    years = [i for i in labels if YEAR.fullmatch(body[0][1][i])]
    if years and "year" not in map(str.lower, names):
        names[years[-1] - labels.start] = "year"
    return _single_series_sheet(cells, [*names, across.part], "rows")


def _concatenate_columns(across: Across, body: NumberedRows) -> Sheet:
    """One series from a table with a column for each year and a row for each month."""
    cells = [
        (line, [year, row[0], row[column]])
        for column, year in across.times.items()
        for line, row in body
        if month_number(row[0])
    ]
    return _single_series_sheet(cells, ["year", "month"], "columns")


def _single_series_sheet(cells: NumberedRows, time_names: list[str], pieces: str) -> Sheet:
    """A sheet from rows that each hold the parts of a time, named `time_names`, and a value.

    `pieces` is `rows` or `columns`, for the note that says which were joined.
    """
    lines, rows = zip(*cells, strict=True)
    columns = text_columns(zip(*rows, strict=True))
    names = [*time_names, "value"]
    note = f"read the {pieces} one after another, as one series"
    return Sheet(columns, names, np.array(lines, np.int32), notes=[note], padded=True)


def _series_names(labels: Rows) -> list[str]:
    """A name for each row of `labels`, from the first column of text that tells all rows apart.

    Failing that, several columns are joined. A row left without a name is `series 1` or the like.
    """
    columns = [c for i, c in enumerate(zip(*labels, strict=True)) if is_label_column(labels, i)]
    for column in columns:
        if all(column) and len({*column}) == len(column):
            return list(column)
    names = [""] * len(labels)
    for column in columns:
        longer = [f"{name} {cell}".strip() for name, cell in zip(names, column, strict=True)]
        names = longer if len({*longer} - {""}) > len({*names} - {""}) else names
    return [name or f"series {number}" for number, name in enumerate(names, 1)]
