"""Rows into separate runs, and each run into time order."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fcmlab.dtypes import Flags, Floats
from fcmlab.errors import InputError
from fcmlab.tables.options import IGNORE_TIMES, ReadOptions, option
from fcmlab.tables.sheets.sheet import Sheet
from fcmlab.tables.times.irregular import mistyped_row

Runs = NDArray[np.integer[Any]]


def arranged(
    sheet: Sheet,
    values: Floats,
    times: "pd.Index[Any] | None",
    runs: Runs | None,
    options: ReadOptions,
) -> tuple[Floats, "pd.Index[Any]"]:
    """The rows in order, indexed by time, or by run and time if there are several runs."""
    meaning = options.empty_rows or (_meaning_of_empty_rows(sheet) if times is None else "skip")
    if runs is None and meaning == "runs":
        runs = np.cumsum(np.bincount(sheet.after_empty, minlength=len(values)))
    kept = _observed_rows(sheet, values, times)
    if options.since is not None:
        kept &= _rows_since(times, options.since)
    if kept.all():
        kept = slice(None)  # type: ignore[assignment]  # which copies nothing
    values, runs = values[kept], None if runs is None else runs[kept]
    if times is not None:
        times = times[kept]
        _check_for_slips(sheet, times, sheet.lines[kept])
    elif runs is not None:
        times = pd.Index(pd.Series(runs).groupby(runs).cumcount())
    else:
        if meaning != "holes" or not len(sheet.after_empty):
            return values, pd.RangeIndex(len(values))
        rows = np.arange(len(values))  # an empty row takes up a number
        return values, pd.Index(rows + np.searchsorted(sheet.after_empty, rows, "right"))
    if runs is None and times.is_monotonic_increasing:
        return values, times
    ranks = times.to_numpy("M8[us]" if times.dtype.kind == "M" else None)
    if runs is None and options.run != "none":
        runs = _restarts(ranks)
    order = np.arange(len(values))
    if np.count_nonzero(ranks[1:] < ranks[:-1]) > np.count_nonzero(ranks[1:] > ranks[:-1]):
        order = order[::-1]  # newest first: rows with equal times are reversed too
    order = order[np.argsort(ranks[order], kind="stable")]
    if runs is not None:
        order = order[np.argsort(runs[order], kind="stable")]
    if (np.diff(order) < 0).any():
        sheet.notes.append("sorted the rows into time order")
    if runs is None or not runs.any():
        return values[order], times[order]
    levels = [runs[order].astype(np.int64) + 1, times[order]]
    return values[order], pd.MultiIndex.from_arrays(levels, names=["run", times.name])


def _meaning_of_empty_rows(sheet: Sheet) -> str:
    """Without times, an empty row may be a lost value, so nothing is learned across it."""
    count = len(sheet.after_empty)
    if not count or 2 * count >= len(sheet.lines) - 1:
        return "skip"
    lengths = np.diff([0, *sheet.after_empty, len(sheet.lines)])
    meaning = "runs" if count > 1 and len(set(lengths)) == 1 else "holes"
    first = f"the first above {sheet.unit} {sheet.lines[sheet.after_empty[0]]}"
    sheet.notes.append(
        f"took {count:,} empty row(s), {first}, for {'holes' if meaning == 'holes' else 'new runs'}"
        f"; {option('empty_rows', 'skip')} ignores them"
    )
    return meaning


def _observed_rows(sheet: Sheet, values: Floats, times: "pd.Index[Any] | None") -> Flags:
    """All rows but those with neither a time nor a value, and an unlabelled total."""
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
    """The rows whose time is not before `since`."""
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


def _check_for_slips(sheet: Sheet, times: "pd.Index[Any]", lines: NDArray[np.int32]) -> None:
    """Stop at a mistyped date, and name its line."""
    if (row := mistyped_row(times)) is not None:
        time, neighbour = times[[row, row - 1 if row else 1]].astype(str)
        raise InputError(
            f"{sheet.unit} {lines[row]}: the time {time}, next to {neighbour}, looks mistyped; "
            f"correct it, delete the {sheet.unit}, or {IGNORE_TIMES}"
        )


def _ends_in_total(values: Floats) -> bool:
    """Whether the last row is the sum of those above."""
    above = values[:-1]
    enough = (np.count_nonzero(above[:1000], axis=0) >= 8).all()
    totals = np.nansum(above, axis=0)
    exact = np.allclose(totals, values[-1], rtol=1e-9, atol=0)
    return bool(enough and exact and (np.abs(totals) > np.nanmax(np.abs(above), axis=0)).all())


def _restarts(times: NDArray[Any]) -> Runs | None:
    """Runs, if the time starts over: at its first value, or to cover the same times again."""
    starts = np.flatnonzero(times[1:] < times[:-1]) + 1
    lengths = np.diff(np.concatenate([[0], starts, [len(times)]]))
    if lengths.min() < 2:
        return None
    if (times[starts] == times[0]).all() or len(pd.unique(times)) <= 0.6 * len(times):
        return np.repeat(np.arange(len(lengths)), lengths)
    return None
