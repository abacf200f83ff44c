"""A forecaster that carries on the series' recent slope."""

import numpy as np


def drift(training, rng, window: int = 24):
    """Return a function that forecasts from past values, by their slope over `window` steps."""
    steps = np.arange(1, training.horizon + 1)

    def predict(past):
        slope = (past[-1] - past[-1 - window]) / window
        return past[-1] + slope * steps

    return predict
