"""Reading CSV and other delimited text as a `Sheet`.

The layout is found from the first rows, in Python. Arrow then splits the whole file into cells.
"""

import io
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from fcmlab.errors import InputError
from fcmlab.tables import cells, limits
from fcmlab.tables.cells import WHITESPACE
from fcmlab.tables.options import Column, ReadOptions
from fcmlab.tables.sheets.across import find_across
from fcmlab.tables.sheets.layout import HEAD_ROWS, SheetLayout, find_layout
from fcmlab.tables.sheets.reshaping import NumberedRows, reshape_to_time_down, unwrap_rows
from fcmlab.tables.sheets.row_filter import WRAPPED_REMEDY, keep_data_rows
from fcmlab.tables.sheets.sheet import Sheet, rows_to_columns
from fcmlab.tables.spellings import kind_of, to_number

_HEAD_BYTES = 1_000_000


def read_delimited(path: Path, options: ReadOptions, wanted: Sequence[Column]) -> Sheet:
    """Read a text file, which may be compressed. The `wanted` columns help to tell its layout."""
    raw = cells.read_text(path, limits.MAX_FILE_BYTES, options.sheet).encode()
    if b"\r" in raw and raw.count(b"\r") != raw.count(b"\r\n"):
        raw = raw.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    line_count = _count_lines(raw)
    if line_count > limits.MAX_VALUES + HEAD_ROWS:
        limits.check_count(line_count, limits.MAX_VALUES, "lines")
    head = raw[:_HEAD_BYTES].decode(errors="ignore")
    separator = _choose_separator(head, options)
    numbered = list(islice(cells.numbered_rows(io.StringIO(head), separator), HEAD_ROWS))
    wide = any(len(row) > limits.MAX_COLUMNS for _, row in numbered)
    if len(raw) > _HEAD_BYTES:  # the last row may be cut short
        if wide:
            numbered[-1:] = _starts_of_long_rows(raw, numbered[-1][0], separator)
        elif len(numbered) > 2:
            numbered.pop()
    rows = [row[: limits.MAX_COLUMNS + 1] for _, row in numbered]
    across = find_across(rows, options, wanted)
    if across and wide:  # the layout must cover the whole of each row
        _check_cell_count(_collapse_blanks(raw) if separator == WHITESPACE else raw, separator)
        whole = islice(cells.numbered_rows(io.StringIO(raw.decode()), separator), len(rows))
        across = find_across([row for _, row in whole], options, wanted)
    if across:
        limits.check_count(line_count * len(across.times), limits.MAX_VALUES, "values")
        all_rows = list(cells.numbered_rows(io.StringIO(raw.decode()), separator))
        return reshape_to_time_down(across, all_rows)
    layout = find_layout(rows, separator == WHITESPACE, options.header)
    first = numbered[layout.start][0]
    if separator == WHITESPACE:
        if layout.names is None and options.header is None:
            layout = _with_aligned_header(layout, head.split("\n", first)[: first - 1])
        raw = _collapse_blanks(raw)
    if options.wrapped:
        return _read_wrapped(raw, first, separator)
    limits.check_count(len(layout.kinds), limits.MAX_COLUMNS, "or more columns", WRAPPED_REMEDY)
    limits.check_count(line_count * len(layout.kinds), limits.MAX_CELLS, "cells")
    table, ragged = _split_with_arrow(raw, first, separator, len(layout.kinds))
    del raw
    lines = _line_numbers(table, first, line_count, separator)
    sheet = Sheet(table.columns, layout.names, lines, separator=separator)
    return keep_data_rows(sheet, layout, rows, ragged)


def _starts_of_long_rows(raw: bytes, first: int, separator: str) -> NumberedRows:
    """The cells in the first `_HEAD_BYTES` of each of three lines, from line `first` on."""
    lines = islice(io.BytesIO(raw), first - 1, first + 2)
    starts = ([line[:_HEAD_BYTES].decode(errors="ignore")] for line in lines)
    return [
        (number, next(cells.numbered_rows(start, separator))[1])
        for number, start in enumerate(starts, first)
    ]


def _check_cell_count(raw: bytes, separator: str) -> None:
    """Raise an error if the separators alone show that there are far too many values."""
    if (count := raw.count(separator.encode())) > 2 * limits.MAX_VALUES:
        limits.check_count(count, limits.MAX_VALUES, "values")


def _count_lines(raw: bytes) -> int:
    """The number of lines. NumPy counts them several times as fast as `bytes.count`."""
    blocks = np.array_split(np.frombuffer(raw, np.uint8), len(raw) // 2**18 + 1)
    line_ends = sum(int(np.count_nonzero(block == ord("\n"))) for block in blocks)
    return line_ends if raw.endswith(b"\n") else line_ends + 1


def _choose_separator(head: str, options: ReadOptions) -> str:
    """The separator that the options give, or else the one that `find_separator` finds in `head`.

    If it finds commas that turn out to be decimal marks, the separator is `WHITESPACE`.
    """
    if options.separator:
        return {"tab": "\t", "space": WHITESPACE}.get(options.separator, options.separator)
    separator = cells.find_separator(head)
    if separator != ",":
        return separator
    lines = [line.strip() for line in head.splitlines()[:100] if line.strip()]
    numeric = [_commas_may_be_decimal(line) for line in lines]
    if sum(numeric) < 2:
        return separator
    start = numeric.index(True)
    if not all(numeric[start:-2]):  # the last two lines may be a footer
        return separator
    if options.decimal == ",":
        return WHITESPACE
    above, data = lines[:start], lines[start:-2]
    if above and "," in above[-1]:
        return separator
    first_cells = [line.partition(",")[0] for line in data]
    numbered = all(map(str.isdecimal, first_cells)) and all(
        int(after) - int(before) == 1 for before, after in pairwise(first_cells)
    )
    one_column = (above and not numbered) or not all("," in line for line in data)
    return WHITESPACE if one_column or " " in lines[start] else separator


def _commas_may_be_decimal(line: str) -> bool:
    """Whether a line, split at blanks alone, holds only numbers, times and missing values.

    A comma next to a blank or at either end of the line makes it false.
    """
    return all(
        kind_of(word) in ("time", "missing") or to_number(word) is not None
        for word in line.split()[:50]
    ) and not re.search(r",\s|\s,|^,|,$", line)


def _with_aligned_header(layout: SheetLayout, lines: list[str]) -> SheetLayout:
    """`layout`, with a header if one of the `lines` above the data has a name for each column.

    Here two or more blanks separate the names, so that a name may hold single blanks.
    """
    for row, line in reversed(list(enumerate(lines))):
        names = re.split(r"\s{2,}|\t", line.strip().lstrip("# "))
        if len(names) == len(layout.kinds) > 1:
            return replace(layout, header=row, names=names)
    return layout


def _collapse_blanks(raw: bytes) -> bytes:
    """The text with one blank between cells, and none at either end of a line."""
    if b" " not in raw and b"\t" not in raw:
        return raw
    raw = raw.replace(b"\t", b" ").replace(b"\r", b"")
    while b"  " in raw:
        raw = raw.replace(b"     ", b" ").replace(b"  ", b" ")
    return raw.replace(b" \n", b"\n").replace(b"\n ", b"\n").strip(b" ")


def _read_wrapped(raw: bytes, first: int, separator: str) -> Sheet:
    """A sheet whose one column holds all the cells from line `first` on, row after row."""
    _check_cell_count(raw, separator)
    lines = pc.split_pattern(pa.array([raw.replace(b"\r", b"")], pa.string()), "\n").flatten()
    rows = pc.split_pattern(pc.utf8_rtrim(lines[first - 1 :], separator), separator)
    return replace(unwrap_rows(rows, first), separator=separator)


def _split_with_arrow(
    raw: bytes, first: int, separator: str, width: int
) -> tuple[pa.Table, dict[int, list[str]]]:
    """Split the text from line `first`, counted from 1, into a table of `width` columns of text.

    Rows of another width are cut or padded. Their uncut cells are returned too, by row position.
    """
    ragged: dict[int, list[str]] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        """Keep the text of a row of the wrong width, and tell Arrow to skip the row."""
        ragged[row.number - 1] = [row.text]
        return "skip"

    start = 0
    for _ in range(first - 1):
        start = raw.index(b"\n", start) + 1
    names = [str(i) for i in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(raw)[start:]),
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=False, block_size=max(2**20, 20_000 * width)
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=b'"' in raw,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=width > 1,  # in a lone column, "" is a missing value
            ),
        )
    except pa.ArrowInvalid:
        raise InputError("a row is over a megabyte long; look for an unclosed quote") from None
    ragged = {i: next(cells.numbered_rows(text, separator))[1] for i, text in ragged.items()}
    if ragged:
        table = _insert_rows(table, ragged)
    return table, ragged


def _insert_rows(table: pa.Table, rows: dict[int, list[str]]) -> pa.Table:
    """`table` with `rows` inserted, cut or padded. A row's key is its position in the result."""
    extra = pa.table(rows_to_columns(rows.values(), table.num_columns), table.column_names)
    count = np.arange(len(rows))
    order = np.insert(np.arange(len(table)), [*rows] - count, len(table) + count)
    return pa.concat_tables([table, extra]).take(order)


def _line_numbers(
    table: pa.Table, first: int, line_count: int, separator: str
) -> NDArray[np.int32]:
    """The line on which each row starts, given that the first row is on line `first`.

    `line_count` is the number of lines in the file. A quoted cell may span lines, but it is an
    error if one of these looks like a row of data, since a quote was then left open.
    """
    lines = np.arange(first, first + len(table), dtype=np.int32)
    if first + len(table) > line_count:
        return lines
    for column in table.columns:  # some quoted cells span lines
        breaks = pc.count_substring(column, "\n").fill_null(0).to_numpy()
        lines[1:] += np.cumsum(breaks[:-1], dtype=np.int32)
    mark = re.escape(separator)
    swallowed = rf"\n[-\d][^\n{mark}]*(?:{mark}[^\n{mark}]*){{{min(table.num_columns, 50) - 1}}}"
    for column in table.columns:
        if (row := pc.index(pc.match_substring_regex(column, swallowed), True).as_py()) >= 0:
            raise InputError(f"line {lines[row]} opens a quote that it does not close; remove it")
    return lines
