"""Values in time order, and which rows follow each other without a hole."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from fcmlab.dtypes import Floats, Integers
from fcmlab.errors import InputError
from fcmlab.tables.observations import Observations, observe
from fcmlab.tables.options import ReadOptions, option

if TYPE_CHECKING:
    from fcmlab.tables.calendars import Calendar


@dataclass(frozen=True, eq=False)
class Recording:
    """The complete rows of a series or table. Nothing may join rows of different stretches."""

    values: Floats
    """(row, column), without NaN."""
    columns: tuple[str, ...]
    stretch: Integers
    """Rises at each hole and at each new run."""
    run: Integers
    notes: tuple[str, ...] = ()


def as_recording(values: Any) -> Recording:
    """From an array, list, Series or DataFrame. NaN and breaks in the calendar are holes."""
    if isinstance(values, Recording):
        return values
    rows = as_observations(values)
    complete, joined = rows.complete, rows.joined
    _check_holes(rows, int(joined.sum()))
    stretch = np.cumsum(~joined[complete]) - 1
    kept = slice(None) if complete.all() else complete
    return Recording(rows.values[kept], rows.columns, stretch, rows.run[kept], rows.notes)


def as_observations(values: Any, calendar: "Calendar | None" = None) -> Observations:
    """Like `observe`; but a pandas object with dates or other text in it is read like a file."""
    if isinstance(values, Observations):
        return values
    if isinstance(values, str | os.PathLike):
        raise InputError("give values, not a path; read_series and read_table read files")
    if hasattr(values, "iloc") and len(values) and not _is_tidy(values):
        from fcmlab.tables.reading import series_of, table_of

        read = series_of if values.ndim == 1 else table_of
        values = read(values, None, ReadOptions())
    return observe(values, calendar)


def _is_tidy(given: Any) -> bool:
    types = given.dtypes if given.ndim == 2 else [given.dtype]
    if not all(dtype.kind in "biuf" for dtype in types):
        return False
    if given.index.inferred_type != "string":
        return bool(given.index.inferred_type != "date")
    from fcmlab.tables.layout import kind_of

    return kind_of(given.index[0]) != "time"


def _check_holes(rows: Observations, transitions: int) -> None:
    """Stop if holes remove over half the transitions."""
    missing = np.isnan(rows.values)
    present = np.flatnonzero(~missing.all(axis=1))
    if not len(present):
        raise InputError(f"every value of {', '.join(map(repr, rows.columns[:15]))} is missing")
    first, last = present[0], present[-1]
    possible = last - first - (rows.run[last] - rows.run[first])
    if 2 * transitions >= possible and rows.complete.any():
        return
    shares = missing[first : last + 1].mean(axis=0)
    worst = [i for i in np.argsort(-shares, kind="stable")[:15] if shares[i] > shares.max() / 10]
    causes = []
    if worst:
        listed = ", ".join(f"{rows.columns[i]!r} ({shares[i]:.0%})" for i in worst)
        remedy = "leave out the worst columns" if len(rows.columns) > 1 else "fill or drop them"
        causes.append(f"values are missing in {listed}: {remedy}")
    time = "the time" if rows.index is None or not rows.index.name else repr(rows.index.name)
    in_order = f"take the rows as evenly spaced with {option('time', 'none')}, or pass an array"
    if (repeats := np.count_nonzero(rows.repeats)) > possible / 10:
        runs = f"name the column that tells series apart with {option('run', 'NAME')}"
        causes.append(f"{time} repeats {repeats:,} times: {runs}, or {in_order}")
    if (gaps := np.count_nonzero(rows.gaps)) > possible / 10:
        causes.append(f"{time} has {gaps:,} gaps: {in_order}")
    lost = f"holes remove {possible - transitions:,} of {possible:,} transitions"
    raise InputError("; ".join([lost, *causes]))
