"""Missing, repeated and overlapping values near the end of a history."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.tsa.statespace.sarimax import SARIMAX

from fcmlab import Forecaster


def seasonal(seed, length=252):
    noise = np.random.default_rng(seed).normal(0, 0.3, length)
    months = pd.date_range("2000-01-01", periods=length, freq="MS")
    return pd.Series(10 + 3 * np.sin(np.arange(length) * np.pi / 6) + noise, months)


def test_a_missing_value_near_the_end_costs_little():
    squares, held = np.zeros(2), []
    for seed in range(12):
        history, future = seasonal(seed)[:240].copy(), seasonal(seed)[240:]
        squares[0] += ((Forecaster().fit(history).predict(12) - future) ** 2).sum()
        history.iloc[-1 - seed % 3] = np.nan
        forecaster = Forecaster().fit(history)
        squares[1] += ((forecaster.predict(12) - future) ** 2).sum()
        held += future.between(*forecaster.predict_interval(12)).tolist()
    assert np.sqrt(squares[1] / squares[0]) < 1.2
    assert np.mean(held) >= 0.85


def test_a_repeated_or_lost_row_is_like_a_missing_value():
    history = seasonal(0)
    whole = Forecaster().fit(history).predict(3)
    assert Forecaster().fit(pd.concat([history, history[-1:]])).predict(3).equals(whole)
    lost = Forecaster().fit(history.drop(history.index[-2])).predict(3)
    assert lost.equals(
        Forecaster().fit(history.mask(history.index == history.index[-2])).predict(3)
    )


@pytest.mark.parametrize("missing", [[-1], [-2], [-3, -2], [-4, -3, -2, -1]])
def test_holes_are_filled_as_by_a_kalman_filter(missing):
    values = np.random.default_rng(0).normal(size=4010)
    for t in range(2, len(values)):
        values[t] += 1.5 * values[t - 1] - 0.7 * values[t - 2]
    forecaster = Forecaster(4, 2, spacing=1, lags=3, use_map=False).fit(values[:4000])
    later = values[4000:].copy()
    later[missing] = np.nan

    lags = np.column_stack([np.ones(3997), values[2:3999], values[1:3998], values[:3997]])
    coefficients = np.linalg.lstsq(lags, values[3:4000])[0]
    theirs = SARIMAX(later, order=(3, 0, 0), trend="c").filter([*coefficients, 1]).get_forecast(4)
    assert forecaster.predict(4, later) == pytest.approx(theirs.predicted_mean, abs=1e-6)
    lower, upper = forecaster.predict_interval(4, after=later)
    assert (upper - lower) / 3.29 == pytest.approx(theirs.se_mean, rel=0.1)


def test_the_map_carries_itself_across_a_hole(chaos):
    forecaster, later = Forecaster().fit(chaos[:600]), chaos[600:].copy()
    later.iloc[5::10] = np.nan
    forecast, lower, upper = (part[6::10, 0] for part in forecaster.predict_rolling(later))
    actual = later.iloc[6::10]
    assert np.std(forecast - actual) < 0.5 * actual.std()
    assert actual.between(lower, upper).mean() >= 0.8  # of only 30 values


def test_scattered_holes_do_not_hide_the_season():
    pattern = np.random.default_rng(0).normal(0, 3, 24)
    values = np.resize(pattern, 1224) + np.random.default_rng(1).normal(0, 0.3, 1224)
    history = np.where(np.random.default_rng(2).random(1200) < 0.08, np.nan, values[:1200])
    assert np.std(Forecaster().fit(history).predict(24) - values[1200:]) < 1


@pytest.mark.parametrize("first", [0, 100, 235, 239])
def test_newer_data_may_overlap_the_history(first):
    values = seasonal(1)
    forecaster = Forecaster().fit(values[:240])
    expected = forecaster.predict(3, after=values[240:243])
    assert forecaster.predict(3, after=values[first:243]).equals(expected)
    assert forecaster.predict(3, after=values[first:240]).equals(forecaster.predict(3))


def test_a_gap_before_newer_data_is_forecast_across():
    values = seasonal(1)
    forecast = Forecaster().fit(values[:240]).predict(3, after=values[246:247])
    assert forecast.to_dict() == pytest.approx(values[247:250].to_dict(), abs=1)
