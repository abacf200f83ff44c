"""Reading one sheet of an Excel or OpenDocument workbook as a `Sheet`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from fcmlab.errors import InputError
from fcmlab.tables import limits
from fcmlab.tables.cells import Rows, read_sheets
from fcmlab.tables.names import Names
from fcmlab.tables.options import Column, ReadOptions, format_option
from fcmlab.tables.sheets.across import find_across
from fcmlab.tables.sheets.layout import HEAD_ROWS, find_layout
from fcmlab.tables.sheets.reshaping import reshape_to_time_down, unwrap_rows
from fcmlab.tables.sheets.row_filter import keep_data_rows
from fcmlab.tables.sheets.sheet import Sheet, fit_to_width, rows_to_columns
from fcmlab.tables.spellings import kind_of


def read_workbook(path: Path, options: ReadOptions, wanted: Sequence[Column]) -> Sheet:
    """Read the sheet that `options.sheet` picks, or else the workbook's only sheet with numbers.

    The `wanted` columns help to tell its layout.
    """
    rows = _choose_sheet(read_sheets(path), options.sheet)
    width = max(map(len, rows))
    limits.check_count(width, limits.MAX_COLUMNS, "columns")
    limits.check_count(width * len(rows), limits.MAX_CELLS, "cells")
    head = _padded_rows(rows[:HEAD_ROWS], width)
    if across := find_across(head, options, wanted):
        limits.check_count(len(rows) * len(across.times), limits.MAX_VALUES, "values")
        numbered = list(enumerate(_padded_rows(rows, width), 1))
        return reshape_to_time_down(across, numbered).in_rows()
    layout = find_layout(head, spaced=False, header=options.header)
    body = rows[layout.start :]
    if options.wrapped:
        return unwrap_rows(pa.array(body, pa.list_(pa.string())), layout.start + 1).in_rows()
    row_numbers = np.arange(layout.start + 1, len(rows) + 1, dtype=np.int32)
    sheet = Sheet(rows_to_columns(body, width), layout.names, row_numbers, unit="row")
    return keep_data_rows(sheet, layout, head, ragged={})


def _padded_rows(rows: Rows, width: int) -> Rows:
    """The rows as a text file would give them: `width` cells each, and none in an empty row."""
    return [fit_to_width(row, width) if any(row) else [] for row in rows]


def _choose_sheet(sheets: dict[str, Rows], wanted: str | int | None) -> Rows:
    """The rows of the `wanted` sheet, or else of the only sheet that holds numbers."""
    if wanted is not None:
        name = [*sheets][Names(sheets).choose(wanted, "sheet")]
        sheets = {name: sheets[name]}
    names = [name for name, rows in sheets.items() if _holds_numbers(rows)]
    if not names:
        raise InputError("there are no rows of numbers; formulas must be saved with their values")
    if len(names) > 1:
        raise InputError(
            f"sheets {', '.join(map(repr, names))} hold numbers; "
            f"choose one, such as {format_option('sheet', names[0])}"
        )
    return sheets[names[0]]


def _holds_numbers(rows: Rows) -> bool:
    """Whether at least two of a sheet's first 200 rows have a number in their first 50 cells."""
    return sum("number" in map(kind_of, row[:50]) for row in rows[:200]) > 1
