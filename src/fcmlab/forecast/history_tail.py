"""Where a history ends: its last rows, its last time, and the times that follow."""

from contextlib import suppress
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pandas.tseries.frequencies import to_offset
from pydantic import NonNegativeInt

from fcmlab.forecast.arrays import Array
from fcmlab.forecast.windows import Windows, unbroken_lengths
from fcmlab.tables.calendars import Calendar
from fcmlab.tables.observations import Observations
from fcmlab.validation import Settings

Clock = Literal["number", "date", "period", "duration"]


class LastTime(Settings):
    clock: Clock
    value: int | float | str
    calendar: Calendar
    name: str | None = None
    zone: str | None = None
    frequency: str | None = None
    """That of the history's index, which the calendar stands in for where there is none."""

    @classmethod
    def of(cls, rows: Observations) -> Self | None:
        if rows.index is None or rows.calendar is None:
            return None
        times: Any = rows.index.get_level_values(-1)
        clock, frequency, zone = _clock_of(times), None, None
        if clock == "date":
            zone = getattr(times.tz, "key", None) or getattr(times.tz, "zone", None)
            frequency = (
                times.freqstr if times.freq and to_offset(times.freqstr) == times.freq else None
            )
        if clock == "period":
            frequency = times.freqstr
        return cls(
            clock=clock,
            value=_spelled(times[-1]),
            calendar=rows.calendar,
            name=None if times.name is None else str(times.name),
            zone=zone,
            frequency=frequency,
        )

    @property
    def time(self) -> Any:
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
        if self.clock == "date" and self.frequency:
            with suppress(ValueError):  # pandas renames its frequencies now and then
                times = pd.date_range(self.time, periods=count + 1, freq=self.frequency)
                return times[1:].rename(self.name)
        return self.calendar.following(self.time, count).rename(self.name)

    def at(self, time: Any) -> Self:
        return self.model_copy(update={"value": _spelled(time)})

    def times_of(self, later: Observations) -> Any:
        """The times of `later` if they are on this clock. A plain count from 0 tells no time."""
        if later.index is None or later.calendar is None:
            return None
        if isinstance(later.index, pd.RangeIndex) and later.index.start == 0:
            return None
        times = later.index.get_level_values(-1)
        return times if _clock_of(times) == self.clock else None

    def meets(self, later: Observations) -> Literal["directly", "after a gap", "never"]:
        """How `later` goes on from here. Rows without times are taken to go on directly."""
        if (times := self.times_of(later)) is None:
            return "directly"
        last = self.time
        if self.clock == "date" and (last.tz is None) != (times.tz is None):
            last = last.tz_localize(times.tz, ambiguous=True, nonexistent="shift_forward")
        if times[0] <= last:
            return "never"
        last = last.tz_convert(times.tz) if self.clock == "date" and times.tz else last
        _, gap = self.calendar.compare(pd.Index([last, times[0]]))
        return "after a gap" if gap[0] else "directly"


class Ending(Settings):
    rows: Array
    """The last complete rows without a hole between them, as many as a forecast needs."""
    overdue: NonNegativeInt
    """The incomplete rows after them."""
    last: LastTime | None

    @classmethod
    def of(cls, rows: Observations, depth: int) -> Self:
        lengths = unbroken_lengths(rows)
        end = np.flatnonzero(lengths)[-1] + 1
        return cls(
            rows=rows.values[end - min(depth, lengths[end - 1]) : end],
            overdue=len(rows) - end,
            last=LastTime.of(rows),
        )

    def window(self, depth: int) -> Windows:
        lengths = np.arange(1, len(self.rows) + 1)
        return Windows.ending_at(lengths[-1:] - 1, self.rows, lengths, depth)

    def before(self, later: Observations) -> Observations:
        """These rows and then `later`. They are a run of their own unless `later` is later."""
        meeting = self.last.meets(later) if self.last else "directly"
        count = len(self.rows)
        flags = np.zeros(count, bool)
        gaps = np.concatenate([flags, later.gaps])
        gaps[count] = meeting == "after a gap" or self.overdue > 0
        run = np.full(count, later.run[0] - (meeting == "never"))
        return Observations(
            values=np.concatenate([self.rows, later.values]),
            columns=later.columns,
            run=np.concatenate([run, later.run]),
            step=np.cumsum(1 + gaps - np.concatenate([flags, later.repeats])),
        )

    def moved(self, later: Observations, depth: int) -> "Ending":
        """The ending after `later` has been seen too."""
        last = LastTime.of(later)
        if self.last and self.last.times_of(later) is None:
            last = self.last.at(self.last.following(len(later))[-1])
        elif self.last and last and not last.frequency:
            last = self.last.at(last.time)
        return Ending.of(self.before(later), depth).model_copy(update={"last": last})


def _clock_of(times: "pd.Index[Any]") -> Clock:
    if isinstance(times, pd.PeriodIndex):
        return "period"
    return (
        "date" if times.dtype.kind == "M" else "duration" if times.dtype.kind == "m" else "number"
    )


def _spelled(time: Any) -> int | float | str:
    if isinstance(time, pd.Timestamp | pd.Timedelta):
        return time.isoformat()
    return time.ordinal if isinstance(time, pd.Period) else np.asarray(time).item()
