"""Which rows of a history a forecaster learns from."""

from dataclasses import replace

import numpy as np

from fcmlab.dtypes import Floats, Integers
from fcmlab.errors import InputError
from fcmlab.forecast.parameters import Parameters
from fcmlab.tables.recording import Recording, as_recording

FEWEST_TRANSITIONS = 12
FITTED_ROWS = 30_000  # the latest complete ones; more would not move so few coefficients
MOST_SPIKES = 2  # of a column; more are a feature of the series
SPIKE_DISTANCE = 3.0  # from all other values, as a multiple of their range
FEWEST_DISTINCT = 20  # values, for their range to be trusted


def training_grid(rows: Recording, parameters: Parameters) -> Recording:
    """The latest rows, one for each step, if a forecaster can learn from them."""
    as_recording(rows)  # refuses a history that is mostly holes
    if len(set(rows.columns)) < len(rows.columns):
        raise InputError("two columns have the same name; rename one")
    if len(rows.columns) > 1 and (parameters.map_size or parameters.dimensionality):
        raise InputError("a table's concepts are its columns; drop map_size and dimensionality")
    complete = np.flatnonzero(rows.complete)
    grid, _ = rows[complete[-FITTED_ROWS] if len(complete) > FITTED_ROWS else 0 :].on_grid()
    check_history(grid, FEWEST_TRANSITIONS)
    return grid


def check_history(grid: Recording, fewest: int) -> None:
    """Refuse a history with under `fewest` transitions, or with a constant column."""
    if (count := np.count_nonzero(grid.joined)) < fewest:
        raise InputError(
            f"the history is too short: it has {count} transitions, and needs {fewest}"
        )
    for column in np.flatnonzero(np.ptp(grid.values[grid.complete], axis=0) == 0):
        name = grid.columns[column]
        raise InputError(f"column {name!r} is constant where it is fitted; choose another")


def without_spikes(rows: Recording) -> Recording:
    """The rows with a hole and a note for each lone, wild value, which would decide every fit."""
    values, notes = rows.values.copy(), list(rows.notes)
    for k, name in enumerate(rows.columns):
        for row in _spikes(values[:, k]):
            place = row if rows.index is None else rows.index.get_level_values(-1)[row]
            time = str(place).removesuffix(" 00:00:00")
            notes.append(
                f"{name!r} is {values[row, k]:g} at {time}, far from all its other values; "
                "it is treated as missing"
            )
            values[row, k] = np.nan
    return replace(rows, values=values, notes=tuple(notes))


def _spikes(values: Floats) -> Integers:
    """The rows of such values. The last is never one, as it may be the start of a new level."""
    rows = np.flatnonzero(~np.isnan(values))
    known = values[rows]
    if len(np.unique(known)) < FEWEST_DISTINCT:
        return rows[:0]
    farthest_last = np.argsort(np.abs(known - np.median(known)), kind="stable")
    usual = known[farthest_last[:-MOST_SPIKES]]
    margin = SPIKE_DISTANCE * np.ptp(usual)
    is_far = (known < usual.min() - margin) | (known > usual.max() + margin)
    is_usual = (usual.min() <= known) & (known <= usual.max())
    return np.asarray(rows[1:-1][is_far[1:-1] & is_usual[:-2] & is_usual[2:]])
