"""Parsing a file, an array or a pandas object into a DataFrame of numbers in time order.

The source is opened as a `Sheet`, its times are found, its chosen columns become numbers, and its
rows are sorted.
"""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fcmlab.dtypes import Floats
from fcmlab.errors import InputError
from fcmlab.tables import limits
from fcmlab.tables.cells import WORKBOOKS
from fcmlab.tables.masks import first_and_last_true
from fcmlab.tables.options import Column, ReadOptions, format_option
from fcmlab.tables.sheets import binary_formats, delimited, workbooks
from fcmlab.tables.sheets.numerals import check_for_missing_codes, to_floats
from fcmlab.tables.sheets.sheet import Sheet, factorize, is_text, strip_padding
from fcmlab.tables.times.ordering import order_rows
from fcmlab.tables.times.timing import find_times

_RUN_NAME = r"(run|replicate|replication|trial|experiment|episode|trajectory)(id|no|number)?"


def parse_series(source: Any, column: Column | None, options: ReadOptions) -> "pd.Series[float]":
    """As `read_series`, but it takes validated options and logs nothing."""
    return _parse(source, () if column is None else (column,), options, single=True).iloc[:, 0]


def parse_table(
    source: Any, columns: Sequence[Column] | Column | None, options: ReadOptions
) -> pd.DataFrame:
    """As `read_table`, but it takes validated options and logs nothing."""
    if isinstance(columns, str | int):
        columns = [columns]
    return _parse(source, () if columns is None else tuple(columns), options, single=False)


def _parse(
    source: Any, wanted: tuple[Column, ...], options: ReadOptions, single: bool
) -> pd.DataFrame:
    """The `wanted` columns of a file or of values in memory, as numbers in time order.

    If none is wanted, all columns of numbers but times and runs are read; with `single`, there must
    be just one. Any error names the file.
    """
    if not isinstance(source, str | os.PathLike):
        sheet = binary_formats.from_pandas(source, options, wanted)
        return _sheet_to_frame(sheet, wanted, options, single)
    path = Path(source).expanduser()
    limits.check_file(path)
    try:
        return _sheet_to_frame(_read_sheet(path, wanted, options), wanted, options, single)
    except InputError as error:
        named = str(path) in str(error)
        raise InputError(str(error) if named else f"{path.name}: {error}") from None
    finally:
        pa.default_memory_pool().release_unused()


def _read_sheet(path: Path, wanted: tuple[Column, ...], options: ReadOptions) -> Sheet:
    """Read a file as a `Sheet`, in the format that its suffix names."""
    suffix = path.suffix.lower()
    if suffix in WORKBOOKS:
        return workbooks.read_workbook(path, options, wanted)
    if suffix in (".parquet", ".pq"):
        return binary_formats.from_pandas(binary_formats.read_parquet(path), options, wanted)
    if suffix in (".nc", ".nc4", ".cdf", ".netcdf"):
        return binary_formats.from_pandas(binary_formats.read_netcdf(path, wanted), options)
    if suffix in (".json", ".npy", ".mat"):
        raise InputError(f"{suffix} files are not read; use CSV, a workbook, Parquet or NetCDF")
    return delimited.read_delimited(path, options, wanted)


def _sheet_to_frame(
    sheet: Sheet, wanted: tuple[Column, ...], options: ReadOptions, single: bool
) -> pd.DataFrame:
    """A sheet's columns, chosen as in `_parse`, as numbers in time order.

    The reader's notes go into the frame's `attrs`. The sheet is emptied to free its memory.
    """
    columns = [sheet.find(column) for column in wanted]
    if len(set(columns)) < len(columns):
        raise InputError(f"a column is named twice among {sheet.quote_columns(columns)}")
    run = _find_run_column(sheet, options, columns)
    taken = set(columns) if run is None else {*columns, run}
    timing = find_times(sheet, options, taken)
    columns = columns or _default_columns(sheet, timing.columns | taken, single)
    limits.check_count(len(columns), limits.MAX_CONCEPTS, "columns", "choose some by name")
    limits.check_count(len(columns) * len(sheet.lines), limits.MAX_VALUES, "values")
    values = np.empty((len(sheet.lines), len(columns)))
    for place, column in enumerate(columns):
        _parse_column(sheet, column, options, out=values[:, place])
    runs = None if run is None else _run_numbers(sheet, run)
    names = [sheet.names[column] for column in columns]
    sheet.columns = []  # the text is the largest thing in memory
    values, index = order_rows(sheet, values, timing.times, runs, options)
    frame = pd.DataFrame(values, index, names, copy=False)
    if sheet.padded:
        first, last = first_and_last_true(np.asarray(~np.isnan(values).all(axis=1)))
        frame = frame.iloc[first : last + 1]
    frame.attrs = {"notes": tuple(dict.fromkeys(sheet.notes))} if sheet.notes else {}
    return frame


def _parse_column(sheet: Sheet, column: int, options: ReadOptions, out: Floats) -> None:
    """Write a column's numbers into `out`, with NaN for missing values.

    A column of times or without values is an error, as is an undeclared code such as -999.
    """
    if sheet.kinds[column] == "time":
        raise sheet.fault(0, column, "is a time; choose a column of numbers")
    if sheet.kinds[column] == "empty" or np.isnan(to_floats(sheet, column, options, out)).all():
        raise InputError(f"column {sheet.quote_columns([column])} has no values; choose another")
    check_for_missing_codes(sheet, column, out, options)


def _default_columns(sheet: Sheet, excluded: frozenset[int], single: bool) -> list[int]:
    """The positions of the columns of numbers that are not `excluded`; an error if there are none.

    With `single`, there must be just one. Titled columns without numbers go into the sheet's notes.
    """
    others = [i for i in range(len(sheet.columns)) if i not in excluded]
    columns = [i for i in others if sheet.kinds[i] == "number"]
    unused = [i for i in others if sheet.kinds[i] in ("text", "empty") and sheet.words[i]]
    if not columns and unused and all(sheet.kinds[i] == "empty" for i in unused):
        raise InputError(f"there are no values in {sheet.quote_columns(unused)}")
    if not columns:
        raise InputError(
            f"none of the columns {sheet.quote_columns(range(len(sheet.columns)))} is a variable "
            f"of numbers; name one with {format_option('column', 'NAME')}, or give "
            f"{format_option('separator', ';')} or the like"
        )
    if single and len(columns) > 1:
        remedies = [
            f"choose one, such as {format_option('column', sheet.names[columns[0]])}",
            "take all as concepts with read_table (--all-columns)",
        ]
        if sheet.header is None or len(columns) > 3:
            remedies.append(
                f"give {format_option('wrapped', True)} if one series runs along the rows"
            )
        if sheet.header is None and sheet.separator == "," and len(sheet.columns) == 2:
            remedies.append(f"give {format_option('decimal', ',')} if the comma is a decimal mark")
        raise InputError(
            f"columns {sheet.quote_columns(columns)} hold numbers; {', or '.join(remedies)}"
        )
    if unused:
        sheet.notes.append(f"left out {sheet.quote_columns(unused)}: no numbers")
    return columns


def _find_run_column(sheet: Sheet, options: ReadOptions, columns: list[int]) -> int | None:
    """The column that names the runs, or None.

    Without the option `run`, it is a column other than the chosen `columns` that has a name such as
    `run` or `trial`, and at least two rows for each label on average.
    """
    if options.run is not None:
        return None if options.run == "none" else sheet.find(options.run)
    for i, word in enumerate(sheet.words):
        named = re.fullmatch(_RUN_NAME, word) and i not in columns and len(sheet.columns) > 1
        if named and 2 * len(sheet.columns[i].unique()) <= len(sheet.lines):
            return i
    return None


def _run_numbers(sheet: Sheet, column: int) -> NDArray[Any]:
    """Each row's run, numbered from 0 in order of appearance in `column`."""
    cells = sheet.columns[column]
    if cells.null_count:
        row = pc.index(cells.is_null(), True).as_py()
        raise sheet.fault(row, column, "names no run; fill in the run on every row")
    _, numbers = factorize(strip_padding(cells) if is_text(cells) else cells)
    return numbers
