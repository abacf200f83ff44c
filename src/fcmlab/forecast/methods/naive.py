"""The forecasts that every method should beat."""

import numpy as np

from fcmlab.dtypes import Floats
from fcmlab.forecast.methods.contract import AllOrigins, Training


def naive(training: Training, rng: np.random.Generator) -> AllOrigins:
    """The last value, at every step."""
    return _repeating(training, 1)


def seasonal_naive(training: Training, rng: np.random.Generator) -> AllOrigins:
    """The last value at the same place in the season."""
    return _repeating(training, training.season)


def _repeating(training: Training, period: int) -> AllOrigins:
    def predict(later: Floats) -> Floats:
        values = np.concatenate([training.values[-period:], later])
        origins = np.arange(len(later) + 1)
        return np.asarray(values[origins[:, None] + np.arange(training.horizon) % period])

    return AllOrigins(predict)
