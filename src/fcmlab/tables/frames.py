"""From a file or a pandas object to a frame of numbers in time order."""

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

from fcmlab.errors import InputError
from fcmlab.tables import limits
from fcmlab.tables.cells import WORKBOOKS
from fcmlab.tables.options import Column, ReadOptions, option
from fcmlab.tables.sheets import binary_formats, delimited
from fcmlab.tables.sheets.numerals import check_for_codes, to_floats
from fcmlab.tables.sheets.sheet import PADDING, Sheet, is_text
from fcmlab.tables.times.ordering import arranged
from fcmlab.tables.times.timing import find_timing

_RUNS = r"(run|replicate|replication|trial|experiment|episode|trajectory)(id|no|number)?"


def series_of(source: Any, column: Column | None, options: ReadOptions) -> "pd.Series[float]":
    """As `read_series`, with checked options and without logging."""
    return _read(source, () if column is None else (column,), options, single=True).iloc[:, 0]


def table_of(
    source: Any, columns: Sequence[Column] | Column | None, options: ReadOptions
) -> pd.DataFrame:
    """As `read_table`, with checked options and without logging."""
    if isinstance(columns, str | int):
        columns = [columns]
    return _read(source, () if columns is None else tuple(columns), options, single=False)


def _read(
    source: Any, wanted: tuple[Column, ...], options: ReadOptions, single: bool
) -> pd.DataFrame:
    """The `wanted` columns, or the `single` or all variables. An error names the file."""
    if not isinstance(source, str | os.PathLike):
        return _frame(binary_formats.from_pandas(source, options, wanted), wanted, options, single)
    path = Path(source).expanduser()
    limits.check_file(path)
    try:
        return _frame(_open(path, wanted, options), wanted, options, single)
    except InputError as error:
        named = str(path) in str(error)
        raise InputError(str(error) if named else f"{path.name}: {error}") from None
    finally:
        pa.default_memory_pool().release_unused()


def _open(path: Path, wanted: tuple[Column, ...], options: ReadOptions) -> Sheet:
    """The sheet in a file, by the format that its suffix names."""
    suffix = path.suffix.lower()
    if suffix in WORKBOOKS:
        return delimited.read_workbook(path, options, wanted)
    if suffix in (".parquet", ".pq"):
        return binary_formats.from_pandas(binary_formats.read_parquet(path), options, wanted)
    if suffix in (".nc", ".nc4", ".cdf", ".netcdf"):
        return binary_formats.from_pandas(binary_formats.read_netcdf(path, wanted), options)
    if suffix in (".json", ".npy", ".mat"):
        raise InputError(f"{suffix} files are not read; use CSV, a workbook, Parquet or NetCDF")
    return delimited.read_delimited(path, options, wanted)


def _frame(
    sheet: Sheet, wanted: tuple[Column, ...], options: ReadOptions, single: bool
) -> pd.DataFrame:
    """The chosen columns of a sheet as numbers in time order, with the notes in `attrs`."""
    columns = [sheet.find(column) for column in wanted]
    if len(set(columns)) < len(columns):
        raise InputError(f"a column is named twice among {sheet.listed(columns)}")
    run = _run_column(sheet, options, columns)
    taken = {*columns, *([] if run is None else [run])}
    timing = find_timing(sheet, options, taken)
    columns = columns or _variables(sheet, timing.columns | taken, single)
    limits.check_count(len(columns), limits.MAX_CONCEPTS, "columns", "choose some by name")
    limits.check_count(len(columns) * len(sheet.lines), limits.MAX_VALUES, "values")
    values = np.empty((len(sheet.lines), len(columns)))
    for place, column in enumerate(columns):
        if sheet.kinds[column] == "time":
            raise sheet.fault(0, column, "is a time; choose a column of numbers")
        if sheet.kinds[column] != "empty":
            values[:, place] = to_floats(sheet, column, options)
        if sheet.kinds[column] == "empty" or np.isnan(values[:, place]).all():
            raise InputError(f"column {sheet.listed([column])} has no values; choose another")
        check_for_codes(sheet, column, values[:, place], options)
    runs = None if run is None else _run_labels(sheet, run)
    names = [sheet.names[column] for column in columns]
    sheet.columns = []  # the text is the largest thing in memory
    values, index = arranged(sheet, values, timing.times, runs, options)
    frame = pd.DataFrame(values, index, names, copy=False)
    if sheet.padded:
        known = np.flatnonzero(~np.isnan(values).all(axis=1))
        frame = frame.iloc[known[0] : known[-1] + 1]
    frame.attrs = {"notes": tuple(dict.fromkeys(sheet.notes))} if sheet.notes else {}
    return frame


def _variables(sheet: Sheet, excluded: frozenset[int], single: bool) -> list[int]:
    """The columns of numbers that are not `excluded`; with `single`, there must be just one."""
    others = [i for i in range(len(sheet.columns)) if i not in excluded]
    columns = [i for i in others if sheet.kinds[i] == "number"]
    unused = [i for i in others if sheet.kinds[i] in ("text", "empty") and sheet.words[i]]
    if not columns and unused and all(sheet.kinds[i] == "empty" for i in unused):
        raise InputError(f"there are no values in {sheet.listed(unused)}")
    if not columns:
        raise InputError(
            f"none of the columns {sheet.listed(range(len(sheet.columns)))} is a variable of "
            f"numbers; name one with {option('column', 'NAME')}, or give "
            f"{option('separator', ';')} or the like"
        )
    if single and len(columns) > 1:
        remedies = [
            f"choose one, such as {option('column', sheet.names[columns[0]])}",
            "take all as concepts with read_table (--all-columns)",
        ]
        if sheet.header is None or len(columns) > 3:
            remedies.append(f"give {option('wrapped', True)} if one series runs along the rows")
        if sheet.header is None and sheet.separator == "," and len(sheet.columns) == 2:
            remedies.append(f"give {option('decimal', ',')} if the comma is a decimal mark")
        raise InputError(f"columns {sheet.listed(columns)} hold numbers; {', or '.join(remedies)}")
    if unused:
        sheet.notes.append(f"left out {sheet.listed(unused)}: no numbers")
    return columns


def _run_column(sheet: Sheet, options: ReadOptions, columns: list[int]) -> int | None:
    """The column that names the runs: as given, or one called `run` or the like."""
    if options.run is not None:
        return None if options.run == "none" else sheet.find(options.run)
    for i, word in enumerate(sheet.words):
        named = re.fullmatch(_RUNS, word) and i not in columns and len(sheet.columns) > 1
        if named and 2 * len(sheet.columns[i].unique()) <= len(sheet.lines):
            return i
    return None


def _run_labels(sheet: Sheet, column: int) -> NDArray[Any]:
    """Each row's run, numbered in order of appearance."""
    cells = sheet.columns[column]
    if cells.null_count:
        row = pc.index(cells.is_null(), True).as_py()
        raise sheet.fault(row, column, "names no run; fill in the run on every row")
    labels = (pc.utf8_trim(cells, PADDING) if is_text(cells) else cells).dictionary_encode()
    return np.asarray(labels.combine_chunks().indices)
