"""`read_series` and `read_table`, the public functions that read data."""

import logging
from collections.abc import Sequence
from os import PathLike
from typing import Any, TypeAlias

import pandas as pd
from numpy.typing import ArrayLike

from fcmlab.tables.frames import parse_series, parse_table
from fcmlab.tables.options import Column, ReadOptions
from fcmlab.tables.recording import recording_from_pandas
from fcmlab.validation import validated

PathOrValues: TypeAlias = str | PathLike[str] | ArrayLike


def read_series(
    path: PathOrValues, column: Column | None = None, **options: Any
) -> "pd.Series[float]":
    """Read one series, in time order.

    What was skipped, sorted or found missing is logged to the `fcmlab` logger.

    Parameters
    ----------
    path : path, array, Series or DataFrame
        A text file, workbook, Parquet or NetCDF file, or values in memory.
    column : str or int, optional
        A name in any letter case, or a position from 1. Needed if several columns hold numbers.
    **options
        Settings for a file that can be read in two ways: `time`, `run`, `missing`, `dates`,
        `decimal`, `separator`, `header`, `sheet`, `wrapped`, `transpose`, `since` and
        `empty_rows`. An error names the one that is needed.

    Returns
    -------
    pandas.Series
        Indexed by time, or by run and time, with NaN where a value is missing. Runs are numbered
        from 1, and rows without times from 0.

    Examples
    --------
    >>> import pandas as pd
    >>> given = pd.DataFrame({"month": ["Jan 2024", "Feb 2024"], "load": ["1,5", "2,25"]})
    >>> series = read_series(given)
    >>> series.tolist(), str(series.index[1].date())
    ([1.5, 2.25], '2024-02-01')
    """
    series = parse_series(path, column, _read_options(options))
    _log_notes(series)
    return series


def read_table(
    path: PathOrValues, columns: Sequence[Column] | Column | None = None, **options: Any
) -> pd.DataFrame:
    """Read several series, in time order.

    Parameters
    ----------
    path : path, array, Series or DataFrame
        As for `read_series`.
    columns : list of str or int, optional
        Names, or positions from 1. By default, every column of numbers that is not a time.
    **options
        As for `read_series`.

    Returns
    -------
    pandas.DataFrame
        Indexed by time, or by run and time, with NaN where a value is missing. Runs are numbered
        from 1, and rows without times from 0.

    Examples
    --------
    >>> import pandas as pd
    >>> given = pd.DataFrame({"year": [2020, 2021], "rain": [1.5, 2.5], "crop": [7.0, 8.5]})
    >>> read_table(given).loc[2021].to_dict()
    {'rain': 2.5, 'crop': 8.5}
    """
    table = parse_table(path, columns, _read_options(options))
    _log_notes(table)
    return table


def _read_options(given: dict[str, Any]) -> ReadOptions:
    """The keyword arguments of a reader, validated."""
    # Building the validator takes longer than reading most files, and the defaults need none.
    return validated(ReadOptions, given) if given else ReadOptions.model_construct()


def _log_notes(values: "pd.Series[float] | pd.DataFrame") -> None:
    """Log as warnings what the reader skipped or assumed, and the holes in the values."""
    for note in recording_from_pandas(values).notes:
        logging.getLogger("fcmlab").warning("note: %s", note)
