"""The end of a history, which a saved model keeps: its last rows, and the time of the last."""

from contextlib import suppress
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pandas.tseries.frequencies import to_offset

from fcmlab.dtypes import Integers
from fcmlab.forecast.arrays import ArrayWithHoles
from fcmlab.forecast.windows import Column
from fcmlab.tables.recording import LONGEST_GAP, Recording
from fcmlab.tables.times.calendars import Calendar
from fcmlab.validation import Settings

Clock = Literal["number", "date", "period", "duration"]
"""The type of the times in an index."""


class LastTime(Settings):
    """The time of a history's last row in a form that JSON can hold, and its calendar."""

    clock: Clock
    value: int | float | str
    """The time: a number, a period's ordinal, or a date or duration in ISO format."""
    calendar: Calendar
    name: str | None = None
    """The name of the history's index."""
    zone: str | None = None
    frequency: str | None = None
    """The pandas frequency of the history's index. Without one, the calendar gives later times."""

    @classmethod
    def of(cls, rows: Recording) -> Self | None:
        """The time of the last of `rows`, or None if they have no times."""
        if rows.index is None or rows.calendar is None:
            return None
        times: Any = rows.index.get_level_values(-1)
        clock = _clock_of(times)
        frequency = zone = None
        if clock == "date":
            zone = getattr(times.tz, "key", None) or getattr(times.tz, "zone", None)
            if times.freq and to_offset(times.freqstr) == times.freq:  # the text loses nothing
                frequency = times.freqstr
        if clock == "period":
            frequency = times.freqstr
        return cls(
            clock=clock,
            value=_json_value(times[-1]),
            calendar=rows.calendar,
            name=None if times.name is None else str(times.name),
            zone=zone,
            frequency=frequency,
        )

    @property
    def time(self) -> Any:
        """`value` as a pandas Timestamp, Period or Timedelta, or as a plain number."""
        match self.clock:
            case "date":
                time = pd.Timestamp(self.value)
                return time.tz_convert(self.zone) if self.zone else time
            case "period":
                return pd.Period(ordinal=int(self.value), freq=self.frequency)
            case "duration":
                return pd.Timedelta(self.value)
        return self.value

    def following(self, count: int) -> "pd.Index[Any]":
        """The `count` times that come after this one."""
        if self.clock == "date" and self.frequency:
            with suppress(ValueError):  # pandas renames its frequencies now and then
                times = pd.date_range(self.time, periods=count + 1, freq=self.frequency)
                return times[1:].rename(self.name)
        return self.calendar.following(self.time, count).rename(self.name)

    def at(self, time: Any) -> Self:
        """A copy with another time, on the same calendar."""
        return self.model_copy(update={"value": _json_value(time)})

    def times_of(self, later: Recording) -> Any:
        """The times in the index of `later`, or None if it has none of this `clock`'s type.

        pandas' default index, which counts from 0, is not taken for times.
        """
        if later.index is None or later.calendar is None:
            return None
        if isinstance(later.index, pd.RangeIndex) and later.index.start == 0:
            return None
        times = later.index.get_level_values(-1)
        return times if _clock_of(times) == self.clock else None

    def steps_to(self, times: "pd.Index[Any]") -> Integers:
        """The steps from this time to each of `times`, which are in order; negative if earlier."""
        last = self.time
        if self.clock == "date":
            zone = times.tz  # type: ignore[attr-defined]
            if (last.tz is None) != (zone is None):
                last = last.tz_localize(zone, ambiguous=True, nonexistent="shift_forward")
            last = last.tz_convert(zone) if zone else last
        place = int(np.count_nonzero(times < last))
        merged = times.insert(place, last)
        counts = np.concatenate([[0], np.cumsum(self.calendar.steps(merged))])
        return np.delete(counts - counts[place], place)


class Tail(Settings):
    """The end of a history, from which forecasts go on."""

    rows: ArrayWithHoles
    """(step, column): the last rows, enough to fill a window; more if there is a recent hole."""
    last: LastTime | None
    """The time of the last row, or None if the history has no times."""

    @classmethod
    def of(cls, grid: Recording, depth: int, last: LastTime | None) -> Self:
        """The last rows of `grid` that a forecast from windows of `depth` values depends on.

        All are from the last run. `last` is stored as the time of the last row.
        """
        grid = grid[int(np.searchsorted(grid.run, grid.run[-1])) :]
        lengths = np.array([column.known_lengths for column in Column.all_of(grid)])
        whole = np.flatnonzero(lengths.min(axis=0) >= depth)
        last_known = [np.flatnonzero(each)[-1] for each in lengths if each.any()]
        # A hole more than a few windows back has next to no effect on a forecast.
        far_enough = min(last_known, default=0) - 5 * depth
        start = max(whole[-1] + 1 - depth if len(whole) else 0, far_enough)
        return cls(rows=grid.values[start:], last=last)

    def grid(self) -> Recording:
        """The rows as a recording with unnamed columns."""
        return Recording(self.rows, ("",) * self.rows.shape[1])

    def followed_by(self, later: Recording) -> tuple[Recording, Integers]:
        """Append `later` to the tail. Returns the joined grid, and each later row's position in it.

        The grid ends where `later` does. Where both have a value, that of `later` counts. If
        `later` is another run, or ends before the tail starts, the grid holds `later` alone.
        """
        grid, rows = later.on_grid()
        start = self._start_of(later, rows)
        if start is None:
            return grid, rows
        values = np.full((max(start, 0) + len(grid), len(later.columns)), np.nan)
        own = self.rows[: start + np.count_nonzero(grid.run == grid.run[0])]
        values[max(-start, 0) :][: len(own)] = own
        start = max(start, 0)
        values[start:] = np.where(np.isnan(grid.values), values[start:], grid.values)
        run = np.pad(grid.run, (start, 0), "edge")
        return Recording(values, later.columns, run=run), rows + start

    def _start_of(self, later: Recording, rows: Integers) -> int | None:
        """The position of the first row of `later`, counted from the tail's first row.

        It is negative if `later` starts earlier, and None if `later` is another run or ends before
        the tail starts. Without comparable times, `later` follows the tail directly. `rows` holds
        the position of each later row on the grid of `later` alone.
        """
        if not self.last or (times := self.last.times_of(later)) is None:
            return len(self.rows)
        steps = self.last.steps_to(times[later.run == later.run[0]])
        is_run = later.index is not None and later.index.nlevels > 1
        if (is_run and steps[0] <= 0) or steps[-1] <= -len(self.rows):
            return None
        nearest = np.abs(steps).argmin()
        return int(len(self.rows) - 1 + min(steps[nearest], LONGEST_GAP + 1) - rows[nearest])

    def last_after(self, later: Recording) -> LastTime | None:
        """The time of the last row of `later`, or None if neither it nor the history has times.

        If only the history has usable times, they are counted on by one step for each later row.
        """
        last = LastTime.of(later)
        if self.last and self.last.times_of(later) is None:
            return self.last.at(self.last.following(len(later))[-1])
        if self.last and last and not last.frequency:
            return self.last.at(last.time)
        return last


def _clock_of(times: "pd.Index[Any]") -> Clock:
    """The type of an index's times: "period", "date", "duration" or "number"."""
    if isinstance(times, pd.PeriodIndex):
        return "period"
    if times.dtype.kind == "M":
        return "date"
    return "duration" if times.dtype.kind == "m" else "number"


def _json_value(time: Any) -> int | float | str:
    """A time as a number or a string for `LastTime.value`."""
    if isinstance(time, pd.Timestamp | pd.Timedelta):
        return time.isoformat()
    return time.ordinal if isinstance(time, pd.Period) else np.asarray(time).item()
