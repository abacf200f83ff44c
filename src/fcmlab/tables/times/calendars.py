"""Inferring the spacing of a series' times, so as to find its gaps and to date its forecasts.

A closure is a break that recurs every day, week or year, such as a night or a weekend. Unlike a
gap, it counts as a single step.
"""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fcmlab.dtypes import Flags, Integers

Cycle = Literal["day", "week", "year"]
Days = NDArray[np.datetime64]

DAY = 86_400_000_000  # microseconds
_CYCLE_LENGTHS: dict[Cycle, int] = {"day": DAY, "week": 7 * DAY, "year": 365 * DAY}
_MONTH = 365.25 * DAY / 12
_EVERY_DAY = "Mon Tue Wed Thu Fri Sat Sun"
_MOST_STEPS_WALKED = 1000


@dataclass(frozen=True)
class DayOfMonth:
    """A rule for one date in each month: `day`, rolled to the nearest of `weekdays` if need be.

    The last business day is 31 rolled backward to Monday to Friday, and the third Friday is 15
    rolled forward to a Friday. In a month that is too short, `day` means the last day.
    """

    day: int
    weekdays: str = _EVERY_DAY
    roll: Literal["backward", "forward"] = "backward"

    def dates(self, months: Days) -> Days:
        """The date that this rule gives in each of the `months`."""
        last_days = (months + 1).astype("M8[D]") - 1
        days = np.minimum(months.astype("M8[D]") + (self.day - 1), last_days)
        return np.asarray(np.busday_offset(days, 0, self.roll, self.weekdays))


@dataclass(frozen=True)
class Calendar:
    """The spacing of a series' times. Saved forecasters store these fields."""

    step: float
    """The usual time between rows; in microseconds for dates and durations."""
    closures: tuple[tuple[Cycle, int, int], ...] = ()
    """Regular breaks, such as nights or weekends, each as (cycle, phase, length).

    The phase is the number of steps into the cycle of the last row before the break, and the length
    is the number of steps from that row to the next.
    """
    days: tuple[DayOfMonth, ...] | None = None
    """The days of the month that rows fall on; empty if the step is fixed, and None if unknown."""

    @classmethod
    def infer(cls, times: "pd.Index[Any]", same_run: Flags) -> Self:
        """The calendar of times that are sorted within each run.

        `same_run` tells, for each pair of neighbouring times, whether both are in one run.
        """
        spans = np.diff(to_ticks(times))
        forward = same_run & (spans > 0)
        step = float(np.quantile(spans[forward], 0.5, method="lower")) if forward.any() else 1.0
        if not isinstance(times, pd.DatetimeIndex):
            return cls(step)
        long = same_run & (spans > 1.5 * step)
        return cls(
            step, _infer_closures(times, step, long, forward), _infer_days_of_month(times, step)
        )

    def steps(self, times: "pd.Index[Any]") -> Integers:
        """The number of steps from each time to the next; one fewer than there are times.

        It is 0 for a repeated time, 1 for a usual step or a closure, more for a gap, and -1 if the
        time goes back.
        """
        spans = np.diff(to_ticks(times))
        steps = np.sign(spans).astype(np.int64)
        long = np.flatnonzero(spans > 1.5 * self.step)
        length = self.step
        if isinstance(times, pd.DatetimeIndex) and self.days:
            length = _MONTH * self._months_per_step / len(self.days)
        steps[long] = np.clip(np.round(spans[long] / length), 2, 10**9)
        if self.closures and isinstance(times, pd.DatetimeIndex) and len(long):
            steps[long] = self._count_open_steps(times[long], times[long + 1])
        return steps

    def following(self, last: Any, count: int) -> "pd.Index[Any]":
        """The next `count` times after `last`, skipping closures."""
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
        calendar = self._with_day_of_month(last)
        now = pd.DatetimeIndex([last])
        if not self.closures:
            return calendar._shift(now.repeat(count), ahead)
        times = []
        for _ in range(count):
            now = calendar._shift(now, self._steps_to_next_open(now))
            times.append(now[0])
        return pd.DatetimeIndex(times)

    @property
    def _months_per_step(self) -> int:
        """The step in whole months, and at least 1."""
        return max(1, round(self.step / _MONTH))

    def _with_day_of_month(self, time: pd.Timestamp) -> Self:
        """The calendar with `time`'s day of the month as its `days`; 31 if `time` ends a month.

        It is unchanged if `days` is known, or if the step is not a whole number of months.
        """
        if self.days is not None or abs(self.step - self._months_per_step * _MONTH) > 1.6 * DAY:
            return self
        return replace(self, days=(DayOfMonth(31 if time.is_month_end else time.day),))

    def _steps_to_next_open(self, times: pd.DatetimeIndex) -> Integers:
        """For each time, the length in steps of the closure that starts there, or else 1."""
        steps = np.ones(len(times), np.int64)
        for cycle in {closure[0] for closure in self.closures}:
            lengths = {phase: length for kind, phase, length in self.closures if kind == cycle}
            phases = _phases(times, cycle, self.step).tolist()
            steps = np.maximum(steps, [lengths.get(phase, 1) for phase in phases])
        return steps

    def _shift(self, times: pd.DatetimeIndex, steps: Integers) -> pd.DatetimeIndex:
        """Each time moved later by its number of `steps`.

        Steps of a day or more, and closures, keep the local time of day when summer time changes.
        """
        wall = times.tz_localize(None).to_numpy("M8[us]")
        spans = np.round(steps * self.step).astype("m8[us]")
        if self.days:
            days = wall.astype("M8[D]")
            spans = _advance_by_rules(days, steps * self._months_per_step, self.days) - days
        moved = pd.DatetimeIndex(wall + spans)
        if times.tz is None:
            return moved
        summer = np.ones(len(moved), bool)
        moved = moved.tz_localize(times.tz, ambiguous=summer, nonexistent="shift_forward")
        if self.step >= DAY:
            return moved
        # Steps of under a day go by elapsed time, except across a closure.
        return moved.where((steps > 1) & bool(self.closures), times + spans)

    def _count_open_steps(self, starts: pd.DatetimeIndex, ends: pd.DatetimeIndex) -> Integers:
        """The number of steps from each start to its end, with a closure counted as one step.

        The count stops at `_MOST_STEPS_WALKED`.
        """
        calendar = self._with_day_of_month(starts[0])
        steps = np.zeros(len(starts), np.int64)
        walking = np.arange(len(starts))  # the pairs whose end has not been reached
        now = starts
        for _ in range(_MOST_STEPS_WALKED):
            now = calendar._shift(now, self._steps_to_next_open(now))
            steps[walking] += 1
            short = to_ticks(ends[walking]) - to_ticks(now) > self.step / 2
            walking, now = walking[short], now[short]
            if not len(walking):
                break
        return steps


def to_ticks(times: "pd.Index[Any]") -> NDArray[Any]:
    """Times as numbers: microseconds for dates and durations, and ordinals for periods."""
    if isinstance(times, pd.DatetimeIndex | pd.TimedeltaIndex):
        return np.asarray(times.to_numpy(f"{times.dtype.kind}8[us]")).view(np.int64)
    if isinstance(times, pd.PeriodIndex):
        return times.astype(np.int64).to_numpy()
    return times.to_numpy(np.int64 if times.dtype.kind in "iu" else np.float64)


def is_evenly_spaced(times: "pd.Index[Any]") -> bool:
    """Whether there are two or more times, and they rise by the same span throughout."""
    if len(times) < 2:
        return False
    if isinstance(times, pd.RangeIndex):
        return times.step > 0
    ticks = to_ticks(times)
    span = np.diff(ticks[:2])[0]
    block = 2**16  # small enough for the processor's cache
    starts = range(0, len(ticks), block)
    return bool(span > 0) and all((np.diff(ticks[i : i + block + 1]) == span).all() for i in starts)


def _infer_days_of_month(times: pd.DatetimeIndex, step: float) -> tuple[DayOfMonth, ...] | None:
    """The rules for the days of the month that most of the last 60 dates fall on.

    Empty if a fixed step fits the dates better, or if `step`, the usual step in microseconds, is
    under 9 days. None if neither rules nor a fixed step fit.
    """
    if step < 9 * DAY:
        return ()
    recent = np.unique(times.tz_localize(None).to_numpy("M8[D]"))[-60:]
    months = np.unique(recent.astype("M8[M]"))
    weekday = pd.Series(pd.DatetimeIndex(recent).day_name()).mode()[0][:3]
    candidates = [
        DayOfMonth(day) for day in range(31, 0, -1)
    ]  # of equally good ones, the first wins
    for weekdays in ("Mon Tue Wed Thu Fri", weekday):
        for roll in ("backward", "forward"):
            candidates += [DayOfMonth(day, weekdays, roll) for day in (31, *range(1, 31))]
    hits = np.array([np.isin(recent, candidate.dates(months)) for candidate in candidates])
    days = []
    explained = np.zeros(len(recent), bool)
    for _ in range(max(1, round(_MONTH / step))):
        best = int((hits & ~explained).sum(axis=1).argmax())
        days.append(candidates[best])
        explained |= hits[best]
    evenly_spaced = np.mean(np.diff(recent).astype(int) % round(step / DAY) == 0)
    whole_months = abs(step * len(days) / _MONTH - max(1, round(step / _MONTH))) < 0.25
    if whole_months and explained.mean() >= max(0.7, evenly_spaced):
        return tuple(days)
    return () if evenly_spaced >= 0.7 else None


def _advance_by_rules(days: Days, steps: Integers, rules: tuple[DayOfMonth, ...]) -> Days:
    """Each day snapped to the nearest date that the `rules` give, then `steps` such dates later."""
    first, last = days.min().astype("M8[M]"), days.max().astype("M8[M]")
    months = np.arange(first - 1, last + steps.max() + 2)
    dates = np.sort(np.concatenate([rule.dates(months) for rule in rules]))
    nearest = np.searchsorted(dates[:-1] + np.diff(dates) // 2, days)
    later: Days = dates[nearest + steps]
    return later


def _infer_closures(
    times: pd.DatetimeIndex, step: float, long: Flags, forward: Flags
) -> tuple[tuple[Cycle, int, int], ...]:
    """The value of `Calendar.closures`: long spans that recur at one time of day, week or year.

    Both masks are over the spans between neighbouring times of a run: `long` marks those over 1.5
    steps, and `forward` those over 0.
    """
    closures: list[tuple[Cycle, int, int]] = []
    for cycle, cycle_length in _CYCLE_LENGTHS.items():
        if cycle_length < 2 * step or not long.any():
            continue
        lengths = np.round(np.diff(to_ticks(times.tz_localize(None))) / step).astype(np.int64)
        phases = _phases(times[:-1], cycle, step)
        within = long & (lengths * step < cycle_length - step / 2)  # else it is another frequency
        if cycle == "year":  # a holiday stays a hole, or every weekday after it would be one off
            within &= lengths * step > 7 * DAY
        found = _recurring_breaks(phases[within], lengths[within], phases[forward])
        closures += [(cycle, phase, length) for phase, length in found]
        # As complex numbers, pairs of a phase and a length can be looked up in one call.
        long = long & ~np.isin(phases + 1j * lengths, [complex(*pair) for pair in found])
    return tuple(closures)


def _phases(times: pd.DatetimeIndex, cycle: Cycle, step: float) -> Integers:
    """Each time's position within its day, week or year, in whole steps of local time.

    Positions serve only for comparing: a week starts on Thursday, and every month counts 31 days.
    """
    wall = times.tz_localize(None)
    if cycle == "year":  # by the date, which a leap day does not shift
        days = (31 * wall.month.to_numpy(np.int64) + wall.day.to_numpy(np.int64)) * DAY
        offsets = days + to_ticks(wall) % DAY
    else:
        offsets = to_ticks(wall) % _CYCLE_LENGTHS[cycle]
    return np.asarray(np.floor(offsets / step + 0.25), np.int64)


def _recurring_breaks(
    phases: Integers, lengths: Integers, all_phases: Integers
) -> list[tuple[int, int]]:
    """The sorted (phase, length) pairs that recur, and make up most of the spans at their phase.

    A span is the interval between neighbouring times, and its phase is the `_phases` of its start.
    `phases` and `lengths` describe the long spans, and `all_phases` has the phase of every span.
    """
    counts = pd.DataFrame({"phase": phases, "length": lengths}).value_counts(sort=False)
    phase, length = (counts.index.get_level_values(level).to_numpy() for level in (0, 1))
    seen = pd.Series(all_phases).value_counts().reindex(phase).to_numpy()
    count = counts.to_numpy()
    # Two single missing rows may well share a phase by chance.
    recurs = (2 * count > seen) & (count >= np.where(length > 2, 2, 3))
    return sorted(zip(phase[recurs].tolist(), length[recurs].tolist(), strict=True))
