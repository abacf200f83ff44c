"""Building a forecast study's case from a series, and scoring the forecasts of a run."""

import numpy as np
import pandas as pd

from fcmlab.dtypes import Floats
from fcmlab.encoding.splits import root_mean_square, training_count
from fcmlab.errors import InputError
from fcmlab.forecast.methods.backtest import targets_of
from fcmlab.forecast.season import find_season
from fcmlab.kinds.forecast.task import ForecastTask
from fcmlab.kinds.protocol import Case
from fcmlab.kinds.task import Outputs
from fcmlab.tables.recording import Recording

MIN_TRAINING_VALUES = 30


def forecast_case(
    recording: Recording,
    train_share: float,
    horizons: list[int],
    season: int | None,
    coverage: float,
    store_values: bool,
) -> Case:
    """The case of forecasting a recording's first column, after training on its `train_share`.

    Missing values are dropped at both ends. The others are never scored, and every method gets the
    same in their place: interpolated in the training part, and later the last known value. A
    `season` of None is found from the training part. `coverage` is the fraction of values that an
    interval is meant to hold. Without `store_values`, forecasts are stored as errors, so that the
    results do not hold the series.
    """
    if recording.run.any():
        raise InputError("a forecast study needs one unbroken series; give each run its own file")
    values = recording.on_grid()[0].values[:, 0]
    known = np.flatnonzero(~np.isnan(values))
    values = values[known[0] : known[-1] + 1] if len(known) else values[:0]
    training, later = np.split(values, [training_count(len(values), train_share)])
    _check_lengths(training, later, max(horizons))

    filled = np.asarray(pd.Series(training).interpolate(), np.float64)
    season = season or find_season(filled) or 1
    if len(training) < 2 * season:
        raise InputError(f"the training part must hold two seasons of {season}; lower `season`")
    scale = np.nanmean(np.abs(training[season:] - training[:-season]))
    if not scale > 0:
        raise InputError("the training part only repeats itself, so MASE has no scale")
    carried = np.asarray(pd.Series(later).ffill().fillna(filled[-1]), np.float64)
    actual = targets_of(later, max(horizons))[:, np.array(horizons) - 1]
    if not store_values:  # forecasts are then stored as errors, so each known target is 0
        actual = actual - actual
    return Case(
        task=ForecastTask(filled, carried, tuple(horizons), season, coverage, not store_values),
        facts={"season": season, "mase_scale": float(scale), "origins": len(later)},
        arrays={"actual": (("origin", "horizon"), actual)},
        notes=recording.notes,
    )


def _check_lengths(training: Floats, later: Floats, horizon: int) -> None:
    """Raise `InputError` if the training part or the later part is too short for `horizon`."""
    n_known = np.count_nonzero(~np.isnan(training))
    needed = max(MIN_TRAINING_VALUES, 4 * horizon)
    if n_known < needed or len(later) <= horizon:
        raise InputError(
            f"{n_known} training and {len(later)} test values are too few for the horizon "
            f"{horizon}, which needs {needed} and {horizon + 1}; use a longer series, shorter "
            "`horizons` or another `train_share`"
        )


def forecast_scores(case: Case, run: Outputs) -> Outputs:
    """A run's MASE, RMSE, MAE, coverage and interval score, each as an array over the horizons.

    Each is taken over the origins whose target is known. The interval score is scaled as MASE is.
    """
    actual = case.arrays["actual"][1]
    errors = run["forecast"] - actual
    scale = case.facts["mase_scale"]
    outside = np.maximum(np.maximum(run["lower"] - actual, actual - run["upper"]), 0)
    interval_scores = run["upper"] - run["lower"] + 2 / (1 - case.task.coverage) * outside
    mae = np.nanmean(np.abs(errors), axis=0)
    return {
        "mase": mae / scale,
        "rmse": root_mean_square(errors),
        "mae": mae,
        "coverage": (outside == 0).sum(axis=0) / (~np.isnan(actual)).sum(axis=0),
        "interval_score": np.nanmean(interval_scores, axis=0) / scale,
    }
