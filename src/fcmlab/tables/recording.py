"""`Recording`, the table that every problem and forecaster learns from, and its constructors.

A hole is a missing value, a repeated time, or a gap: a time step for which there is no row.
"""

import os
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from fcmlab.dtypes import Flags, Floats, Integers
from fcmlab.errors import InputError
from fcmlab.tables.limits import MAX_CONCEPTS, MAX_VALUES, check_count
from fcmlab.tables.masks import first_and_last_true
from fcmlab.tables.options import IGNORE_TIMES, ReadOptions, format_option
from fcmlab.tables.spellings import kind_of

if TYPE_CHECKING:
    import pandas as pd

    from fcmlab.tables.times.calendars import Calendar

LONGEST_GAP = 1000
"""The most rows that `Recording.on_grid` puts into one gap."""
_RECENT_ROWS = 100
"""How many evenly spaced times give the same calendar as any longer series that ends in them."""


def _empty() -> Integers:
    """The default of `Recording.step` and `.run`, which `__post_init__` then fills in."""
    return np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Recording:
    """The rows of a series or table, in time order within each run (separate recording)."""

    values: Floats
    """Of shape (row, column), with NaN where a value is missing."""
    columns: tuple[str, ...]
    _: KW_ONLY
    step: Integers = field(default_factory=_empty)
    """Each row's time step within its run, from 0. It jumps at a gap, and repeats with a time."""
    run: Integers = field(default_factory=_empty)
    """Each row's run, counted from 0."""
    index: "pd.Index[Any] | None" = None
    """The pandas index of the rows, if they came from a pandas object."""
    calendar: "Calendar | None" = None
    """The spacing of the times; None unless the index holds times."""
    notes: tuple[str, ...] = ()
    """What a user should know about the data as they were given."""

    def __post_init__(self) -> None:
        """Fill in the defaults: a single run, and steps that count the rows of each run."""
        if not len(self.run):
            object.__setattr__(self, "run", np.zeros(len(self), np.int64))
        if not len(self.step):
            object.__setattr__(self, "step", _restart_at_each_run(np.arange(len(self)), self.run))

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice | Flags | Integers) -> Self:
        """The selected rows. Each keeps its `step`, so rows that are left out become gaps."""
        index = None if self.index is None else self.index[rows]
        return replace(
            self, values=self.values[rows], step=self.step[rows], run=self.run[rows], index=index
        )

    @cached_property
    def complete(self) -> Flags:
        """For each row, whether it has no missing value."""
        return ~np.asarray(np.isnan(self.values).any(axis=1))

    @cached_property
    def follows_previous(self) -> Flags:
        """For each row, whether it forms a transition with the previous row.

        Both must be complete, in the same run, and one time step apart.
        """
        joined = self.complete & (self._step_increments() == 1)
        joined[1:] &= self.complete[:-1]
        return np.asarray(joined)

    @cached_property
    def stretch(self) -> Integers:
        """For each row, the number from 0 of its stretch: a sequence of rows joined by transitions.

        Each row that is not `follows_previous` starts a stretch. Nothing is learned across two.
        """
        return np.cumsum(~self.follows_previous) - 1

    @property
    def repeats(self) -> Flags:
        """For each row, whether it has the same time as the previous row of its run."""
        return np.asarray(self._step_increments() == 0)

    @property
    def gaps(self) -> Flags:
        """For each row, whether time steps are missing between the previous row and it."""
        return self._step_increments() > 1

    def on_grid(self) -> tuple["Recording", Integers]:
        """A copy with one row for each time step, and each original row's position in the copy.

        A gap becomes rows of NaN, at most `LONGEST_GAP` of them. A repeated time keeps the last
        known value of each column. The copy has no index or calendar.
        """
        increments = np.minimum(self._step_increments(), LONGEST_GAP + 1)
        rows = np.cumsum(np.where(increments < 0, 1, increments)) - 1
        length = int(rows[-1]) + 1
        check_count(length * len(self.columns), 2 * MAX_VALUES, "values and gaps", IGNORE_TIMES)
        values = np.full((length, len(self.columns)), np.nan)
        for column, given in enumerate(self.values.T):
            known = np.flatnonzero(~np.isnan(given))
            last = known[np.diff(rows[known], append=length) > 0]
            values[rows[last], column] = given[last]
        run = self.run[np.searchsorted(rows, np.arange(length))]
        return Recording(values, self.columns, run=run, notes=self.notes), rows

    def _step_increments(self) -> Integers:
        """Each row's step minus the previous row's, or -1 for the first row of a run."""
        increments = np.full(len(self), -1)
        same_run = self.run[1:] == self.run[:-1]
        np.subtract(self.step[1:], self.step[:-1], out=increments[1:], where=same_run)
        return increments


def as_recording(values: Any) -> Recording:
    """As `as_recording_with_missing`, but without the rows that have a missing value.

    It is an error if holes remove over half the transitions, except that a `Recording` without
    missing values is returned unchecked.
    """
    rows = as_recording_with_missing(values)
    if isinstance(values, Recording) and rows.complete.all():
        return rows
    _check_holes(rows)
    return rows if rows.complete.all() else rows[rows.complete]


def as_recording_with_missing(values: Any, calendar: "Calendar | None" = None) -> Recording:
    """An array, list, Series or DataFrame as a `Recording`, rows with missing values included.

    A `Recording` is returned unchanged. A pandas object goes through a strict
    `recording_from_pandas` with `calendar`, after being parsed like a file if it holds dates or
    text.
    """
    if isinstance(values, Recording):
        return values
    if isinstance(values, str | os.PathLike):
        raise InputError("give values, not a path; read_series and read_table read files")
    if not hasattr(values, "iloc"):
        numbers = _float_matrix(values)
        names = tuple(str(position + 1) for position in range(numbers.shape[1]))
        return _with_hole_note(Recording(numbers, names), repeats=0, gaps=0)
    if len(values) and not _is_already_parsed(values):
        from fcmlab.tables.frames import parse_series, parse_table

        read = parse_series if values.ndim == 1 else parse_table
        values = read(values, None, ReadOptions())
    return recording_from_pandas(values, calendar, strict=True)


def recording_from_pandas(
    given: Any, calendar: "Calendar | None" = None, strict: bool = False
) -> Recording:
    """A Series or DataFrame of numbers, indexed by time or by run and time, as a `Recording`.

    Rows with dates or runs are sorted. Gaps are found by `calendar`, by default inferred from the
    times. With `strict`, a mistyped date or a harmful `find_frequency_change` is an error.
    """
    from fcmlab.tables.times.calendars import Calendar, is_evenly_spaced

    check_count(given.size, MAX_VALUES, "values")
    if given.ndim == 2:
        names = tuple(map(str, given.columns))
    else:
        names = ("1" if given.name is None else str(given.name),)
    values = _float_matrix(given.to_numpy(np.float64, na_value=np.nan))
    index, run = given.index, _run_numbers(given.index)
    times = index.get_level_values(-1)
    dated = _is_dated(times)
    if dated and times.hasnans:
        raise InputError(f"row {times.isna().argmax() + 1} has no time; drop it or give it one")
    # Evenly spaced times have no gap, repeat or mistyped date to look for.
    even = (dated or times.dtype.kind in "iuf") and not run.any() and is_evenly_spaced(times)
    if strict and dated and not even and not run.any():
        _check_for_mistyped_time(times)
    if (dated or index.nlevels > 1) and not even and not index.is_monotonic_increasing:
        order = np.lexsort((times.factorize(sort=True)[0], run))
        values, index, run = values[order], index[order], run[order]
    rows = Recording(values, names, run=run, index=index, notes=tuple(given.attrs.get("notes", ())))
    if even and calendar is None:
        recent = times[-_RECENT_ROWS:]
        calendar = Calendar.infer(recent, np.ones(len(recent) - 1, bool))
        return _with_hole_note(replace(rows, calendar=calendar), repeats=0, gaps=0)
    rows = _with_calendar_steps(rows, calendar, strict)
    increments = rows._step_increments()
    repeats, gaps = np.count_nonzero(increments == 0), np.count_nonzero(increments > 1)
    return _with_hole_note(rows, int(repeats), int(gaps))


def _run_numbers(index: "pd.Index[Any]") -> Integers:
    """Each row's run, from 0 in order of appearance. All index levels but the last name the run."""
    if index.nlevels == 1:
        return np.zeros(len(index), np.int64)
    labels = index.droplevel(-1)  # type: ignore[arg-type]
    return labels.factorize(use_na_sentinel=False)[0].astype(np.int64)


def _check_for_mistyped_time(times: "pd.Index[Any]") -> None:
    """Raise an error that names the first row whose date looks like a typing error, if any does."""
    from fcmlab.tables.times.irregular import find_mistyped_row

    if (row := find_mistyped_row(times)) is not None:
        raise InputError(
            f"the time of row {row + 1}, {times[row]}, does not fit those around it and looks "
            "mistyped; correct it, or drop the row"
        )


def _with_calendar_steps(rows: Recording, calendar: "Calendar | None", strict: bool) -> Recording:
    """`rows` with `calendar`, inferred if None, and with `step` counted by that calendar.

    They are unchanged unless the index holds dates, or numbers that never fall within a run. A
    change of frequency adds a note or, if it is harmful and `strict` is set, is an error.
    """
    from fcmlab.tables.times.calendars import Calendar
    from fcmlab.tables.times.irregular import find_frequency_change

    assert rows.index is not None
    times = rows.index.get_level_values(-1)
    same_run = rows.run[1:] == rows.run[:-1]
    rising_numbers = times.dtype.kind in "iuf" and (np.diff(times) >= 0)[same_run].all()
    if not (rising_numbers or _is_dated(times)):
        return rows
    calendar = calendar or Calendar.infer(times, same_run)
    steps = np.where(same_run, calendar.steps(times), 1)
    notes = rows.notes
    if change := find_frequency_change(times, calendar, steps, same_run):
        if strict and change.harmful:
            raise InputError(
                f"{change.description}; resample the data to one step, keep the later rows with "
                f"{format_option('since', change.time)}, or {IGNORE_TIMES}"
            )
        notes = (*notes, change.description)
    step = _restart_at_each_run(np.concatenate([[0], np.cumsum(steps)]), rows.run)
    return replace(rows, step=step, calendar=calendar, notes=notes)


def _restart_at_each_run(count: Integers, run: Integers) -> Integers:
    """A rising `count` from 0, shifted so that it is 0 again at the first row of each run."""
    return count - count[np.searchsorted(run, run)] if run.any() else count


def _is_dated(times: "pd.Index[Any]") -> bool:
    """Whether an index holds dates, durations or periods."""
    return times.dtype.kind in "mM" or hasattr(times, "to_timestamp")


def _with_hole_note(rows: Recording, repeats: int, gaps: int) -> Recording:
    """`rows` with a note that counts its runs, missing values, and the given `repeats` and `gaps`.

    A single run without holes gets no note.
    """
    counts = {
        "separate runs": rows.run[-1] + 1 if rows.run[-1] else 0,
        "repeated time(s)": repeats,
        "gap(s) in time": gaps,
        "missing value(s)": np.count_nonzero(np.isnan(rows.values)),
    }
    if found := ", ".join(f"{count:,} {what}" for what, count in counts.items() if count):
        return replace(rows, notes=(*rows.notes, f"{found}; nothing is learned across these"))
    return rows


def _float_matrix(given: Any) -> Floats:
    """`given` as a contiguous (row, column) float64 array, with NaN for masked values.

    A series becomes one column. Infinities, complex numbers, dates and sizes of zero or over the
    limits are errors.
    """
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


def _is_already_parsed(given: Any) -> bool:
    """Whether a pandas object has only numeric columns, and no dates to parse in its index."""
    types = given.dtypes if given.ndim == 2 else [given.dtype]
    if not all(dtype.kind in "biuf" for dtype in types):
        return False
    if given.index.inferred_type != "string":
        return bool(given.index.inferred_type != "date")
    return kind_of(given.index[0]) != "time"


def _check_holes(rows: Recording) -> None:
    """Raise an error, with causes, if no row is complete or holes remove most transitions.

    Rows without any value at the start or the end do not count as holes.
    """
    missing = np.isnan(rows.values)
    has_value = np.asarray(~missing.all(axis=1))
    if not has_value.any():
        raise InputError(f"every value of {', '.join(map(repr, rows.columns[:15]))} is missing")
    first, last = first_and_last_true(has_value)
    transitions = np.count_nonzero(rows.follows_previous)
    possible = last - first - (rows.run[last] - rows.run[first])
    if 2 * transitions >= possible and rows.complete.any():
        return
    fractions = missing[first : last + 1].mean(axis=0)
    most_missing = np.argsort(-fractions, kind="stable")[:15]
    worst = [i for i in most_missing if fractions[i] > fractions.max() / 10]
    causes = []
    if worst:
        listed = ", ".join(f"{rows.columns[i]!r} ({fractions[i]:.0%})" for i in worst)
        remedy = "leave out the worst columns" if len(rows.columns) > 1 else "fill or drop them"
        causes.append(f"values are missing in {listed}: {remedy}")
    time = "the time" if rows.index is None or not rows.index.name else repr(rows.index.name)
    in_order = f"{IGNORE_TIMES}, or pass an array"
    if (repeats := np.count_nonzero(rows.repeats)) > possible / 10:
        runs = f"name the column that tells series apart with {format_option('run', 'NAME')}"
        causes.append(f"{time} repeats {repeats:,} times: {runs}, or {in_order}")
    if (gaps := np.count_nonzero(rows.gaps)) > possible / 10:
        causes.append(f"{time} has {gaps:,} gaps: {in_order}")
    lost = f"holes remove {possible - transitions:,} of {possible:,} transitions"
    raise InputError("; ".join([lost, *causes]))
