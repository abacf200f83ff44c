"""Detecting mistyped dates and changes of frequency, which would silently spoil a forecast."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fcmlab.dtypes import Flags, Integers
from fcmlab.tables.times.calendars import DAY, Calendar, is_evenly_spaced, to_ticks

_YEAR = 365.25 * DAY


def find_mistyped_row(times: "pd.Index[Any]") -> int | None:
    """The position of the first row whose date or year looks mistyped, or None.

    `times` must be in the user's order. Only dates and years are checked, and only from 8 rows on.
    """
    dated = isinstance(times, pd.DatetimeIndex)
    if len(times) < 8 or not (dated or times.dtype.kind in "iuf") or is_evenly_spaced(times):
        return None
    values = to_ticks(times)
    if not dated and not 1000 < np.median(values) < 3000:  # the numbers are no years
        return None
    ordered = values if times.is_monotonic_increasing else np.sort(values)
    spans = np.diff(ordered)
    if not spans.any() or (ordered is values and spans.max() <= 1.5 * spans.min()):
        return None
    step = np.median(spans[spans > 0])
    rows = [*_outlying_rows(values, ordered), *_rows_mistyped_in_gaps(values, ordered, step)]
    if dated and step < 45 * DAY:
        rows += _ends_off_by_years(values, step)
    return min(rows, default=None)


def _outlying_rows(values: NDArray[Any], ordered: NDArray[Any]) -> list[int]:
    """The rows cut off from the rest by a gap that is longer than the whole range of the rest.

    At each end 2% of the rows can qualify, and at least one. `values` are the times as numbers, and
    `ordered` is `values` sorted.
    """
    few = max(1, len(values) // 50)
    low, high = ordered[few], ordered[-1 - few]
    cuts = np.flatnonzero(np.diff(ordered) > high - low)
    early = [ordered[cut] for cut in cuts if cut < few]
    late = [ordered[cut + 1] for cut in cuts if cut >= len(values) - 1 - few]
    far = (values <= max(early, default=-np.inf)) | (values >= min(late, default=np.inf))
    return np.flatnonzero(far).tolist() if high > low else []


def _rows_mistyped_in_gaps(values: NDArray[Any], ordered: NDArray[Any], step: float) -> list[int]:
    """The out-of-order rows that sit where a time is missing, such as 30 in 1, 2, 30, 4.

    The row's time must be a duplicate or far from all others, or else it was merely entered late.
    Shuffled rows give none. `ordered` is `values` sorted, and `step` their usual spacing.
    """
    spans = np.diff(values)
    if min(np.count_nonzero(spans < 0), np.count_nonzero(spans > 0)) > max(1, len(values) // 20):
        return []  # the order of the rows tells nothing
    found = []
    for row in np.flatnonzero(np.sign(spans[:-1]) * np.sign(spans[1:]) < 0) + 1:
        low, high = sorted(values[[row - 1, row + 1]])
        absent = 1.5 * step < high - low < 5 * step and not _count_between(ordered, low, high)
        repeated = _count_between(ordered, values[row] - step / 2, values[row] + step / 2) > 1
        alone = _count_between(ordered, values[row] - 5 * step, values[row] + 5 * step) == 1
        if absent and (repeated or alone):
            found.append(int(row))
    return found


def _count_between(ordered: NDArray[Any], low: float, high: float) -> int:
    """How many of the sorted values lie strictly between `low` and `high`."""
    return int(np.searchsorted(ordered, high) - np.searchsorted(ordered, low, "right"))


def _ends_off_by_years(values: NDArray[Any], step: float) -> list[int]:
    """The first row, the last, or both, if the date fits its neighbour but for a wrong year.

    `values` and `step` are in microseconds.
    """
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
    """A point in a series at which the spacing of the rows changes."""

    time: str
    """The time from which the rows have another step."""
    description: str
    """A sentence for the user that gives both steps and the time."""
    harmful: bool
    """Whether a map would learn or forecast steps of the wrong length."""


def find_frequency_change(
    times: "pd.Index[Any]", calendar: Calendar, steps: Integers, same_run: Flags
) -> FrequencyChange | None:
    """The last harmful change in the spacing of `times`, or else the last harmless one, or None.

    A change is ten similar spans in a row, or four at the end, all shorter or all longer than the
    calendar's step. It is harmful if the data are one run, and the spans are shorter or come last.
    For each pair of neighbouring times, `steps` is how many steps apart they are, and `same_run`
    whether they are in one run.
    """
    spans = np.diff(to_ticks(times))
    finer = same_run & (spans > 0) & (1.5 * spans < calendar.step)
    coarser = same_run & (steps > 1)
    changes = []
    for is_finer, unusual in ((True, finer), (False, coarser)):
        # The start and end of each block of consecutive unusual spans.
        bounds = np.flatnonzero(np.diff(unusual, prepend=False, append=False)).reshape(-1, 2)
        for start, end in bounds[bounds[:, 1] - bounds[:, 0] >= 4].tolist():
            span = np.median(spans[start:end])
            at_end = end == len(spans)
            even = np.mean(np.abs(spans[start:end] / span - 1) < 0.15) > 0.7
            if even and (at_end or end - start >= 10):
                harmful = (is_finer or at_end) and bool(same_run.all())
                changes.append((harmful, start, end, span))
    if not changes:
        return None
    harmful, start, end, span = max(changes)
    if end == len(spans):
        row, before, after = start, calendar.step, span
    else:
        row, before, after = end, span, calendar.step
    time = str(times[row : row + 1].astype(str)[0])
    lengths = f"from {_describe_span(before, times)} to {_describe_span(after, times)}"
    return FrequencyChange(time, f"the step between rows changes {lengths} at {time}", harmful)


def _describe_span(span: float, times: "pd.Index[Any]") -> str:
    """A `span` of microseconds in words, such as `31 days`; bare if `times` are mere numbers."""
    if times.dtype.kind not in "mM":
        return f"{span:g}"
    units = {"day": DAY, "hour": DAY / 24, "minute": 60e6, "second": 1e6}
    unit = next((unit for unit, length in units.items() if span >= length), "second")
    return f"{span / units[unit]:g} {unit}{'' if span == units[unit] else 's'}"
