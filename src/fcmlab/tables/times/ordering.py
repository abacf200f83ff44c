"""Splitting a sheet's rows into runs (separate recordings), and sorting each run by time."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fcmlab.dtypes import Flags, Floats
from fcmlab.errors import InputError
from fcmlab.tables.options import IGNORE_TIMES, ReadOptions, format_option
from fcmlab.tables.sheets.sheet import Sheet
from fcmlab.tables.times.irregular import find_mistyped_row

Runs = NDArray[np.integer[Any]]


def order_rows(
    sheet: Sheet,
    values: Floats,
    times: "pd.Index[Any] | None",
    runs: Runs | None,
    options: ReadOptions,
) -> tuple[Floats, "pd.Index[Any]"]:
    """The (row, column) `values` in time order, and their index: the time, or the run and time.

    `times` and `runs` have an entry for each row of `sheet`, or are None if it gives none; empty
    rows, or times that start again, may then mark runs. The index numbers runs from 1, and rows
    without times from 0. A total, and rows before the option `since`, are dropped.
    """
    meaning = options.empty_rows or (_guess_empty_row_meaning(sheet) if times is None else "skip")
    if runs is None and meaning == "runs":
        runs = np.cumsum(np.bincount(sheet.after_empty, minlength=len(values)))
    keep = _rows_to_keep(sheet, values, times)
    if options.since is not None:
        keep &= _rows_since(times, options.since)
    kept = slice(None) if keep.all() else keep  # a slice copies nothing
    values = values[kept]
    runs = None if runs is None else runs[kept]
    if times is not None:
        times = times[kept]
        _check_for_mistyped_time(sheet, times, sheet.lines[kept])
    elif runs is not None:
        times = pd.Index(pd.Series(runs).groupby(runs).cumcount())
    elif meaning == "holes" and len(sheet.after_empty):
        rows = np.arange(len(values))  # an empty row takes up a number
        return values, pd.Index(rows + np.searchsorted(sheet.after_empty, rows, "right"))
    else:
        return values, pd.RangeIndex(len(values))
    if runs is None and times.is_monotonic_increasing:
        return values, times
    sortable = times.to_numpy("M8[us]" if times.dtype.kind == "M" else None)
    if runs is None and options.run != "none":
        runs = _runs_from_restarts(sortable)
    order = _sort_order(sortable, runs)
    if (np.diff(order) < 0).any():
        sheet.notes.append("sorted the rows into time order")
    if runs is None or not runs.any():
        return values[order], times[order]
    levels = [runs[order].astype(np.int64) + 1, times[order]]
    return values[order], pd.MultiIndex.from_arrays(levels, names=["run", times.name])


def _sort_order(times: NDArray[Any], runs: Runs | None) -> NDArray[np.intp]:
    """The row positions sorted by run and then by time.

    Rows with equal times keep their order, which is reversed if the times mostly fall.
    """
    order = np.arange(len(times))
    if np.count_nonzero(times[1:] < times[:-1]) > np.count_nonzero(times[1:] > times[:-1]):
        order = order[::-1]
    order = order[np.argsort(times[order], kind="stable")]
    if runs is not None:
        order = order[np.argsort(runs[order], kind="stable")]
    return order


def _guess_empty_row_meaning(sheet: Sheet) -> str:
    """Guess the option `empty_rows` for a sheet without times, and note any guess but `skip`.

    It is `skip` if no rows or most rows follow an empty one, `runs` if empty rows cut the sheet
    into three or more equal blocks, and otherwise `holes`, since an empty row may be a lost value.
    """
    count = len(sheet.after_empty)
    if not count or 2 * count >= len(sheet.lines) - 1:
        return "skip"
    lengths = np.diff([0, *sheet.after_empty, len(sheet.lines)])
    meaning = "runs" if count > 1 and len(set(lengths)) == 1 else "holes"
    first = f"the first above {sheet.unit} {sheet.lines[sheet.after_empty[0]]}"
    sheet.notes.append(
        f"took {count:,} empty row(s), {first}, for {'holes' if meaning == 'holes' else 'new runs'}"
        f"; {format_option('empty_rows', 'skip')} ignores them"
    )
    return meaning


def _rows_to_keep(sheet: Sheet, values: Floats, times: "pd.Index[Any] | None") -> Flags:
    """A mask that is false for rows with a missing time and no value, and for a final total.

    A total is a last row without a time that sums the others. Any other missing time is an error.
    """
    timeless = np.zeros(len(values), bool) if times is None else np.asarray(times.isna())
    dropped = timeless & np.isnan(values).all(axis=1)
    if (times is None or timeless[-1]) and _ends_in_total(values):
        sheet.notes.append(f"skipped the total in {sheet.unit} {sheet.lines[-1]}")
        dropped[-1] = True
    if (lost := timeless & ~dropped).any():
        raise InputError(
            f"{sheet.unit} {sheet.lines[lost.argmax()]} has a value but no time; fill it in, "
            f"or {IGNORE_TIMES}"
        )
    return np.asarray(~dropped)


def _rows_since(times: "pd.Index[Any] | None", since: str | float) -> Flags:
    """A mask of the rows whose time is not before `since`. It is an error if there are none."""
    if times is None:
        raise InputError("the rows have no times; remove this option", ("since",))
    try:
        if isinstance(times, pd.DatetimeIndex):
            first: Any = pd.Timestamp(str(since))
            first = first if first.tz else first.tz_localize(times.tz)
        else:
            first = float(since)
        later = np.asarray(times >= first)
    except (ValueError, TypeError):
        later = np.zeros(len(times), bool)
    if not later.any():
        raise InputError(f"give a time from {times.min()} to {times.max()}", ("since",))
    return later


def _check_for_mistyped_time(
    sheet: Sheet, times: "pd.Index[Any]", lines: NDArray[np.int32]
) -> None:
    """Raise an error if one of the `times` looks mistyped. `lines` has each one's line number."""
    if (row := find_mistyped_row(times)) is not None:
        time, neighbour = times[[row, row - 1 if row else 1]].astype(str)
        raise InputError(
            f"{sheet.unit} {lines[row]}: the time {time}, next to {neighbour}, looks mistyped; "
            f"correct it, delete the {sheet.unit}, or {IGNORE_TIMES}"
        )


def _ends_in_total(values: Floats) -> bool:
    """Whether the last row is, in every column, the sum of all the values above it.

    There must be eight or more that are not zero, and the sum must exceed each in magnitude.
    """
    above = values[:-1]
    if (np.count_nonzero(above[:1000], axis=0) < 8).any():
        return False
    totals = above.sum(axis=0, where=~np.isnan(above))
    if not np.allclose(totals, values[-1], rtol=1e-9, atol=0):
        return False
    return bool((np.abs(totals) > np.nanmax(np.abs(above), axis=0)).all())


def _runs_from_restarts(times: NDArray[Any]) -> Runs | None:
    """Each row's run from 0, with a new run wherever the time goes back.

    None if the rows are merely out of order: runs must have two or more rows each, and must all
    start at the same time or mostly cover the same times.
    """
    starts = np.flatnonzero(times[1:] < times[:-1]) + 1
    lengths = np.diff(np.concatenate([[0], starts, [len(times)]]))
    if lengths.min() < 2:
        return None
    if (times[starts] == times[0]).all() or len(pd.unique(times)) <= 0.6 * len(times):
        return np.repeat(np.arange(len(lengths)), lengths)
    return None
