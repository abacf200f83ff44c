"""Dropping the empty rows, comments, repeated headers and footer from below a table's header."""

from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fcmlab.dtypes import Flags
from fcmlab.errors import InputError
from fcmlab.tables.cells import WHITESPACE, Rows
from fcmlab.tables.masks import first_and_last_true
from fcmlab.tables.options import format_option
from fcmlab.tables.sheets.layout import SheetLayout, is_footer
from fcmlab.tables.sheets.sheet import Sheet, strip_padding
from fcmlab.tables.spellings import MISSING, kind_of

WRAPPED_REMEDY = f"if one series runs along the rows, give {format_option('wrapped', True)}"


def keep_data_rows(
    sheet: Sheet, layout: SheetLayout, head: Rows, ragged: dict[int, list[str]]
) -> Sheet:
    """Drop the rows that hold no data from `sheet`, note what was skipped, and return the sheet.

    `head` is the file's first rows, from which `layout` was found. `ragged` has the uncut cells of
    each row with too many or too few, by the row's position in the sheet.
    """
    header = [] if layout.header is None else head[layout.header]
    empty, dropped = _rows_without_data(sheet, layout, header)
    if dropped.all():
        raise InputError("there are no rows below the header")
    usual = {cell for row in head[layout.start : (layout.start + len(head)) // 2] for cell in row}
    footer = _footer_rows(sheet, layout, ragged, dropped, usual)
    dropped[footer] = True
    _check_widths(sheet, {i: row for i, row in ragged.items() if not dropped[i]})
    above = sum(map(any, head[: layout.start])) - (layout.header_rows if layout.names else 0)
    if above > 0:
        sheet.notes.append(f"skipped {above} {sheet.unit}(s) of text above the data")
    if footer:
        line = sheet.lines[footer[-1]]
        sheet.notes.append(f"skipped the text or totals from {sheet.unit} {line} on")
    first, last = first_and_last_true(~dropped)
    if dropped[first:last].any():
        kept = np.flatnonzero(~dropped)
        sheet.columns = [column.filter(pa.array(~dropped)) for column in sheet.columns]
        sheet.after_empty = np.flatnonzero(np.diff(np.cumsum(empty)[kept])) + 1
        sheet.lines = sheet.lines[kept]
    else:  # slices copy nothing
        sheet.columns = [column[first : last + 1] for column in sheet.columns]
        sheet.lines = sheet.lines[first : last + 1]
    return sheet


def _footer_rows(
    sheet: Sheet, layout: SheetLayout, ragged: dict[int, list[str]], dropped: Flags, usual: set[str]
) -> list[int]:
    """The positions of up to 100 remarks and totals that end the sheet, from the last upwards.

    Rows that are already `dropped` are passed over. `usual` is as for `is_footer`.
    """
    first, last = first_and_last_true(~dropped)
    upwards = (row for row in range(last, first, -1) if not dropped[row])
    footer = []
    for row in islice(upwards, 100):
        cells = [(column[row].as_py() or "").strip() for column in sheet.columns]
        if not is_footer(ragged.get(row, cells), layout.kinds, usual):
            break
        footer.append(row)
    return footer


def _rows_without_data(sheet: Sheet, layout: SheetLayout, header: list[str]) -> tuple[Flags, Flags]:
    """Two masks: the rows that are empty or repeat the `header`, and those rows plus comments."""

    def to_flags(test: pa.ChunkedArray, if_null: bool) -> Flags:
        """An Arrow mask as a NumPy one, with `if_null` for its nulls."""
        test = test.fill_null(if_null)
        return np.array(test.to_numpy()) if pc.any(test).as_py() else np.zeros(len(test), bool)

    first = sheet.columns[0]
    empty = np.ones(len(first), bool)
    for column in sheet.columns:
        if empty.any():
            empty &= to_flags(pc.ascii_is_space(column), if_null=True)
    repeats = np.full(len(first), "text" in map(kind_of, header))
    for column, name in zip(sheet.columns, header, strict=False):
        if name and repeats.any():
            # Chunk by chunk, so that the stripped copy of the text stays small.
            equal = [pc.equal(strip_padding(chunk), name) for chunk in column.chunks]
            repeats &= to_flags(pa.chunked_array(equal, pa.bool_()), if_null=False)
    comments = to_flags(pc.starts_with(first, "#"), if_null=False)
    if comments.any():
        comments &= ~to_flags(pc.match_substring_regex(first, rf"{MISSING}|^##+$"), if_null=False)
        if layout.kinds[0] == "text":  # a label may start with # too
            comments &= to_flags(sheet.columns[-1].is_null(), if_null=True)
    return empty | repeats, empty | repeats | comments


def _check_widths(sheet: Sheet, ragged: dict[int, list[str]]) -> None:
    """Raise an error for a `ragged` row with too many cells, or too few to tell which are absent.

    A short row is allowed only if the sheet has a header and its separator is not blanks.
    """
    width = len(sheet.columns)
    named = sum(map(bool, sheet.header or []))
    for i, row in ragged.items():
        unsure = sheet.separator == WHITESPACE or sheet.header is None
        if any(row[max(width, len(sheet.header or [])) :]) or (unsure and len(row) < width):
            remedy = "mend the line, marking any missing value as NA"
            if sheet.header is None or named <= 1:
                remedy = f"{WRAPPED_REMEDY}; otherwise {remedy}"
            raise InputError(
                f"line {sheet.lines[i]} has {len(row)} cell(s) where most have {width}; {remedy}"
            )
