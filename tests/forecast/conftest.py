import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def chaos():
    """The noisy logistic map, which no linear model can forecast, by the hour."""
    values = [0.3]
    for _ in range(899):
        values.append(3.9 * values[-1] * (1 - values[-1]))
    noise = np.random.default_rng(0).normal(0, 0.005, 900)
    times = pd.date_range("2021-03-01", periods=900, freq="h", tz="Europe/Berlin", name="time")
    return pd.Series(values + noise, times, name="level")


@pytest.fixture(scope="session")
def coupled():
    """`follower` is driven by the last value of `driver`, which is noise."""
    rng = np.random.default_rng(1)
    driver = rng.random(400)
    follower = 50 + 10 * np.roll(driver, 1) + rng.normal(0, 0.3, 400)
    months = pd.date_range("1980-01-01", periods=400, freq="MS")
    return pd.DataFrame({"driver": driver, "follower": follower}, months)
