import numpy as np
import pytest

from fcmlab import Forecaster
from fcmlab.forecast.intervals import Intervals


def following(values, steps):
    padded = np.append(values, [np.nan] * steps)
    return np.lib.stride_tricks.sliding_window_view(padded, steps)[: len(values)]


def growing(noise):
    steps = np.arange(len(noise))
    return 100 * np.exp(0.006 * steps + 0.03 * noise) * (1 + 0.15 * np.sin(steps * np.pi / 6))


def seasonal(noise):
    return np.resize([3, 1, 4, 1, 5, 9, 2], len(noise)) + 0.3 * noise


def ever_noisier(noise):
    return noise * np.linspace(1, 6, len(noise))


@pytest.mark.parametrize("make", [growing, seasonal, ever_noisier, np.cumsum])
def test_the_interval_holds_at_every_step(make):
    held = []
    for seed in range(24):
        values = make(np.random.default_rng(seed).normal(size=500))
        _, lower, upper = (
            Forecaster(4, 2, spacing=1).fit(values[:350]).predict_rolling(values[350:], 24)
        )
        actual = following(values[350:], 24)
        held.append(((lower <= actual) & (actual <= upper))[:-24].mean(axis=0))
    assert np.mean(held, axis=0)[[0, 11, 23]] == pytest.approx([0.9] * 3, abs=0.05)


def test_a_random_walk_gets_its_known_interval_also_beyond_the_backtest():
    walk = np.random.default_rng(0).normal(size=5001).cumsum() - 1000
    intervals = Intervals.fit(np.repeat(walk[:-1, None], 4, axis=1), following(walk[1:], 4))
    lower, upper = intervals.bounds(np.zeros((1, 16)), 0.8)
    assert (upper - lower)[0] == pytest.approx(2 * 1.2816 * np.sqrt(np.arange(1, 17)), rel=0.06)


def test_intervals_widen_after_large_errors_and_not_before():
    rng = np.random.default_rng(0)
    errors = rng.normal(size=2000) * np.repeat(rng.choice([1, 5], 20), 100)
    intervals = Intervals.fit(np.zeros((2000, 1)), errors[:, None])
    _, upper = intervals.bounds(np.zeros((100, 1)), actual=[0.8] * 50 + [4] * 50)
    assert upper[50, 0] <= upper[49, 0] < 2.5 < 6 < upper[99, 0]
