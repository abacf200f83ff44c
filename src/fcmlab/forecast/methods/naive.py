"""The naive and seasonal naive forecasts, which every other method should beat."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fcmlab.dtypes import Floats
from fcmlab.forecast.methods.contract import AllOrigins, Training
from fcmlab.forecast.windows import repeat_last_season


def naive(training: Training, rng: np.random.Generator) -> AllOrigins:
    """Forecast every step as the last value seen."""
    return _repeating_method(training, 1)


def seasonal_naive(training: Training, rng: np.random.Generator) -> AllOrigins:
    """Forecast each step as the last value seen at the same place in the season."""
    return _repeating_method(training, training.season)


def _repeating_method(training: Training, season: int) -> AllOrigins:
    """The method that repeats the last `season` values before each origin."""

    def predict(later: Floats) -> Floats:
        """Forecasts, as (origin, step), from the end of training and after each of `later`."""
        values = np.concatenate([training.values[-season:], later])
        windows = sliding_window_view(values, season)[:, ::-1]
        return repeat_last_season(windows, season, training.horizon)

    return AllOrigins(predict)
