"""A series' own calendar: its usual step, and the closures that recur, such as nights."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fcmlab.dtypes import Flags, Integers

Cycle = Literal["day", "week", "year"]

_DAY = 86_400_000_000  # microseconds
_LENGTHS: dict[Cycle, int] = {"day": _DAY, "week": 7 * _DAY, "year": 365 * _DAY}
_MONTH = 365.25 * _DAY / 12


@dataclass(frozen=True)
class Calendar:
    step: float
    """The usual time between rows; in microseconds for dates and durations."""
    closures: tuple[tuple[Cycle, int, int], ...] = ()
    """The cycle, the phase in it at which the closure starts, and its length; both in steps."""

    @classmethod
    def of(cls, times: "pd.Index[Any]", same_run: Flags) -> Self:
        """From times in order. `same_run` tells which neighbours to compare."""
        steps = np.diff(_ticks(times))
        forward = steps[same_run & (steps > 0)]
        step = float(np.quantile(forward, 0.5, method="lower")) if len(forward) else 1.0
        long = same_run & (steps > 1.5 * step)
        if not isinstance(times, pd.DatetimeIndex) or not long.any():
            return cls(step)
        lengths = _lengths(times, step)
        closures: list[tuple[Cycle, int, int]] = []
        for cycle in _cycles(step):
            if not long.any():
                break
            phases = _phases(times[:-1], cycle, step)
            found = _recurring(phases, lengths, long, phases[same_run & (steps > 0)])
            closures += [(cycle, phase, length) for phase, length in found]
            long &= ~_among(phases, lengths, found)
        return cls(step, tuple(closures))

    def compare(self, times: "pd.Index[Any]") -> tuple[Flags, Flags]:
        """For each row but the first: whether it repeats a time, and whether it ends a gap."""
        steps = np.diff(_ticks(times))
        gaps = steps > 1.5 * self.step
        if self.closures and isinstance(times, pd.DatetimeIndex):
            rows = np.flatnonzero(gaps)
            lengths = _lengths(times, self.step)[rows]
            for cycle in _cycles(self.step):
                known = [closure[1:] for closure in self.closures if closure[0] == cycle]
                gaps[rows] &= ~_among(_phases(times[rows], cycle, self.step), lengths, known)
        return steps == 0, gaps

    def following(self, last: Any, count: int) -> "pd.Index[Any]":
        """The next `count` times after `last`."""
        ahead = np.arange(1, count + 1)
        if isinstance(last, pd.Period):
            return pd.PeriodIndex.from_ordinals(
                last.ordinal + int(self.step) * ahead, freq=last.freq
            )
        if isinstance(last, pd.Timedelta):
            return pd.TimedeltaIndex(last + pd.to_timedelta(self.step * ahead, "us"))
        if not isinstance(last, pd.Timestamp):
            whole = isinstance(last, int | np.integer)
            numbers: pd.Index[Any] = pd.Index(
                last + (int(self.step) if whole else self.step) * ahead
            )
            return numbers
        if not self.closures:
            return pd.DatetimeIndex([self._after(last, int(steps)) for steps in ahead])
        times = [last]
        for _ in range(count):
            now = pd.DatetimeIndex(times[-1:])
            phases = {cycle: _phases(now, cycle, self.step)[0] for cycle in _cycles(self.step)}
            lengths = [length for cycle, phase, length in self.closures if phases[cycle] == phase]
            times.append(self._after(times[-1], max(lengths, default=1)))
        return pd.DatetimeIndex(times[1:])

    def _after(self, time: pd.Timestamp, steps: int) -> pd.Timestamp:
        months = round(self.step / _MONTH)
        if months and abs(self.step - months * _MONTH) <= 1.6 * _DAY:
            if time.is_month_end:
                return time + pd.offsets.MonthEnd(months * steps)
            return time + pd.DateOffset(months=months * steps)
        span = pd.Timedelta(round(steps * self.step), "us")
        if self.step < _DAY and (steps == 1 or not self.closures):
            return time + span
        wall = time.tz_localize(None) + span
        return wall.tz_localize(time.tz, ambiguous=True, nonexistent="shift_forward")


def _ticks(times: "pd.Index[Any]") -> NDArray[Any]:
    if isinstance(times, pd.DatetimeIndex | pd.TimedeltaIndex):
        return np.asarray(times.to_numpy(f"{times.dtype.kind}8[us]")).view(np.int64)
    if isinstance(times, pd.PeriodIndex):
        return times.astype(np.int64).to_numpy()
    return times.to_numpy(np.int64 if times.dtype.kind in "iu" else np.float64)


def _cycles(step: float) -> list[Cycle]:
    return [cycle for cycle, length in _LENGTHS.items() if length >= 2 * step]


def _lengths(times: pd.DatetimeIndex, step: float) -> Integers:
    """The steps from each row to the next, by the clock on the wall."""
    return np.round(np.diff(_ticks(times.tz_localize(None))) / step).astype(np.int64)


def _phases(times: pd.DatetimeIndex, cycle: Cycle, step: float) -> Integers:
    wall = times.tz_localize(None)
    if cycle == "year":  # by the date, which a leap day does not shift
        days = (31 * wall.month.to_numpy(np.int64) + wall.day.to_numpy(np.int64)) * _DAY
        offsets = days + _ticks(wall) % _DAY
    else:
        offsets = _ticks(wall) % _LENGTHS[cycle]
    return np.asarray(np.floor(offsets / step + 0.25), np.int64)


def _recurring(
    phases: Integers,
    lengths: Integers,
    long: Flags,
    visits: Integers,
) -> list[tuple[int, int]]:
    """The (phase, length) of the long steps that are the rule at their phase."""
    counts = pd.DataFrame({"phase": phases[long], "length": lengths[long]}).value_counts(sort=False)
    phase, length = (counts.index.get_level_values(level).to_numpy() for level in (0, 1))
    seen = pd.Series(visits).value_counts().reindex(phase).to_numpy()
    count = counts.to_numpy()
    # Two single missing rows may well share a phase by chance.
    rule = (2 * count > seen) & (count >= np.where(length > 2, 2, 3))
    return sorted(zip(phase[rule].tolist(), length[rule].tolist(), strict=True))


def _among(phases: Integers, lengths: Integers, known: list[tuple[int, int]]) -> Flags:
    return np.isin(phases + 1j * lengths, [complex(*pair) for pair in known])
