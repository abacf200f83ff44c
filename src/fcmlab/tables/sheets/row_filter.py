"""The rows of data among those below a header."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fcmlab.dtypes import Flags
from fcmlab.errors import InputError
from fcmlab.tables.cells import WHITESPACE, Rows
from fcmlab.tables.options import option
from fcmlab.tables.sheets.layout import Layout, is_footer
from fcmlab.tables.sheets.sheet import PADDING, Sheet
from fcmlab.tables.spellings import MISSING, kind_of

WRAPPED = f"if one series runs along the rows, give {option('wrapped', True)}"


def data_rows(sheet: Sheet, layout: Layout, head: Rows, ragged: dict[int, list[str]]) -> Sheet:
    """`sheet` without its empty rows, comments, repeated headers and footer."""
    empty, dropped = _rows_without_data(
        sheet, layout, [] if layout.header is None else head[layout.header]
    )
    usual = {cell for row in head[layout.start : (layout.start + len(head)) // 2] for cell in row}
    footer = []
    for row in np.flatnonzero(~dropped)[:0:-1][:100]:
        cut = [(column[row].as_py() or "").strip() for column in sheet.columns]
        if not is_footer(ragged.get(row, cut), layout.kinds, usual):
            break
        dropped[row] = True
        footer.append(sheet.lines[row])
    _check_widths(sheet, {i: row for i, row in ragged.items() if not dropped[i]})
    above = sum(map(any, head[: layout.start])) - (layout.header_rows if layout.names else 0)
    if above > 0:
        sheet.notes.append(f"skipped {above} {sheet.unit}(s) of text above the data")
    if footer:
        sheet.notes.append(f"skipped the text or totals from {sheet.unit} {footer[-1]} on")
    kept = np.flatnonzero(~dropped)
    if not len(kept):
        raise InputError("there are no rows below the header")
    if kept[-1] - kept[0] + 1 == len(kept):
        sheet.columns = [column[kept[0] : kept[-1] + 1] for column in sheet.columns]
    else:
        sheet.columns = [column.filter(pa.array(~dropped)) for column in sheet.columns]
        sheet.after_empty = np.flatnonzero(np.diff(np.cumsum(empty)[kept])) + 1
    sheet.lines = sheet.lines[kept]
    return sheet


def _rows_without_data(sheet: Sheet, layout: Layout, header: list[str]) -> tuple[Flags, Flags]:
    """The rows that are empty or repeat the header; and those together with the comments."""

    def where(test: pa.ChunkedArray, if_null: bool) -> Flags:
        return np.array(test.fill_null(if_null).to_numpy())

    first = sheet.columns[0]
    empty = np.ones(len(first), bool)
    for column in sheet.columns:
        if empty.any():
            empty &= where(pc.ascii_is_space(column), True)
    repeats = np.full(len(first), "text" in map(kind_of, header))
    for column, name in zip(sheet.columns, header, strict=False):
        if name and repeats.any():
            repeats &= where(pc.equal(pc.utf8_trim(column, PADDING), name), False)
    comments = where(pc.starts_with(first, "#"), False)
    if comments.any():
        comments &= ~where(pc.match_substring_regex(first, rf"{MISSING}|^##+$"), False)
        if layout.kinds[0] == "text":  # a label may start with # too
            comments &= where(sheet.columns[-1].is_null(), True)
    return empty | repeats, empty | repeats | comments


def _check_widths(sheet: Sheet, ragged: dict[int, list[str]]) -> None:
    """Refuse a row with too many cells, or too few to tell which they are.

    A row may leave out its last cells only where separators show which ones they are.
    """
    width = len(sheet.columns)
    named = sum(map(bool, sheet.header or []))
    for i, row in ragged.items():
        unsure = sheet.separator == WHITESPACE or sheet.header is None
        if any(row[max(width, len(sheet.header or [])) :]) or (unsure and len(row) < width):
            remedy = "mend the line, marking any missing value as NA"
            if sheet.header is None or named <= 1:
                remedy = f"{WRAPPED}; otherwise {remedy}"
            raise InputError(
                f"line {sheet.lines[i]} has {len(row)} cell(s) where most have {width}; {remedy}"
            )
