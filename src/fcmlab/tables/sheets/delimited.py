"""Text files and workbooks as a `Sheet`. Python reads the first rows, and Arrow the rest."""

import csv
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
from fcmlab.tables.cells import WHITESPACE, Rows
from fcmlab.tables.names import Names, tidy
from fcmlab.tables.options import Column, ReadOptions, option
from fcmlab.tables.sheets.across import find_across
from fcmlab.tables.sheets.layout import Layout, find_layout
from fcmlab.tables.sheets.reshaping import turned
from fcmlab.tables.sheets.row_filter import WRAPPED, data_rows
from fcmlab.tables.sheets.sheet import Sheet, text_columns
from fcmlab.tables.spellings import kind_of, to_number

_HEAD_BYTES, _HEAD_ROWS = 1_000_000, 1000


def read_delimited(path: Path, options: ReadOptions, wanted: Sequence[Column]) -> Sheet:
    """The data in a text file, which may be compressed."""
    return _sheet(
        cells.read_text(path, limits.MAX_FILE_BYTES, options.sheet).encode(), options, wanted
    )


def read_workbook(path: Path, options: ReadOptions, wanted: Sequence[Column]) -> Sheet:
    """The data in one of a workbook's sheets, read like the same table saved as text."""
    rows = _chosen_sheet(cells.read_sheets(path), options.sheet)
    width = max(map(len, rows))
    limits.check_count(width, limits.MAX_COLUMNS, "columns")
    limits.check_count(width * len(rows), limits.MAX_CELLS, "cells")
    padded = (row + [""] * (width - len(row)) if any(row) else [] for row in rows)
    text = io.StringIO()
    csv.writer(text, delimiter="\t").writerows(map(tidy, row) for row in padded)
    as_text = options.model_copy(update={"separator": "tab"})
    return replace(_sheet(text.getvalue().encode(), as_text, wanted), separator="").in_rows()


def _sheet(raw: bytes, options: ReadOptions, wanted: Sequence[Column]) -> Sheet:
    """The data in a table of UTF-8 text."""
    if b"\r" in raw and raw.count(b"\r") != raw.count(b"\r\n"):
        raw = raw.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    line_count = raw.count(b"\n") + (not raw.endswith(b"\n"))
    if line_count > limits.MAX_VALUES + _HEAD_ROWS:
        limits.check_count(line_count, limits.MAX_VALUES, "lines")
    head = raw[:_HEAD_BYTES].decode(errors="ignore")
    separator = _separator(head, options)
    numbered = list(islice(cells.numbered_rows(io.StringIO(head), separator), _HEAD_ROWS))
    rows = [row[: limits.MAX_COLUMNS + 1] for _, row in numbered]
    if len(raw) > _HEAD_BYTES and len(rows) > 2:
        rows.pop()  # it may be cut short
    if across := find_across(rows, options, wanted):
        limits.check_count(line_count * len(across.times), limits.MAX_VALUES, "values")
        return turned(across, [*cells.numbered_rows(io.StringIO(raw.decode()), separator)])
    layout = find_layout(rows, separator == WHITESPACE, options.header)
    if layout.start == len(rows):
        raise InputError("there are no rows below the header")
    first = numbered[layout.start][0]
    if separator == WHITESPACE:
        if layout.names is None and options.header is None:
            layout = _with_padded_header(layout, head.split("\n", first)[: first - 1])
        raw = _single_spaced(raw)
    if options.wrapped:
        return _unwrapped(raw, first, separator)
    limits.check_count(len(layout.kinds), limits.MAX_COLUMNS, "or more columns", WRAPPED)
    limits.check_count(line_count * len(layout.kinds), limits.MAX_CELLS, "cells")
    table, ragged = _parsed(raw, first, separator, len(layout.kinds))
    del raw
    lines = _line_numbers(table, first, line_count, separator)
    sheet = Sheet(table.columns, layout.names, lines, separator=separator)
    return data_rows(sheet, layout, rows, ragged)


def _chosen_sheet(sheets: dict[str, Rows], wanted: str | int | None) -> Rows:
    """The `wanted` sheet, or else the only one that holds numbers."""
    if wanted is not None:
        name = [*sheets][Names(sheets).choose(wanted, "sheet")]
        sheets = {name: sheets[name]}
    names = [
        name
        for name, rows in sheets.items()
        if sum("number" in map(kind_of, row[:50]) for row in rows[:200]) > 1
    ]
    if not names:
        raise InputError("there are no rows of numbers; formulas must be saved with their values")
    if len(names) > 1:
        raise InputError(
            f"sheets {', '.join(map(repr, names))} hold numbers; "
            f"choose one, such as {option('sheet', names[0])}"
        )
    return sheets[names[0]]


def _separator(head: str, options: ReadOptions) -> str:
    """As `find_separator`, but a comma may be a decimal mark among blanks or in a lone column."""
    if options.separator:
        return {"tab": "\t", "space": WHITESPACE}.get(options.separator, options.separator)
    separator = cells.find_separator(head)
    if separator != ",":
        return separator
    lines = [line.strip() for line in head.splitlines()[:100] if line.strip()]
    plain = [_reads_without_commas(line) for line in lines]
    if True not in plain or not all(plain[plain.index(True) : -2]) or sum(plain) < 2:
        return separator
    above, data = lines[: plain.index(True)], lines[plain.index(True) :]
    starts = [line.partition(",")[0] for line in data[:-2]]
    counts = all(map(str.isdecimal, starts)) and all(
        int(after) - int(before) == 1 for before, after in pairwise(starts)
    )
    if above and "," in above[-1]:
        return WHITESPACE if options.decimal == "," else separator
    lone = (above and not counts) or not all("," in line for line in data[:-2])
    return WHITESPACE if lone or " " in data[0] or options.decimal == "," else separator


def _reads_without_commas(line: str) -> bool:
    """Whether every comma in a line may be a decimal mark."""
    return all(
        kind_of(word) in ("time", "missing") or to_number(word) is not None
        for word in line.split()[:50]
    ) and not re.search(r",\s|\s,|^,|,$", line)


def _with_padded_header(layout: Layout, lines: list[str]) -> Layout:
    """The layout with a header whose names are set apart by two or more blanks, if any.

    Names may hold single blanks where wider ones stand between them.
    """
    for row, line in reversed(list(enumerate(lines))):
        names = re.split(r"\s{2,}|\t", line.strip().lstrip("# "))
        if len(names) == len(layout.kinds) > 1:
            return replace(layout, header=row, names=names)
    return layout


def _single_spaced(raw: bytes) -> bytes:
    """The text with one blank between cells, and none at either end of a line."""
    if b" " not in raw and b"\t" not in raw:
        return raw
    raw = raw.replace(b"\t", b" ").replace(b"\r", b"")
    while b"  " in raw:
        raw = raw.replace(b"     ", b" ").replace(b"  ", b" ")
    return raw.replace(b" \n", b"\n").replace(b"\n ", b"\n").strip(b" ")


def _unwrapped(raw: bytes, first: int, separator: str) -> Sheet:
    """One column of all the cells from line `first` on, row after row."""
    if (count := raw.count(separator.encode())) > 2 * limits.MAX_VALUES:
        limits.check_count(count, limits.MAX_VALUES, "values")
    lines = pc.split_pattern(pa.array([raw.replace(b"\r", b"")], pa.string()), "\n").flatten()
    lines = pc.utf8_rtrim(lines[first - 1 :], separator)
    rows = pc.split_pattern(lines, separator)
    values, parents = rows.flatten(), pc.list_parent_indices(rows).to_numpy()
    filled = pc.not_equal(values, "").to_numpy(zero_copy_only=False)
    last = np.full(len(rows), -1)
    last[parents[filled]] = np.flatnonzero(filled)
    kept = np.arange(len(values)) <= last[parents]  # empty cells at a row's end are no values
    numbers = (parents[kept] + first).astype(np.int32)
    return Sheet([pa.chunked_array([values.filter(kept)])], None, numbers, separator=separator)


def _parsed(
    raw: bytes, first: int, separator: str, width: int
) -> tuple[pa.Table, dict[int, list[str]]]:
    """Every row from line `first` on, cut or padded to `width`; and in full those that were."""
    ragged: dict[int, list[str]] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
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
    return _inserted(table, ragged) if ragged else table, ragged


def _inserted(table: pa.Table, rows: dict[int, list[str]]) -> pa.Table:
    """`table` with `rows`, cut or padded to its width, at their positions in the result."""
    width, count = table.num_columns, np.arange(len(rows))
    columns = ([row[i] if i < len(row) else "" for row in rows.values()] for i in range(width))
    extra = pa.table(text_columns(columns), table.column_names)
    order = np.insert(np.arange(len(table)), [*rows] - count, len(table) + count)
    return pa.concat_tables([table, extra]).take(order)


def _line_numbers(
    table: pa.Table, first: int, line_count: int, separator: str
) -> NDArray[np.int32]:
    """Each row's line in the file, where a quoted cell may span lines."""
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
