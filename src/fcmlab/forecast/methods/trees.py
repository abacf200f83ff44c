"""Gradient-boosted trees from scikit-learn, with a model for each step ahead."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fcmlab.dtypes import Floats
from fcmlab.errors import import_extra
from fcmlab.forecast.methods.contract import AllOrigins, Training
from fcmlab.validation import Count, Positive


def boosted_trees(
    training: Training,
    rng: np.random.Generator,
    lags: Count | None = None,
    trees: Count = 100,
    learning_rate: Positive = 0.1,
) -> AllOrigins:
    """Forecast with gradient-boosted trees: for each step ahead, a model of `trees` trees.

    They predict the change from the last value, since trees cannot extrapolate a level. The
    features are the last value and its differences from the `lags` values before it. By default the
    lags span two seasons and at least 24 steps, but no more than a quarter of the training part.
    """
    ensemble = import_extra("sklearn.ensemble", "rivals")
    values = training.values
    width = 1 + (lags or min(max(24, 2 * training.season), len(values) // 4))
    features = _features(values, width)
    last = values[width - 1 :]
    models = [
        ensemble.HistGradientBoostingRegressor(
            max_iter=trees,
            learning_rate=learning_rate,
            min_samples_leaf=min(20, max(2, len(last) // 20)),
            early_stopping=False,
            random_state=0,
        ).fit(features[:-step], last[step:] - last[:-step])
        for step in range(1, training.horizon + 1)
    ]

    def predict(later: Floats) -> Floats:
        """Forecasts, as (origin, step), from the end of training and after each of `later`."""
        features = _features(np.concatenate([values[-width:], later]), width)
        return np.column_stack([features[:, -1] + model.predict(features) for model in models])

    return AllOrigins(predict)


def _features(values: Floats, width: int) -> Floats:
    """A row for each window of `width` values: the earlier values minus the last, then the last."""
    windows = sliding_window_view(values, width)
    return np.column_stack([windows[:, :-1] - windows[:, -1:], windows[:, -1]])
