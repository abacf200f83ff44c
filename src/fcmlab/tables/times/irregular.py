"""Times that would spoil a forecast unseen: a mistyped date, and a change of frequency."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fcmlab.dtypes import Flags, Integers
from fcmlab.tables.times.calendars import DAY, Calendar, ticks

_YEAR = 365.25 * DAY


def mistyped_row(times: "pd.Index[Any]") -> int | None:
    """The first row whose date or year is most likely a slip, among times in the given order."""
    dated = isinstance(times, pd.DatetimeIndex)
    if len(times) < 8 or not (dated or times.dtype.kind in "iuf"):
        return None
    values = ticks(times)
    if not dated and not 1000 < np.median(values) < 3000:
        return None
    ordered = values if times.is_monotonic_increasing else np.sort(values)
    spans = np.diff(ordered)
    if not spans.any() or (ordered is values and spans.max() <= 1.5 * spans.min()):
        return None
    step = np.median(spans[spans > 0])
    rows = [*_far_from_the_rest(values, ordered), *_in_anothers_place(values, ordered, step)]
    if dated and step < 45 * DAY:
        rows += _ends_off_by_years(values, step)
    return min(rows, default=None)


def _far_from_the_rest(values: NDArray[Any], ordered: NDArray[Any]) -> list[int]:
    """The few rows that lie further from all the others than those span."""
    few = max(1, len(values) // 50)
    low, high = ordered[few], ordered[-1 - few]
    cuts = np.flatnonzero(np.diff(ordered) > high - low)
    early = [ordered[cut] for cut in cuts if cut < few]
    late = [ordered[cut + 1] for cut in cuts if cut >= len(values) - 1 - few]
    far = (values <= max(early, default=-np.inf)) | (values >= min(late, default=np.inf))
    return np.flatnonzero(far).tolist() if high > low else []


def _in_anothers_place(values: NDArray[Any], ordered: NDArray[Any], step: float) -> list[int]:
    """Rows out of order that stand just where a time is lacking, and fill no gap elsewhere."""
    spans = np.diff(values)
    if min(np.count_nonzero(spans < 0), np.count_nonzero(spans > 0)) > max(1, len(values) // 20):
        return []  # the order of the rows tells nothing
    found = []
    for row in np.flatnonzero(np.sign(spans[:-1]) * np.sign(spans[1:]) < 0) + 1:
        low, high = sorted(values[[row - 1, row + 1]])
        lacking = 1.5 * step < high - low < 5 * step and not _count_between(ordered, low, high)
        repeated = _count_between(ordered, values[row] - step / 2, values[row] + step / 2) > 1
        alone = _count_between(ordered, values[row] - 5 * step, values[row] + 5 * step) == 1
        if lacking and (repeated or alone):
            found.append(int(row))
    return found


def _count_between(ordered: NDArray[Any], low: float, high: float) -> int:
    """How many of the sorted values lie strictly between the two."""
    return int(np.searchsorted(ordered, high) - np.searchsorted(ordered, low, "right"))


def _ends_off_by_years(values: NDArray[Any], step: float) -> list[int]:
    """The first or last row, if it would be its neighbour's next but for its year."""
    found = []
    for end, neighbour, inner in ((0, 1, 2), (len(values) - 1, -2, -3)):
        inner_span = values[neighbour] - values[inner]
        error = values[end] - values[neighbour] - np.sign(inner_span) * step
        years = round(error / _YEAR)
        on_the_day = abs(error - years * _YEAR) < max(3 * DAY, step / 2)
        if years and on_the_day and 0 < abs(inner_span) < 5 * step:
            found.append(end)
    return found


@dataclass(frozen=True)
class FrequencyChange:
    """A place from which the rows come at another step."""

    time: str
    """The time from which the rows have another step."""
    description: str
    harmful: bool
    """Whether a map would learn or forecast steps of the wrong length. Lost rows do no harm."""


def frequency_change(
    times: "pd.Index[Any]", calendar: Calendar, steps: Integers, same_run: Flags
) -> FrequencyChange | None:
    """The last place where the spans between rows change for a while, or for good."""
    spans = np.diff(ticks(times))
    finer = same_run & (spans > 0) & (1.5 * spans < calendar.step)
    coarser = same_run & (steps > 1)
    changes = []
    for is_finer, unusual in ((True, finer), (False, coarser)):
        bounds = np.flatnonzero(np.diff(unusual, prepend=False, append=False)).reshape(-1, 2)
        for start, end in bounds[bounds[:, 1] - bounds[:, 0] >= 4].tolist():
            span, at_end = np.median(spans[start:end]), end == len(spans)
            even = np.mean(np.abs(spans[start:end] / span - 1) < 0.15) > 0.7
            if even and (at_end or end - start >= 10):
                harmful = (is_finer or at_end) and bool(same_run.all())
                changes.append((harmful, start, end, span))
    if not changes:
        return None
    harmful, start, end, span = max(changes)
    row, before, after = (
        (start, calendar.step, span) if end == len(spans) else (end, span, calendar.step)
    )
    time = str(times[row : row + 1].astype(str)[0])
    lengths = f"from {_spelled(before, times)} to {_spelled(after, times)}"
    return FrequencyChange(time, f"the step between rows changes {lengths} at {time}", harmful)


def _spelled(span: float, times: "pd.Index[Any]") -> str:
    """A span in words, such as `31 days`."""
    if times.dtype.kind not in "mM":
        return f"{span:g}"
    units = {"day": DAY, "hour": DAY / 24, "minute": 60e6, "second": 1e6}
    unit = next((unit for unit, length in units.items() if span >= length), "second")
    return f"{span / units[unit]:g} {unit}{'' if span == units[unit] else 's'}"
