"""Preparing a history for a forecaster: checking it, cutting it to size, and removing spikes."""

from dataclasses import replace

import numpy as np

from fcmlab.dtypes import Floats, Integers
from fcmlab.errors import InputError
from fcmlab.tables.recording import Recording, as_recording

MIN_TRANSITIONS = 12
FITTED_ROWS = 30_000  # the latest complete rows; more would barely change so few coefficients
MAX_SPIKES = 2  # in one column; more are taken to be a feature of the series
SPIKE_DISTANCE = 3.0  # from all other values, as a multiple of their range
MIN_DISTINCT = 20  # a column with fewer distinct values is not searched for spikes


def training_grid(rows: Recording) -> Recording:
    """The end of the history, up to `FITTED_ROWS` complete rows, with one row for each step.

    Raises an `InputError` if a forecaster cannot learn from the history.
    """
    as_recording(rows)  # refuses a history that is mostly holes
    if len(set(rows.columns)) < len(rows.columns):
        raise InputError("two columns have the same name; rename one")
    complete = np.flatnonzero(rows.complete)
    first = complete[-FITTED_ROWS] if len(complete) > FITTED_ROWS else 0
    grid, _ = rows[first:].on_grid()
    check_history(grid, MIN_TRANSITIONS)
    return grid


def check_history(grid: Recording, fewest: int) -> None:
    """Raise an `InputError` if a column is constant, or there are under `fewest` transitions.

    A transition is a pair of complete rows, one step apart in the same run.
    """
    count = np.count_nonzero(grid.follows_previous)
    if count < fewest:
        raise InputError(
            f"the history is too short: it has {count} transitions, and needs {fewest}"
        )
    is_constant = np.ptp(grid.values[grid.complete], axis=0) == 0
    if is_constant.any():
        name = grid.columns[is_constant.argmax()]
        raise InputError(f"column {name!r} is constant where it is fitted; choose another")


def without_spikes(rows: Recording) -> Recording:
    """A copy of `rows` with each spike replaced by NaN, and named in a new note.

    A spike is a lone outlier, such as a mistyped value, which would dominate a least-squares fit.
    """
    values = rows.values.copy()
    notes = list(rows.notes)
    for k, name in enumerate(rows.columns):
        for row in _find_spikes(values[:, k]):
            place = row if rows.index is None else rows.index.get_level_values(-1)[row]
            time = str(place).removesuffix(" 00:00:00")
            notes.append(
                f"{name!r} is {values[row, k]:g} at {time}, far from all its other values; "
                "it is treated as missing"
            )
            values[row, k] = np.nan
    return replace(rows, values=values, notes=tuple(notes))


def _find_spikes(values: Floats) -> Integers:
    """The positions of up to `MAX_SPIKES` values far from all others, between usual neighbours.

    The first and the last known value never count; the last may be the start of a new level. A
    column with under `MIN_DISTINCT` distinct values has no spikes.
    """
    rows = np.flatnonzero(~np.isnan(values))
    known = values[rows]
    if len(np.unique(known)) < MIN_DISTINCT:
        return rows[:0]
    farthest_last = np.argsort(np.abs(known - np.median(known)), kind="stable")
    usual = known[farthest_last[:-MAX_SPIKES]]
    margin = SPIKE_DISTANCE * np.ptp(usual)
    is_far = (known < usual.min() - margin) | (known > usual.max() + margin)
    is_usual = (usual.min() <= known) & (known <= usual.max())
    return np.asarray(rows[1:-1][is_far[1:-1] & is_usual[:-2] & is_usual[2:]])
