import numpy as np
import pytest
from statsmodels.tsa.exponential_smoothing.ets import ETSModel
from statsmodels.tsa.forecasting.theta import ThetaModel

import fcmlab
from fcmlab.forecast.methods import maps, naive, statistical
from fcmlab.forecast.methods.backtest import backtest, targets_of
from fcmlab.forecast.methods.contract import Training
from fcmlab.forecast.methods.registry import METHODS, is_foreign, resolve


def seasonal(length, season=4, seed=0, growth=0.0):
    times, noise = np.arange(length), np.random.default_rng(seed).normal(0, 0.5, length)
    return (20 + times / 10 + 4 * np.sin(2 * np.pi * times / season) + noise) * (
        1 + growth
    ) ** times


@pytest.mark.parametrize("name", METHODS)
def test_no_built_in_method_looks_ahead(name):
    fcmlab.check_forecaster(name)


def test_a_map_takes_any_learner():
    fcmlab.check_forecaster("wavelet_map", algorithm=["de", "sa"], map_size=3, order=2)


def test_the_check_catches_a_centred_average_and_a_scale_from_later_values():
    def centred(training, rng):
        def predict(later):
            smooth = np.convolve([training.values[-1], *later], np.ones(3) / 3, "same")
            return np.repeat(smooth[:, None], training.horizon, axis=1)

        return fcmlab.AllOrigins(predict)

    def scaled(training, rng):
        shape = lambda later: (len(later) + 1, training.horizon)  # noqa: E731
        return fcmlab.AllOrigins(lambda later: np.full(shape(later), later.mean()))

    for method in (centred, scaled):
        with pytest.raises(AssertionError, match="looks ahead"):
            fcmlab.check_forecaster(method)


def test_the_check_catches_unseeded_noise():
    def noisy(training, rng):
        return lambda past: np.random.default_rng().normal(size=training.horizon)

    with pytest.raises(AssertionError, match="does not repeat"):
        fcmlab.check_forecaster(noisy)


@pytest.mark.parametrize(
    ("returned", "message"),
    [
        (None, "returns a function"),
        (lambda past: [1.0], "needs 6"),
        (lambda _: [np.nan] * 6, "finite"),
    ],
)
def test_a_faulty_method_is_told_what_is_wrong(returned, message):
    with pytest.raises(fcmlab.InputError, match=message):
        fcmlab.check_forecaster(lambda training, rng: returned)


def test_a_plain_function_sees_exactly_the_past():
    values = seasonal(90)
    training = Training(values[:60], horizon=6, season=4)
    mine = backtest(lambda *_: lambda past: np.resize(past[-4:], 6), training, values[60:], 0)
    np.testing.assert_array_equal(mine, backtest(naive.seasonal_naive, training, values[60:], 0))
    assert mine.forecast[5].tolist() == [*values[61:65], *values[61:63]]


def test_borrowed_intervals_hold_their_coverage():
    walk = np.random.default_rng(1).normal(size=4000).cumsum()
    _, lower, upper = backtest(naive.naive, Training(walk[:2000], 5), walk[2000:], 0)
    targets = targets_of(walk[2000:], 5)
    held = ((lower <= targets) & (targets <= upper))[:-5].mean(axis=0)
    np.testing.assert_allclose(held, 0.9, atol=0.04)


@pytest.mark.parametrize("growth", [0.0, 0.02])
@pytest.mark.filterwarnings("ignore")
def test_rolling_forecasts_are_those_of_statsmodels(growth):
    values = seasonal(90, growth=growth)
    training, scale = Training(values[:70], horizon=9, season=4), values[:70].std()
    past = values[:83] / scale

    fitted = statistical.best_arima(values[:70] / scale, 4)
    ours = statistical.arima(training, None).predict(values[70:])
    theirs = fitted.apply(past).get_forecast(9)
    np.testing.assert_allclose(ours.forecast[13], scale * theirs.predicted_mean, rtol=1e-8)
    np.testing.assert_allclose(ours.upper[13], scale * theirs.conf_int(alpha=0.1)[:, 1], rtol=1e-2)

    fitted = statistical.best_ets(values[:70] / scale, 4)
    form = fitted.model
    theirs = ETSModel(past, form.error, form.trend, form.damped_trend, form.seasonal, 4)
    ours = statistical.ets(training, None).predict(values[70:])
    expected = scale * theirs.smooth(fitted.params).forecast(9)
    np.testing.assert_allclose(ours.forecast[13], expected, rtol=1e-8)

    ours = statistical.theta(training, None).predict(values[70:])
    np.testing.assert_allclose(ours[0], ThetaModel(values[:70], period=4).fit().forecast(9))


@pytest.mark.parametrize("method", [statistical.ets, statistical.arima, statistical.theta])
def test_a_long_season_is_followed(method):
    values = seasonal(400, season=48)
    with_season, without = (
        backtest(one, Training(values[:300], 24, 48), values[300:], 0).forecast[:-23, -1]
        for one in (method, naive.naive)
    )
    assert np.abs(with_season - values[323:]).mean() < 0.6 * np.abs(without - values[323:]).mean()


def test_haar_levels_sum_to_the_series_and_end_in_its_moving_average():
    values = seasonal(40)
    levels = maps.haar_levels(values, 4)
    np.testing.assert_allclose(levels.sum(axis=1), values[7:])
    np.testing.assert_allclose(levels[:, -1], np.convolve(values, np.ones(8) / 8, "valid"))


@pytest.mark.parametrize("method", [maps.wavelet_map, maps.defuzzified_map])
def test_maps_follow_a_cycle(method):
    values = 3 * np.sin(np.arange(400) * 2 * np.pi / 7) + 10
    values += np.random.default_rng(0).normal(0, 0.05, 400)
    forecast = backtest(method, Training(values[:300], 2), values[300:], 0).forecast
    assert np.abs(forecast[:, 0] - values[300:]).mean() < 0.3 * np.abs(np.diff(values)).mean()


def test_entries(tmp_path):
    (tmp_path / "mine.py").write_text("def mine(objective, rng): ...")
    entry = {"use": "wavelet_map", "algorithm": ["de", "mine.py"]}
    first, second = resolve(entry, tmp_path)
    assert first.name == "wavelet_map(algorithm=de)" and first.digest != second.digest
    assert resolve(second.entry, tmp_path)[0].digest == second.digest
    assert is_foreign(second.entry) and not is_foreign(first.entry)
    with pytest.raises(fcmlab.InputError, match="did you mean 'arima'"):
        resolve("arma", tmp_path)


def test_a_list_in_place_of_a_name_is_refused(tmp_path):
    with pytest.raises(fcmlab.InputError, match="use: unknown forecasting method"):
        resolve({"use": ["naive", "theta"]}, tmp_path)


def test_an_entry_point_names_a_method(tmp_path, monkeypatch):
    (tmp_path / "flatlab.py").write_text(
        "def flat(training, rng):\n    return lambda past: [7.0] * training.horizon\n"
    )
    info = tmp_path / "flatlab-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: flatlab\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[fcmlab.forecasters]\nseven = flatlab:flat\n")
    monkeypatch.syspath_prepend(tmp_path)
    [method] = resolve("seven", tmp_path)
    assert method.entry == {"name": "seven", "use": "seven"}
    values = seasonal(60)
    assert (backtest(method.function, Training(values[:50], 2), values[50:], 0).forecast == 7).all()
