"""The table that everything learns from: rows in time order, and the holes between them."""

import os
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from fcmlab.dtypes import Flags, Floats, Integers
from fcmlab.errors import InputError
from fcmlab.tables.limits import MAX_CONCEPTS, MAX_VALUES, check_count
from fcmlab.tables.options import IGNORE_TIMES, ReadOptions, option
from fcmlab.tables.spellings import kind_of

if TYPE_CHECKING:
    import pandas as pd

    from fcmlab.tables.times.calendars import Calendar

LONGEST_GAP = 1000
"""The most rows that `Recording.on_grid` puts into one gap."""


def _unset() -> Integers:
    """What a `Recording` replaces by its default."""
    return np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Recording:
    """The rows of a series or table, in time order within each run."""

    values: Floats
    """(row, column), with NaN where a value is missing."""
    columns: tuple[str, ...]
    _: KW_ONLY
    step: Integers = field(default_factory=_unset)
    """Each row's step in its run, from 0. It skips lost rows, and repeats where a time does."""
    run: Integers = field(default_factory=_unset)
    """Each row's run, counted from 0."""
    index: "pd.Index[Any] | None" = None
    calendar: "Calendar | None" = None
    """Present if the index holds times."""
    notes: tuple[str, ...] = ()
    """What a user should know about the data as they were given."""

    def __post_init__(self) -> None:
        if not len(self.run):
            object.__setattr__(self, "run", np.zeros(len(self), np.int64))
        if not len(self.step):
            object.__setattr__(self, "step", _from_run_start(np.arange(len(self)), self.run))

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice | Flags | Integers) -> Self:
        index = None if self.index is None else self.index[rows]
        return replace(
            self, values=self.values[rows], step=self.step[rows], run=self.run[rows], index=index
        )

    @cached_property
    def complete(self) -> Flags:
        """The rows without a missing value."""
        return ~np.asarray(np.isnan(self.values).any(axis=1))

    @cached_property
    def joined(self) -> Flags:
        """The rows that a transition reaches from the row before."""
        joined = self.complete & (self._advance() == 1)
        joined[1:] &= self.complete[:-1]
        return np.asarray(joined)

    @cached_property
    def stretch(self) -> Integers:
        """A count that rises at each hole and each new run. Nothing may join two stretches."""
        return np.cumsum(~self.joined) - 1

    @property
    def repeats(self) -> Flags:
        """The rows with the same time as the row before."""
        return np.asarray(self._advance() == 0)

    @property
    def gaps(self) -> Flags:
        """The rows that follow lost ones."""
        return self._advance() > 1

    def on_grid(self) -> tuple["Recording", Integers]:
        """The values with one row for each step, and the row of these that each given row is in.

        Every hole is then a NaN. A repeated time keeps the last known value of each column.
        """
        advance = self._advance()
        rows = np.cumsum(np.where(advance < 0, 1, np.minimum(advance, LONGEST_GAP + 1))) - 1
        length = int(rows[-1]) + 1
        check_count(length * len(self.columns), 2 * MAX_VALUES, "values and gaps", IGNORE_TIMES)
        values = np.full((length, len(self.columns)), np.nan)
        for column, given in enumerate(self.values.T):
            known = np.flatnonzero(~np.isnan(given))
            last = known[np.diff(rows[known], append=length) > 0]
            values[rows[last], column] = given[last]
        run = self.run[np.searchsorted(rows, np.arange(length))]
        return Recording(values, self.columns, run=run, notes=self.notes), rows

    def _advance(self) -> Integers:
        """The steps from the row before to each row, and -1 where a run starts."""
        advance = np.full(len(self), -1)
        advance[1:] = np.where(self.run[1:] == self.run[:-1], np.diff(self.step), -1)
        return advance


def as_recording(values: Any) -> Recording:
    """The complete rows of `as_observations(values)`. Fails if holes take most transitions."""
    rows = as_observations(values)
    if isinstance(values, Recording) and rows.complete.all():
        return rows
    _check_holes(rows)
    return rows if rows.complete.all() else rows[rows.complete]


def as_observations(values: Any, calendar: "Calendar | None" = None) -> Recording:
    """All rows of an array, list, Series or DataFrame, to learn from.

    A pandas object with dates or other text in it is read like a file. The calendar is the values'
    own, unless one is given.
    """
    if isinstance(values, Recording):
        return values
    if isinstance(values, str | os.PathLike):
        raise InputError("give values, not a path; read_series and read_table read files")
    if not hasattr(values, "iloc"):
        numbers = _numbers(values)
        names = tuple(str(position + 1) for position in range(numbers.shape[1]))
        return _with_counts(Recording(numbers, names))
    if len(values) and not _is_tidy(values):
        from fcmlab.tables.frames import series_of, table_of

        read = series_of if values.ndim == 1 else table_of
        values = read(values, None, ReadOptions())
    return observe(values, calendar, strict=True)


def observe(given: Any, calendar: "Calendar | None" = None, strict: bool = False) -> Recording:
    """The recording of a pandas object of numbers, indexed by time or by run and time.

    With `strict`, times that would mislead a learner are an error.
    """
    from fcmlab.tables.times.calendars import Calendar
    from fcmlab.tables.times.irregular import frequency_change

    check_count(given.size, MAX_VALUES, "values")
    names = given.columns if given.ndim == 2 else ["1" if given.name is None else given.name]
    values = _numbers(given.to_numpy(np.float64, na_value=np.nan))
    notes = tuple(given.attrs.get("notes", ()))
    rows = _in_time_order(
        Recording(values, tuple(map(str, names)), notes=notes), given.index, strict
    )
    assert rows.index is not None
    times, same_run = rows.index.get_level_values(-1), rows.run[1:] == rows.run[:-1]
    counted = times.dtype.kind in "iuf" and (np.diff(times) >= 0)[same_run].all()
    if not (counted or _is_dated(times)):
        return _with_counts(rows)
    calendar = calendar or Calendar.of(times, same_run)
    steps = np.where(same_run, calendar.steps(times), 1)
    if change := frequency_change(times, calendar, steps, same_run):
        if strict and change.harmful:
            raise InputError(
                f"{change.description}; resample the data to one step, keep the later rows with "
                f"{option('since', change.time)}, or {IGNORE_TIMES}"
            )
        notes = (*notes, change.description)
    step = _from_run_start(np.concatenate([[0], np.cumsum(steps)]), rows.run)
    return _with_counts(replace(rows, step=step, calendar=calendar, notes=notes))


def _in_time_order(rows: Recording, index: "pd.Index[Any]", strict: bool) -> Recording:
    """`rows` with this index and its runs, sorted if it holds dates or runs."""
    from fcmlab.tables.times.irregular import mistyped_row

    times, run = index.get_level_values(-1), rows.run
    if index.nlevels > 1:
        run = index.droplevel(-1).factorize(use_na_sentinel=False)[0].astype(np.int64)  # type: ignore[arg-type]
    rows, dated = replace(rows, index=index, run=run), _is_dated(times)
    if dated and times.hasnans:
        raise InputError(f"row {times.isna().argmax() + 1} has no time; drop it or give it one")
    if strict and dated and not run.any() and (row := mistyped_row(times)) is not None:
        raise InputError(
            f"the time of row {row + 1}, {times[row]}, does not fit those around it and looks "
            "mistyped; correct it, or drop the row"
        )
    if (dated or index.nlevels > 1) and not index.is_monotonic_increasing:
        rows = rows[np.lexsort((times.factorize(sort=True)[0], run))]
    return replace(rows, step=_unset())


def _from_run_start(count: Integers, run: Integers) -> Integers:
    """A rising count, less its value at the first row of each run."""
    return count - count[np.searchsorted(run, run)] if run.any() else count


def _is_dated(times: "pd.Index[Any]") -> bool:
    """Whether an index holds dates, durations or periods."""
    return times.dtype.kind in "mM" or hasattr(times, "to_timestamp")


def _with_counts(rows: Recording) -> Recording:
    """`rows` with a note that counts their holes."""
    advance = rows._advance()
    counts = {
        "separate runs": rows.run[-1] + 1 if rows.run[-1] else 0,
        "repeated time(s)": np.count_nonzero(advance == 0),
        "gap(s) in time": np.count_nonzero(advance > 1),
        "missing value(s)": np.count_nonzero(np.isnan(rows.values)),
    }
    if found := ", ".join(f"{count:,} {what}" for what, count in counts.items() if count):
        return replace(rows, notes=(*rows.notes, f"{found}; nothing is learned across these"))
    return rows


def _numbers(given: Any) -> Floats:
    """`given` as a (row, column) array of finite numbers and NaN."""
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


def _is_tidy(given: Any) -> bool:
    """Whether a pandas object holds numbers alone, and no dates spelled in its index."""
    types = given.dtypes if given.ndim == 2 else [given.dtype]
    if not all(dtype.kind in "biuf" for dtype in types):
        return False
    if given.index.inferred_type != "string":
        return bool(given.index.inferred_type != "date")
    return kind_of(given.index[0]) != "time"


def _check_holes(rows: Recording) -> None:
    """Stop if holes remove over half the transitions."""
    missing, transitions = np.isnan(rows.values), np.count_nonzero(rows.joined)
    present = np.flatnonzero(~missing.all(axis=1))
    if not len(present):
        raise InputError(f"every value of {', '.join(map(repr, rows.columns[:15]))} is missing")
    first, last = present[0], present[-1]
    possible = last - first - (rows.run[last] - rows.run[first])
    if 2 * transitions >= possible and rows.complete.any():
        return
    fractions = missing[first : last + 1].mean(axis=0)
    worst = [
        i for i in np.argsort(-fractions, kind="stable")[:15] if fractions[i] > fractions.max() / 10
    ]
    causes = []
    if worst:
        listed = ", ".join(f"{rows.columns[i]!r} ({fractions[i]:.0%})" for i in worst)
        remedy = "leave out the worst columns" if len(rows.columns) > 1 else "fill or drop them"
        causes.append(f"values are missing in {listed}: {remedy}")
    time = "the time" if rows.index is None or not rows.index.name else repr(rows.index.name)
    in_order = f"{IGNORE_TIMES}, or pass an array"
    if (repeats := np.count_nonzero(rows.repeats)) > possible / 10:
        runs = f"name the column that tells series apart with {option('run', 'NAME')}"
        causes.append(f"{time} repeats {repeats:,} times: {runs}, or {in_order}")
    if (gaps := np.count_nonzero(rows.gaps)) > possible / 10:
        causes.append(f"{time} has {gaps:,} gaps: {in_order}")
    lost = f"holes remove {possible - transitions:,} of {possible:,} transitions"
    raise InputError("; ".join([lost, *causes]))
