"""Forecasts from rolling origins: a method is fitted once, then sees later values one by one."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fcmlab.dtypes import Floats
from fcmlab.errors import InputError
from fcmlab.forecast.intervals import Intervals
from fcmlab.forecast.methods.contract import AllOrigins, Forecasts, Training

CALIBRATION = 0.3  # the fraction of the training part whose errors size a method's intervals

Fitter = Callable[[Training, np.random.Generator], Any]


def backtest(method: Fitter, training: Training, later: Floats, seed: int) -> Forecasts:
    """A row for each of the `later` values, with the forecasts made just before it arrived.

    A method without intervals of its own gets them from its errors within the training part.
    """
    result = _forecasts(method, training, later, seed)
    if len(result) == 3:
        return Forecasts(*result)
    earlier, held_out = np.split(training.values, [int((1 - CALIBRATION) * len(training.values))])
    season = training.season if len(earlier) >= 2 * training.season else 1
    trial = _forecasts(method, replace(training, values=earlier, season=season), held_out, seed)
    intervals = Intervals.fit(trial[0], targets_of(held_out, training.horizon))
    return Forecasts(result[0], *intervals.bounds(result[0], training.coverage, actual=later))


def targets_of(later: Floats, horizon: int) -> Floats:
    """The value that each forecast aims at, over (origin, step); NaN past the end."""
    return sliding_window_view(np.append(later, np.full(horizon - 1, np.nan)), horizon)


def _forecasts(method: Fitter, training: Training, later: Floats, seed: int) -> Floats:
    """Fit a method and forecast, over (part, origin, step): the forecast, then any bounds."""
    predict = method(replace(training, values=training.values.copy()), np.random.default_rng(seed))
    if isinstance(predict, AllOrigins):
        result = np.array(predict.predict(later[:-1].copy()), np.float64, ndmin=3)
    elif callable(predict):
        values, count = np.concatenate([training.values, later]), len(training.values)
        rows = [predict(values[:end].copy()) for end in range(count, len(values))]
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
