"""Rows in time order, missing values included, and the holes between them."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from fcmlab.dtypes import Flags, Floats, Integers
from fcmlab.errors import InputError
from fcmlab.tables.limits import MAX_CONCEPTS, MAX_VALUES, check_count

if TYPE_CHECKING:
    import pandas as pd

    from fcmlab.tables.calendars import Calendar


@dataclass(frozen=True, eq=False)
class Observations:
    values: Floats
    """(row, column), with NaN where a value is missing."""
    columns: tuple[str, ...]
    run: Integers
    repeats: Flags
    """The rows with the same time as the row before."""
    gaps: Flags
    """The rows that come after a break in the calendar."""
    index: "pd.Index[Any] | None" = None
    calendar: "Calendar | None" = None
    """Present if the index holds times."""
    remarks: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice) -> Self:
        arrays = ("values", "run", "repeats", "gaps", *(() if self.index is None else ("index",)))
        return replace(self, **{name: getattr(self, name)[rows] for name in arrays})

    @property
    def complete(self) -> Flags:
        return ~np.asarray(np.isnan(self.values).any(axis=1))

    @property
    def joined(self) -> Flags:
        """The rows that a transition reaches from the row before."""
        complete = self.complete
        joined = complete & ~self.repeats & ~self.gaps
        joined[1:] &= complete[:-1] & (self.run[1:] == self.run[:-1])
        joined[0] = False
        return joined

    @property
    def notes(self) -> tuple[str, ...]:
        counts = {
            "separate runs": self.run[-1] and self.run[-1] + 1,
            "repeated time(s)": np.count_nonzero(self.repeats),
            "gap(s) in time": np.count_nonzero(self.gaps),
            "missing value(s)": np.count_nonzero(np.isnan(self.values)),
        }
        found = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
        return (*self.remarks, *([f"{found}; nothing is learned across these"] if found else []))


def observe(given: Any, calendar: "Calendar | None" = None) -> Observations:
    """From numbers alone, or a pandas object of numbers indexed by time or by run and time.

    The calendar is the values' own, unless one is given.
    """
    if not hasattr(given, "iloc"):
        values = _table(given)
        columns = tuple(str(position + 1) for position in range(values.shape[1]))
        never = np.zeros(len(values), bool)
        return Observations(values, columns, np.zeros(len(values), np.int64), never, never)
    from fcmlab.tables.calendars import Calendar

    check_count(given.size, MAX_VALUES, "values")
    names = given.columns if given.ndim == 2 else ["1" if given.name is None else given.name]
    values = _table(given.to_numpy(np.float64, na_value=np.nan))
    index = given.index
    times = index.get_level_values(-1)
    run = np.zeros(len(index), np.int64)
    if index.nlevels > 1:
        run = index.droplevel(-1).factorize(use_na_sentinel=False)[0].astype(np.int64)
    dated = times.dtype.kind in "mM" or hasattr(times, "to_timestamp")
    if dated and times.hasnans:
        raise InputError(f"row {times.isna().argmax() + 1} has no time; drop it or give it one")
    if (dated or index.nlevels > 1) and not index.is_monotonic_increasing:
        order = np.lexsort((times.factorize(sort=True)[0], run))
        values, index, times, run = values[order], index[order], times[order], run[order]
    repeats, gaps = np.zeros((2, len(index)), bool)
    same_run = run[1:] == run[:-1]
    if dated or (times.dtype.kind in "iuf" and (np.diff(times) >= 0)[same_run].all()):
        calendar = calendar or Calendar.of(times, same_run)
        repeats[1:], gaps[1:] = (flags & same_run for flags in calendar.compare(times))
        if not dated and (breaks := given.attrs.get("breaks")):  # a file's empty rows
            gaps |= times.isin(breaks)
    else:
        calendar = None
    remarks = tuple(given.attrs.get("notes", ()))
    return Observations(
        values, tuple(map(str, names)), run, repeats, gaps, index, calendar, remarks
    )


def _table(given: Any) -> Floats:
    try:
        array = np.ma.asanyarray(given) if np.ma.isMaskedArray(given) else np.asarray(given)
        if array.dtype.kind in "cmM":
            raise TypeError(f"got {array.dtype}")
        check_count(array.size, MAX_VALUES, "values")
        values = np.ma.filled(array.astype(np.float64, copy=False), np.nan)
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(
            f"the values must be real numbers, in rows of one length: {error}"
        ) from None
    if values.ndim not in (1, 2) or not values.size:
        raise InputError(f"give a series or a table of values; got the shape {values.shape}")
    values = np.ascontiguousarray(values.reshape(len(values), -1))
    check_count(values.shape[1], MAX_CONCEPTS, "columns", "choose some, with time down the rows")
    if (infinite := np.isinf(values).any(axis=1)).any():
        raise InputError(f"row {infinite.argmax() + 1} is infinite; use NaN for a missing value")
    return np.asarray(values)
