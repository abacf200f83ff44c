"""Reading Parquet and NetCDF files as DataFrames, and a DataFrame or an array as a `Sheet`."""

import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from fcmlab.errors import InputError
from fcmlab.tables.limits import MAX_CELLS, MAX_COLUMNS, MAX_FILE_BYTES, MAX_VALUES, check_count
from fcmlab.tables.options import Column, ReadOptions
from fcmlab.tables.sheets.across import find_across
from fcmlab.tables.sheets.reshaping import reshape_to_time_down
from fcmlab.tables.sheets.sheet import Sheet

if TYPE_CHECKING:
    import xarray as xr


def read_parquet(path: Path) -> pd.DataFrame:
    """A Parquet file as a DataFrame, with its pandas index if it has one."""
    from pyarrow.parquet import ParquetFile

    try:
        with ParquetFile(path) as file:
            metadata = file.metadata
            _check_shape(metadata.num_rows, metadata.num_columns)
            size = sum(
                metadata.row_group(i).total_byte_size for i in range(metadata.num_row_groups)
            )
            check_count(size, MAX_FILE_BYTES, "unpacked bytes")
            frame: pd.DataFrame = file.read(use_threads=False).to_pandas()
            return frame
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"this is no readable Parquet file ({error}); save it again") from None


def read_netcdf(path: Path, wanted: tuple[Column, ...]) -> pd.DataFrame:
    """The variables of a NetCDF file as a DataFrame, with a row for each time.

    Time is the longest dimension with `time` in its name, or else the longest of all. A variable
    with one more dimension, such as stations, gives a column for each station; one with more is
    left out. If `wanted` names only variables, just those are loaded.
    """
    import xarray as xr

    try:
        # Without indexes nothing is loaded before its size has been checked.
        dataset = xr.open_dataset(path, decode_times=False, create_default_indexes=False)
    except (OSError, ValueError) as error:
        reason = str(error).partition(".")[0]
        raise InputError(f"this is no readable NetCDF file ({reason}); save it again") from None
    with dataset:
        sizes = {str(name): size for name, size in dataset.sizes.items()}
        if not sizes:
            raise InputError("no variable has a dimension to run along")
        time = max(sizes, key=lambda name: ("time" in name.lower(), sizes[name]))
        bounds = {coordinate.attrs.get("bounds") for coordinate in dataset.coords.values()}
        single = {name for name, size in sizes.items() if size == 1 and name != time}
        variables = {
            str(name): variable.squeeze([d for d in variable.dims if d in single])
            for name, variable in dataset.data_vars.items()
            if time in variable.dims and name not in bounds
        }
        if wanted and set(wanted) <= set(variables):
            variables = {str(name): variables[str(name)] for name in wanted}
        variables = {name: variable for name, variable in variables.items() if variable.ndim < 3}
        if not variables:
            raise InputError(f"no variable runs along {time!r} and at most one other dimension")
        _check_shape(sizes[time], sum(prod(v.shape) // sizes[time] for v in variables.values()))
        columns = {}
        notes: list[str] = []
        if time in dataset.coords:
            columns[time] = _decode_times(dataset.variables[time], notes)
        for name, variable in variables.items():
            if variable.ndim == 1:
                columns[name] = variable.values  # `to_numpy` would import Dask, which is slow
                continue
            variable = variable.transpose(..., time)
            labels = variable[variable.dims[0]].values
            for label, values in zip(labels, variable.values, strict=True):
                columns[str(label) if len(variables) == 1 else f"{name} {label}"] = values
    frame = pd.DataFrame(columns, copy=False)
    frame.attrs["notes"] = notes
    return frame.set_index(time) if time in columns else frame


def _decode_times(time: "xr.Variable", notes: list[str]) -> Any:
    """A NetCDF time coordinate as dates, or as plain numbers if its units lack `since DATE`.

    Monthly dates of a model's calendar are moved back to the 28th at the latest. If the dates do
    not fit the ordinary calendar, the numbers are returned, and a line is added to `notes`.
    """
    import xarray as xr

    units = str(time.attrs.get("units", ""))
    calendar = time.attrs.get("calendar", "standard")
    unit, since, origin = units.partition(" since ")
    if not since:
        return time.values
    with suppress(ValueError, OverflowError), warnings.catch_warnings(action="ignore"):
        if months := {"month": 1, "year": 12}.get(unit.lower().removesuffix("s")):
            year, month, *_ = map(int, re.findall(r"\d+", f"{origin} 1"))
            passed = np.floor(time.values * months + 0.01).astype("m8[M]")
            return (np.datetime64(f"{year:04}-{month:02}") + passed).astype("M8[us]")
        times = xr.coders.CFDatetimeCoder().decode(time).values
        if times.dtype.kind == "M":
            return times
        step = min(np.diff(times), default=timedelta.max)
        last_day = 28 if step >= timedelta(28) else 31  # a model's February may have 30 days
        dates = np.array([t.replace(day=min(t.day, last_day)).isoformat() for t in times], "M8[us]")
        if (np.diff(dates) / np.diff(times).astype("m8[us]") < 1.5).all():
            return dates
    notes.append(f"gave the times in {units}, as the calendar {calendar!r} is not the real one")
    return time.values


def from_pandas(given: Any, options: ReadOptions, wanted: Sequence[Column] = ()) -> Sheet:
    """A DataFrame, Series or array as a sheet, turned so that time runs down the rows.

    `options` and the `wanted` columns help to tell whether time runs across. The index becomes a
    column, unless it is unnamed and holds 0, 1, 2, ... or unsorted numbers.
    """
    try:
        frame = pd.DataFrame(given, copy=False)
    except (ValueError, TypeError) as error:
        raise InputError(f"give a path, or values in one or two dimensions ({error})") from None
    _check_shape(*frame.shape)
    unnamed = isinstance(frame.columns, pd.RangeIndex)
    names = ["" if unnamed else _label_text(name) for name in frame.columns]
    if frame.index.dtype.kind != "M" and (len(names) > 3 or options.transpose):
        head = _text_rows(frame.iloc[:30], names)
        if across := find_across(head, options, wanted):
            check_count(frame.size, MAX_VALUES, "cells")
            return reshape_to_time_down(across, [*enumerate(_text_rows(frame, names))]).in_rows()
    columns = [_to_arrow(frame.iloc[:, i]) for i in range(len(names))]
    index = frame.index
    if index.name or not index.equals(pd.RangeIndex(len(frame))):
        roles = ["run", "time"] if index.nlevels == 2 else ["time"] * index.nlevels
        for level, role in enumerate(roles):
            values = index.get_level_values(level)
            if values.dtype.kind in "iuf" and not values.name and index.nlevels == 1:
                if not values.is_monotonic_increasing:
                    continue  # mere row labels, as after sorting or joining
                role = "index"
            columns.append(_to_arrow(pd.Series(values, copy=False)))
            names.append(role if values.dtype.kind in "iuf" else str(values.name or role))
    rows = np.arange(1, len(frame) + 1, dtype=np.int32)
    notes = list(frame.attrs.get("notes", ()))
    return Sheet(columns, names if any(names) else None, rows, unit="row", notes=notes)


def _label_text(label: object) -> str:
    """A pandas label as text, with the levels of a MultiIndex joined by spaces."""
    return " ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label)


def _text_rows(frame: pd.DataFrame, names: list[str]) -> list[list[str]]:
    """The header `names` and the rows as text, led by the index unless it is unnamed integers."""
    cells = frame.astype(object).where(frame.notna(), "").to_numpy()
    rows = [names] + [list(map(str, row)) for row in cells]
    if frame.index.dtype.kind in "iu" and not frame.index.name:
        return rows
    labels = [frame.index.name or "", *frame.index]
    return [[_label_text(label), *row] for label, row in zip(labels, rows, strict=True)]


def _to_arrow(values: "pd.Series[Any]") -> pa.ChunkedArray:
    """A pandas column as an Arrow one. Periods become their starts, and mixed types text."""
    if isinstance(values.dtype, pd.PeriodDtype):
        values = values.dt.to_timestamp()
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.astype(object)
    try:
        cells = pa.array(values, from_pandas=True)
    except pa.ArrowException:  # text among numbers
        cells = pa.array(values.astype("string"), from_pandas=True)
    return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])


def _check_shape(rows: int, columns: int) -> None:
    """Raise an `InputError` if there are no cells, or too many rows, columns or cells."""
    if not rows or not columns:
        raise InputError("there are no values")
    check_count(rows, MAX_VALUES, "rows")
    check_count(columns, MAX_COLUMNS, "columns")
    check_count(rows * columns, MAX_CELLS, "cells")
