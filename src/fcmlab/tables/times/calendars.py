"""A series' own calendar: its usual step, its days of the month, and closures such as nights."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fcmlab.dtypes import Flags, Integers

Cycle = Literal["day", "week", "year"]
Days = NDArray[np.datetime64]

DAY = 86_400_000_000  # microseconds
_LENGTHS: dict[Cycle, int] = {"day": DAY, "week": 7 * DAY, "year": 365 * DAY}
_MONTH = 365.25 * DAY / 12
_EVERY_DAY = "Mon Tue Wed Thu Fri Sat Sun"
_MOST_STEPS_WALKED = 1000


@dataclass(frozen=True)
class DayOfMonth:
    """A day of each month, moved if need be to the nearest of some weekdays in one direction.

    The last business day is 31 moved back to Monday to Friday, and the third Friday is 15 moved
    forward to a Friday.
    """

    day: int
    weekdays: str = _EVERY_DAY
    roll: Literal["backward", "forward"] = "backward"

    def dates(self, months: Days) -> Days:
        """This day in each of the months."""
        last_days = (months + 1).astype("M8[D]") - 1
        days = np.minimum(months.astype("M8[D]") + (self.day - 1), last_days)
        return np.asarray(np.busday_offset(days, 0, self.roll, self.weekdays))


@dataclass(frozen=True)
class Calendar:
    """When the rows of a series come. Saved forecasters store these fields."""

    step: float
    """The usual time between rows; in microseconds for dates and durations."""
    closures: tuple[tuple[Cycle, int, int], ...] = ()
    """The cycle, the phase in it at which the closure starts, and its length; both in steps."""
    days: tuple[DayOfMonth, ...] | None = None
    """The days on which the rows fall; empty if they ignore the months, and None if unknown."""

    @classmethod
    def of(cls, times: "pd.Index[Any]", same_run: Flags) -> Self:
        """From times in order. `same_run` tells which neighbours to compare."""
        spans = np.diff(ticks(times))
        forward = same_run & (spans > 0)
        step = float(np.quantile(spans[forward], 0.5, method="lower")) if forward.any() else 1.0
        if not isinstance(times, pd.DatetimeIndex):
            return cls(step)
        long = same_run & (spans > 1.5 * step)
        return cls(step, _closures(times, step, long, forward), _days_of_month(times, step))

    def steps(self, times: "pd.Index[Any]") -> Integers:
        """The steps from each time to the next.

        That is 0 to the same time, 1 to the next or across a closure, more across lost rows, and
        negative to an earlier time.
        """
        spans = np.diff(ticks(times))
        steps = np.sign(spans).astype(np.int64)
        long = np.flatnonzero(spans > 1.5 * self.step)
        length = self.step
        if isinstance(times, pd.DatetimeIndex) and self.days:
            length = _MONTH * self._months / len(self.days)
        steps[long] = np.clip(np.round(spans[long] / length), 2, 10**9)
        if self.closures and isinstance(times, pd.DatetimeIndex) and len(long):
            steps[long] = self._open_steps(times[long], times[long + 1])
        return steps

    def following(self, last: Any, count: int) -> "pd.Index[Any]":
        """The next `count` times after `last`."""
        ahead = np.arange(1, count + 1)
        if isinstance(last, pd.Period):
            ordinals = last.ordinal + int(self.step) * ahead
            return pd.PeriodIndex.from_ordinals(ordinals, freq=last.freq)
        if isinstance(last, pd.Timedelta):
            return pd.TimedeltaIndex(last + pd.to_timedelta(self.step * ahead, "us"))
        if not isinstance(last, pd.Timestamp):
            step = int(self.step) if isinstance(last, int | np.integer) else self.step
            numbers: pd.Index[Any] = pd.Index(last + step * ahead)
            return numbers
        calendar, now = self._anchored(last), pd.DatetimeIndex([last])
        if not self.closures:
            return calendar._moved(now.repeat(count), ahead)
        times = []
        for _ in range(count):
            now = calendar._moved(now, self._usual_steps(now))
            times.append(now[0])
        return pd.DatetimeIndex(times)

    @property
    def _months(self) -> int:
        """The months after which the same day comes again."""
        return max(1, round(self.step / _MONTH))

    def _anchored(self, time: pd.Timestamp) -> Self:
        """With `time`'s day of the month, if the step is whole months and the days are unknown."""
        if self.days is not None or abs(self.step - self._months * _MONTH) > 1.6 * DAY:
            return self
        return replace(self, days=(DayOfMonth(31 if time.is_month_end else time.day),))

    def _usual_steps(self, times: pd.DatetimeIndex) -> Integers:
        """From each time to the next open one: 1, or the length of the closure that starts."""
        steps = np.ones(len(times), np.int64)
        for cycle in {closure[0] for closure in self.closures}:
            lengths = {phase: length for kind, phase, length in self.closures if kind == cycle}
            phases = _phases(times, cycle, self.step).tolist()
            steps = np.maximum(steps, [lengths.get(phase, 1) for phase in phases])
        return steps

    def _moved(self, times: pd.DatetimeIndex, steps: Integers) -> pd.DatetimeIndex:
        """Each time, so many steps later. Days and closures go by the clock on the wall."""
        wall = times.tz_localize(None).to_numpy("M8[us]")
        spans = np.round(steps * self.step).astype("m8[us]")
        if self.days:
            days = wall.astype("M8[D]")
            spans = _later_days(days, steps * self._months, self.days) - days
        moved = pd.DatetimeIndex(wall + spans)
        if times.tz is None:
            return moved
        summer = np.ones(len(moved), bool)
        moved = moved.tz_localize(times.tz, ambiguous=summer, nonexistent="shift_forward")
        if self.step >= DAY:
            return moved
        return moved.where((steps > 1) & bool(self.closures), times + spans)

    def _open_steps(self, starts: pd.DatetimeIndex, ends: pd.DatetimeIndex) -> Integers:
        """The steps across long spans, walking all at once, with a closure as one step."""
        calendar = self._anchored(starts[0])
        steps = np.zeros(len(starts), np.int64)
        walking, now = np.arange(len(starts)), starts
        for _ in range(_MOST_STEPS_WALKED):
            now = calendar._moved(now, self._usual_steps(now))
            steps[walking] += 1
            short = ticks(ends[walking]) - ticks(now) > self.step / 2
            walking, now = walking[short], now[short]
            if not len(walking):
                break
        return steps


def ticks(times: "pd.Index[Any]") -> NDArray[Any]:
    """Times as numbers, in the unit of `Calendar.step`."""
    if isinstance(times, pd.DatetimeIndex | pd.TimedeltaIndex):
        return np.asarray(times.to_numpy(f"{times.dtype.kind}8[us]")).view(np.int64)
    if isinstance(times, pd.PeriodIndex):
        return times.astype(np.int64).to_numpy()
    return times.to_numpy(np.int64 if times.dtype.kind in "iu" else np.float64)


def _days_of_month(times: pd.DatetimeIndex, step: float) -> tuple[DayOfMonth, ...] | None:
    """The days that most recent rows fall on, if they explain more rows than a fixed step does."""
    if step < 9 * DAY:
        return ()
    recent = np.unique(times.tz_localize(None).to_numpy("M8[D]"))[-60:]
    months = np.unique(recent.astype("M8[M]"))
    weekday = pd.Series(pd.DatetimeIndex(recent).day_name()).mode()[0][:3]
    candidates = [DayOfMonth(day) for day in range(31, 0, -1)] + [
        DayOfMonth(day, weekdays, roll)
        for weekdays in ("Mon Tue Wed Thu Fri", weekday)
        for roll in ("backward", "forward")
        for day in (31, *range(1, 31))
    ]
    hits = np.array([np.isin(recent, candidate.dates(months)) for candidate in candidates])
    days, explained = [], np.zeros(len(recent), bool)
    for _ in range(max(1, round(_MONTH / step))):
        best = int((hits & ~explained).sum(axis=1).argmax())
        days.append(candidates[best])
        explained |= hits[best]
    evenly_spaced = np.mean(np.diff(recent).astype(int) % round(step / DAY) == 0)
    whole_months = abs(step * len(days) / _MONTH - max(1, round(step / _MONTH))) < 0.25
    if whole_months and explained.mean() >= max(0.7, evenly_spaced):
        return tuple(days)
    return () if evenly_spaced >= 0.7 else None


def _later_days(days: Days, steps: Integers, rules: tuple[DayOfMonth, ...]) -> Days:
    """The dates of the `rules` that lie `steps` of them after the one nearest to each day."""
    first, last = days.min().astype("M8[M]"), days.max().astype("M8[M]")
    months = np.arange(first - 1, last + steps.max() + 2)
    dates = np.sort(np.concatenate([rule.dates(months) for rule in rules]))
    nearest = np.searchsorted(dates[:-1] + np.diff(dates) // 2, days)
    later: Days = dates[nearest + steps]
    return later


def _closures(
    times: pd.DatetimeIndex, step: float, long: Flags, forward: Flags
) -> tuple[tuple[Cycle, int, int], ...]:
    """The `long` steps that are the rule at their time of day, week or year."""
    closures: list[tuple[Cycle, int, int]] = []
    for cycle, cycle_length in _LENGTHS.items():
        if cycle_length < 2 * step or not long.any():
            continue
        lengths = np.round(np.diff(ticks(times.tz_localize(None))) / step).astype(np.int64)
        phases = _phases(times[:-1], cycle, step)
        within = long & (lengths * step < cycle_length - step / 2)  # else it is another frequency
        if cycle == "year":  # a holiday stays a hole, or every weekday after it would be one off
            within &= lengths * step > 7 * DAY
        found = _recurring(phases[within], lengths[within], phases[forward])
        closures += [(cycle, phase, length) for phase, length in found]
        long = long & ~np.isin(phases + 1j * lengths, [complex(*pair) for pair in found])
    return tuple(closures)


def _phases(times: pd.DatetimeIndex, cycle: Cycle, step: float) -> Integers:
    """How many steps into its day, week or year each time lies."""
    wall = times.tz_localize(None)
    if cycle == "year":  # by the date, which a leap day does not shift
        days = (31 * wall.month.to_numpy(np.int64) + wall.day.to_numpy(np.int64)) * DAY
        offsets = days + ticks(wall) % DAY
    else:
        offsets = ticks(wall) % _LENGTHS[cycle]
    return np.asarray(np.floor(offsets / step + 0.25), np.int64)


def _recurring(phases: Integers, lengths: Integers, all_phases: Integers) -> list[tuple[int, int]]:
    """The (phase, length) of those long steps that make up most of the steps at their phase."""
    counts = pd.DataFrame({"phase": phases, "length": lengths}).value_counts(sort=False)
    phase, length = (counts.index.get_level_values(level).to_numpy() for level in (0, 1))
    seen = pd.Series(all_phases).value_counts().reindex(phase).to_numpy()
    count = counts.to_numpy()
    # Two single missing rows may well share a phase by chance.
    recurs = (2 * count > seen) & (count >= np.where(length > 2, 2, 3))
    return sorted(zip(phase[recurs].tolist(), length[recurs].tolist(), strict=True))
