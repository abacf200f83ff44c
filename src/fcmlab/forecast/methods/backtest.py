"""Forecasts from rolling origins: a method is fitted once, then sees later values one by one."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fcmlab.dtypes import Floats
from fcmlab.errors import InputError
from fcmlab.forecast.intervals import Intervals, RollingForecast
from fcmlab.forecast.methods.contract import AllOrigins, Training

CALIBRATION = 0.3  # the fraction of the training part whose errors size a method's intervals

Fitter = Callable[[Training, np.random.Generator], Any]
"""A forecasting method with its parameters already bound."""


def backtest(method: Fitter, training: Training, later: Floats, seed: int) -> RollingForecast:
    """Fit `method` to `training`, and forecast from just before each of the `later` values.

    A method that gives no intervals is fitted a second time, to the start of the training part. Its
    errors on the rest of that part then calibrate its intervals.
    """
    result = _fit_and_forecast(method, training, later, seed)
    if len(result) == 3:
        return RollingForecast(*result)
    earlier, held_out = np.split(training.values, [int((1 - CALIBRATION) * len(training.values))])
    season = training.season if len(earlier) >= 2 * training.season else 1
    trial = _fit_and_forecast(
        method, replace(training, values=earlier, season=season), held_out, seed
    )
    intervals = Intervals.fit(trial[0], targets_of(held_out, training.horizon))
    return RollingForecast(result[0], *intervals.bounds(result[0], training.coverage, actual=later))


def targets_of(later: Floats, horizon: int) -> Floats:
    """The actual values for forecasts made just before each of `later`, as (origin, step).

    Entry [i, h] is `later[i + h]`, or NaN past the end.
    """
    return sliding_window_view(np.append(later, np.full(horizon - 1, np.nan)), horizon)


def _fit_and_forecast(method: Fitter, training: Training, later: Floats, seed: int) -> Floats:
    """Fit a method, forecast from every origin, and check the result's shape and finiteness.

    Returns (part, origin, step). Part 0 is the forecast, and parts 1 and 2 are the lower and upper
    bounds if the method gives any.
    """
    predict = method(replace(training, values=training.values.copy()), np.random.default_rng(seed))
    if isinstance(predict, AllOrigins):
        result = np.array(predict.predict(later[:-1].copy()), np.float64, ndmin=3)
    elif callable(predict):
        values = np.concatenate([training.values, later])
        rows = [predict(values[:end].copy()) for end in range(len(training.values), len(values))]
        result = np.stack([np.array(row, np.float64, ndmin=2) for row in rows], axis=1)
    else:
        raise InputError(f"a method returns a function predict(past); got {predict!r:.80}")
    if result.shape not in [(parts, len(later), training.horizon) for parts in (1, 3)]:
        raise InputError(
            f"each origin needs {training.horizon} forecasts, or a tuple of those and their lower "
            f"and upper bounds; got the shape {result.shape} over {len(later)} origins"
        )
    if not np.isfinite(result).all():
        _, origin, step = np.argwhere(~np.isfinite(result))[0]
        raise InputError(f"the forecast from origin {origin} is not finite at step {step + 1}")
    return result
