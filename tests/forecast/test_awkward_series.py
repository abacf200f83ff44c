"""Series that are short, interrupted or of an unusual size, against the curves that made them."""

import numpy as np
import pandas as pd
import pytest

from fcmlab import Forecaster
from fcmlab.forecast.season import find_season


def noise(length, seed=0):
    return np.random.default_rng(seed).normal(size=length)


@pytest.mark.parametrize(("season", "length"), [(4, 15), (12, 26), (12, 36), (52, 120)])
def test_under_four_cycles_are_enough_for_a_season_of_the_calendar(season, length):
    truth = 100 + np.resize(20 * noise(season, 1), length + season)
    forecaster = Forecaster().fit(truth[:length] + 0.5 * noise(length))
    assert forecaster.season_ == season
    assert forecaster.predict(season) == pytest.approx(truth[length:], abs=3)


def test_short_random_walks_seldom_have_a_season():
    seasons = [find_season(noise(36, seed).cumsum()) for seed in range(100)]
    assert seasons.count(None) >= 97


def test_a_constant_start_is_no_evidence():
    walk = np.append(np.zeros(300), noise(40).cumsum())
    assert Forecaster().fit(walk).predict(12) == pytest.approx([walk[-1]] * 12)


def test_holidays_do_not_blur_the_week(caplog):
    days = pd.bdate_range("2021-01-04", periods=705)
    truth = pd.Series(np.resize([240.0, 210, 200, 195, 155], 705), days)
    history = (truth + noise(705))[:700].drop(days[10:690:20])  # every fourth Monday
    forecaster = Forecaster().fit(history)
    assert forecaster.predict(5).tolist() == pytest.approx(truth[700:].tolist(), abs=2)
    lower, upper = forecaster.predict_interval(5)
    assert (upper - lower).max() < 6 and "interpolated" in caplog.text


def test_a_holiday_on_the_same_date_each_year_does_not_shift_the_weekdays():
    days = pd.date_range("2019-01-07", "2023-12-31")
    truth = pd.Series(np.resize([240.0, 210, 200, 195, 155, 50, 20], len(days)), days)
    history = (truth + noise(len(days)))[(days.month != 12) | (days.day != 25)][:-4]
    assert Forecaster().fit(history).predict(4).tolist() == pytest.approx([195, 155, 50, 20], abs=2)


@pytest.mark.parametrize(("start", "rate"), [(0.1, 0.15), (1e9, -0.15), (-1, 0.1), (1, 0.8)])
def test_many_orders_of_magnitude(start, rate):
    truth = start * np.exp(rate * np.arange(106))
    values = truth * np.exp(0.03 * noise(106))
    forecaster = Forecaster().fit((values.round() if start == 0.1 else values)[:100])
    assert forecaster.predict(6) == pytest.approx(truth[100:], rel=0.3)
    lower, upper = forecaster.predict_interval(1)
    assert 0.05 < (upper - lower)[0] / abs(truth[100]) < 0.6


def test_a_jump_from_zero_is_not_growth():
    values = noise(300) + np.repeat([0, 50], 150)
    assert Forecaster().fit(values).predict(12) == pytest.approx([50] * 12, abs=3)


@pytest.mark.parametrize("place", [150, 288, 298])
def test_a_mistyped_value_is_left_out_with_a_note(place, caplog):
    truth = 100 + 10 * np.sin(np.arange(312) * np.pi / 6)
    values = truth[:300] + 0.5 * noise(300)
    values[place] *= 10
    assert Forecaster().fit(values).predict(12) == pytest.approx(truth[300:], abs=2)
    assert f"at {place}, far from all" in caplog.text


def test_outside_its_range_the_map_gives_way_to_the_baseline_and_its_interval(chaos):
    history, later = chaos[:600], chaos[600:] + 2
    mapped, linear = Forecaster().fit(history), Forecaster(use_map=False).fit(history)
    assert mapped.uses_map_
    np.testing.assert_allclose(
        mapped.predict_interval(5, after=later), linear.predict_interval(5, after=later), rtol=1e-3
    )
    ours, theirs = (np.array(each.predict_rolling(later, 5))[:, -1] for each in (mapped, linear))
    np.testing.assert_allclose(ours, theirs, rtol=1e-3)


def test_a_large_gain_on_a_short_series_is_used_but_not_claimed(chaos):
    fits = [Forecaster().fit(chaos[start : start + 90]) for start in range(0, 540, 90)]
    unproven = [fit for fit in fits if fit.uses_map_ and not fit.fitted_.verdicts[0].significant]
    assert len(unproven) >= 3
    for fit in unproven:
        assert "not significant" in fit.summary() and "forecasts use the map" in fit.summary()
