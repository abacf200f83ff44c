"""Converting a saved model of format version 1 to version 2.

Version 1 forecast one step at a time, from the level and the successive changes. Its map entered
through a constant for each concept, and its intervals came from simulated paths.
"""

from typing import Any

import numpy as np
from scipy.special import ndtr

from fcmlab.dtypes import Floats
from fcmlab.forecast.autoregression import Form
from fcmlab.forecast.history_tail import Tail
from fcmlab.forecast.intervals import NORMAL_SCORES, Intervals
from fcmlab.forecast.model import Model
from fcmlab.forecast.parameters import MAX_HORIZON
from fcmlab.validation import validated

SIMULATED_STEPS = 48


def migrate(old: dict[str, Any]) -> dict[str, Any]:
    """Convert the parsed JSON of a version-1 file to the fields of a `Fitted`."""
    choice, ending, concepts = old["choice"], old["ending"], old["model"]["concepts"]
    width = len(old["labels"])
    layout = None
    dimensionality = 1
    if choice["shape"]:
        map_size, dimensionality = choice["shape"]
        layout = {"map_size": map_size, "dimensionality": dimensionality}
    columns = [_migrate_column(old["model"], k) for k in range(width)]
    concepts = concepts | {"coordinates": {"dimensionality": dimensionality}, "all_or_none": True}
    model = validated(
        Model, {"concepts": concepts, "gate": "predicted", "steps": 1, "columns": columns}
    )
    rows = [*ending["rows"], *[[None] * width] * min(ending["overdue"], MAX_HORIZON)]
    tail = validated(Tail, {"rows": rows, "last": ending["last"]})
    uses_map = old["model"]["uses_map"]
    findings = zip(choice["gains"], uses_map, strict=True)
    intervals = _simulate_intervals(
        model, ending["rows"], np.array(old["model"]["misses"]), uses_map
    )
    return {
        "container": old["container"],
        "labels": old["labels"],
        "parameters": old["plan"],
        "choice": {"layout": layout, "seasons": [None] * width, "forms": choice["forms"]},
        "verdicts": [
            {"steps": 1, "gain": gain, "beats_baseline": used, "significant": used}
            for gain, used in findings
        ],
        "model": model,
        "intervals": [{"chosen": each} for each in intervals],
        "tail": tail,
    }


def _migrate_column(old: dict[str, Any], k: int) -> dict[str, Any]:
    """The fields of column `k`'s `ColumnModel`, from the "model" part of a version-1 file.

    The read-out is set to the difference between the old model with the map and the old baseline.
    """
    low, high = (extremes[k] for extremes in old["concepts"]["ranges"])
    centre = low / 2 + high / 2
    linear, with_map = (
        _migrate_coefficients(old[name]["linear"], k, centre) for name in ("linear", "with_map")
    )
    form = Form(**old["linear"]["forms"][k])
    shared = list(range(max(form.lags, old["with_map"]["forms"][k]["lags"]) + 1))
    corrections = [*(with_map - linear)[shared], *(row[k] for row in old["with_map"]["mapped"])]
    return {
        "scale": {"centre": centre, "unit": 1.0},
        "baseline": {"form": form, "coefficients": linear[form.terms]},
        "read_out": {"shared": shared, "local": {"terms": [0]}, "coefficients": np.c_[corrections]},
        "nonnegative": old["floored"][k],
    }


def _migrate_coefficients(table: list[list[float]], k: int, centre: float) -> Floats:
    """Column `k`'s coefficients by term number, from a version-1 table of coefficients.

    The rows of `table` are for a constant, the level and each successive change.
    """
    constant, level, *of_changes = (row[k] for row in table)
    return np.array([constant + level * centre, level, *np.diff([*of_changes, 0.0])])


def _simulate_intervals(
    model: Model, rows: Any, residuals: Floats, uses_map: list[bool]
) -> list[Intervals]:
    """Each column's intervals, from paths simulated onwards from the history's last `rows`.

    At each step, the saved one-step `residuals` are resampled and added to the paths.
    """
    padding = (max(model.depth - len(rows), 0), 0), (0, 0)
    window = np.pad(np.array(rows, np.float64), padding, "edge")[::-1].T[None]
    centre = model.forecast(window, SIMULATED_STEPS, uses_map)[0]
    count = int(np.clip(20_000 // len(uses_map), 200, 2000))
    residuals = residuals[np.arange(count) * len(residuals) // count]
    paths = np.repeat(window, count, axis=0)
    shuffler = np.random.RandomState(0)
    quantiles = np.empty((len(uses_map), len(NORMAL_SCORES), SIMULATED_STEPS))
    for step in range(SIMULATED_STEPS):
        values = model.forecast(paths, 1, uses_map) + shuffler.permutation(residuals)[:, :, None]
        for k, column in enumerate(model.columns):
            values[:, k] = column.clip_at_zero(values[:, k])
        paths = np.concatenate([values, paths[:, :, :-1]], axis=2)
        errors = values[:, :, 0] - centre[:, step]
        quantiles[:, :, step] = np.quantile(errors, ndtr(NORMAL_SCORES), axis=0).T
    return [Intervals(quantiles=each, responses=np.zeros(SIMULATED_STEPS)) for each in quantiles]
