import json
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from statsmodels.tsa.ar_model import AutoReg

from fcmlab import Forecaster, InputError
from fcmlab.kernels.jit import threads


def rmse(predicted, actual):
    return np.sqrt(np.mean((np.asarray(predicted) - np.asarray(actual)) ** 2, axis=0))


def autoregression(length, seed=0):
    values = np.random.default_rng(seed).normal(size=length)
    for t in range(2, length):
        values[t] += 0.9 * values[t - 1] - 0.4 * values[t - 2]
    return values + 20


@pytest.fixture(scope="module")
def fitted(chaos):
    return Forecaster().fit(chaos[:600])


def test_the_map_forecasts_what_no_linear_model_can(fitted, chaos):
    later = chaos[600:]
    assert fitted.uses_map_
    linear = rmse(fitted.predict_one_step(later, "linear"), later)
    assert rmse(fitted.predict_one_step(later), later) < 0.5 * linear


def test_the_baseline_stands_in_where_the_map_adds_nothing(caplog):
    walk = np.random.default_rng(3).normal(size=800).cumsum()
    forecaster = Forecaster().fit(walk)
    assert "adds nothing" in caplog.text
    assert forecaster.predict(3).tolist() == [walk[-1]] * 3


def test_the_baseline_and_its_interval_match_statsmodels():
    values = autoregression(3000)
    ours = Forecaster(lags=3, use_map=False).fit(values)
    theirs = AutoReg(values, 3).fit().get_prediction(3000, 3009)
    assert ours.predict(10) == pytest.approx(theirs.predicted_mean, rel=1e-9)
    assert np.transpose(ours.predict_interval(10, 0.8)) == pytest.approx(
        theirs.conf_int(0.2), abs=0.2
    )


@pytest.mark.parametrize("cut", [0, 1, 7, 150])
def test_changing_later_values_changes_no_earlier_prediction(fitted, chaos, cut):
    later = chaos[600:]
    changed = later.copy()
    changed.iloc[cut:] = -3 * later.iloc[cut:]
    before = fitted.predict_one_step(later)[: cut + 1]
    assert before.equals(fitted.predict_one_step(changed)[: cut + 1])
    assert before.equals(fitted.predict_one_step(later[: cut + 1]))


def test_the_history_itself_is_predicted_without_its_end(fitted, chaos):
    assert np.isnan(fitted.predict_one_step(chaos[:600]).iloc[0])


def test_far_steps_feed_on_earlier_forecasts(fitted, chaos):
    path = fitted.predict(horizon=12)
    assert (path.name, path.index.tolist()) == ("level", chaos.index[600:612].tolist())
    assert fitted.predict(5, after=path[:7]).equals(fitted.predict(5, after=path[:7].to_numpy()))
    long = fitted.predict(30)
    assert fitted.predict(6, after=long[:24]).equals(long[24:])


def test_rolling_forecasts_are_those_after_each_later_value(fitted, chaos):
    later = chaos[600:660].copy()
    later.iloc[[20, 38]] = np.nan
    rolling = fitted.predict_rolling(later, 5, 0.8)
    assert rolling.forecast[0].tolist() == fitted.predict(5).tolist()
    for seen in (1, 21, 22, 40, 59):
        after = later[:seen]
        expected = fitted.predict(5, after), *fitted.predict_interval(5, 0.8, after)
        np.testing.assert_allclose(np.array(rolling)[:, seen], expected, rtol=1e-9, atol=1e-12)
    shorter = fitted.predict_rolling(later[:30], 5, 0.8)
    assert np.array_equal(shorter, np.array(rolling)[:, :30])


@pytest.mark.parametrize(
    "curve",
    [lambda t: 5 + 2 * t, lambda t: 0.01 * t**2, lambda t: 100 + t + 30 * np.sin(np.pi * t / 6)],
)
@pytest.mark.parametrize("noise", [0, 0.5])
def test_trends_go_on(curve, noise):
    truth = curve(np.arange(412.0))
    values = truth + np.random.default_rng(0).normal(0, noise, 412)
    assert Forecaster().fit(values[:400]).predict(12) == pytest.approx(truth[400:], rel=0.01)


@pytest.mark.parametrize(("factor", "shift"), [(1e-30, 0), (1e30, 0), (1, 1e6)])
def test_units_do_not_matter(fitted, chaos, factor, shift):
    forecast = Forecaster().fit(chaos[:600] * factor + shift).predict(2)
    assert ((forecast - shift) / factor).tolist() == pytest.approx(fitted.predict(2), abs=0.01)


def test_nothing_is_learned_across_a_hole():
    offsets = [*np.random.default_rng(0).uniform(0, 900, 11), 200]
    ramps = np.concatenate([[*np.arange(20.0) - offset, np.nan] for offset in offsets])
    assert Forecaster().fit(ramps).predict(2) == pytest.approx([-179, -178])


def test_rainfall_is_never_forecast_below_zero():
    rng = np.random.default_rng(0)
    rain = rng.exponential(5, 500) * (rng.random(500) < 0.4)
    assert Forecaster().fit(rain).predict_interval(5)[0].tolist() == [0] * 5


def test_a_falling_trend_may_cross_zero():
    assert Forecaster().fit(np.arange(100.0, 0, -1)).predict(3) == pytest.approx(
        [0, -1, -2], abs=1e-6
    )


def test_columns_as_concepts(coupled):
    forecaster, later = Forecaster().fit(coupled[:300]), coupled[300:]
    assert forecaster.map_.concepts == ("driver", "follower")
    predicted = forecaster.predict_one_step(later[["follower", "driver"]])
    assert rmse(predicted, later)[1] < 0.6 * later["follower"].std()
    assert forecaster.predict(4).index.tolist() == later.index[:4].tolist()
    with pytest.raises(InputError, match="'driver' of the history is missing"):
        forecaster.predict_one_step(later[["follower"]])


def test_a_trend_in_one_column_leaves_the_map_to_the_others(coupled):
    table = coupled.assign(trend=1.02 ** np.arange(400))
    predicted = Forecaster().fit(table[:300]).predict_one_step(table[300:])
    assert rmse(predicted, table[300:])[1] < 0.3 * table["follower"].std()


def test_a_column_of_dates_is_the_time(coupled):
    forecast = Forecaster().fit(coupled[:300].reset_index(names="month")).predict(1)
    assert (list(forecast), forecast.index[0]) == (list(coupled), coupled.index[300])


HISTORIES = {
    "list": lambda series: series.tolist(),
    "matrix": lambda series: np.column_stack([series, np.roll(series, 1)]),
    "zoned": lambda series: series,
    "unnamed": lambda series: pd.Series(series.to_numpy()),
    "periods": lambda series: series.tz_convert(None).to_period("h"),
    "durations": lambda series: series.set_axis(series.index - series.index[0]),
    "closures": lambda series: series.between_time("6:00", "21:00"),
    "frame": lambda series: pd.DataFrame(np.column_stack([series, np.roll(series, 1)])),
}


@pytest.mark.parametrize("shape", HISTORIES.values(), ids=HISTORIES)
def test_a_loaded_model_forecasts_identically(chaos, tmp_path, shape):
    history, later = shape(chaos)[:400], shape(chaos)[400:430]
    forecaster = Forecaster(use_map=True).fit(history)
    forecaster.save(tmp_path / "model.json")
    for copy in (Forecaster.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(forecaster))):
        for call in (
            lambda model: model.predict(30),
            lambda model: model.predict_interval(30)[0],
            lambda model: model.predict_one_step(later),
        ):
            assert pd.DataFrame(call(copy)).equals(pd.DataFrame(call(forecaster)))
            if isinstance(later, pd.Series | pd.DataFrame):
                assert call(copy).index.tolist() == later.index.tolist()


def test_a_version_1_model_opens(request):
    forecaster = Forecaster.load(request.path.with_name("model_version_1.json"))
    # From 3, the linear part gives 1 + 0.5 × 3, and the map adds 2 × sigmoid(0).
    assert forecaster.predict(1).to_dict() == {pd.Timestamp("2020-02-01"): pytest.approx(3.5)}


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: content.update(version=3), "version 3.*upgrade"),
        (lambda content: content.pop("format"), "not a whole fcmlab model"),
        (lambda content: content["model"]["concepts"]["names"].pop(), "damaged"),
        (
            lambda content: content["model"]["columns"][0]["baseline"].update(coefficients={}),
            "damaged",
        ),
        (lambda content: content["tail"]["last"].update(value="soon"), "damaged"),
    ],
)
def test_bad_model_files(fitted, tmp_path, damage, message):
    fitted.save(path := tmp_path / "model.json")
    content = json.loads(path.read_text())
    damage(content)
    path.write_text(json.dumps(content))
    with pytest.raises(InputError, match=message):
        Forecaster.load(path)


def test_saving_replaces_a_model_but_no_other_file(fitted, tmp_path):
    fitted.save(path := tmp_path / "model.json")
    fitted.save(path)
    path.write_text("mine")
    with pytest.raises(InputError, match="exists"):
        fitted.save(path)
    assert path.read_text() == "mine"


def test_scikit_learn_can_clone_and_tune_it(fitted, chaos):
    assert not hasattr(clone(fitted), "map_")
    grid = {"use_map": [False, True]}
    search = GridSearchCV(Forecaster(8, 2), grid, cv=TimeSeriesSplit(2)).fit(chaos)
    assert repr(search.best_estimator_) == "Forecaster(map_size=8, dimensionality=2, use_map=True)"


@pytest.mark.parametrize("length", [13, 20, 45])
@pytest.mark.parametrize("pattern", [[0, 1], [0] * 11 + [1], autoregression(45)])
def test_short_and_plain_histories_give_finite_forecasts(length, pattern):
    forecaster = Forecaster().fit(np.resize(pattern, length))
    assert np.isfinite([forecaster.predict(5), *forecaster.predict_interval(5)]).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Forecaster().fit([1, 2, 3]), "too short"),
        (lambda: Forecaster().fit([7] * 99), "constant"),
        (lambda: Forecaster(map_size=1).fit(autoregression(99)), "map_size"),
        (lambda: Forecaster(map_size=200).fit(autoregression(99)), "too short"),
        (lambda: Forecaster(lags=90).fit(autoregression(99)), "fewer lags"),
        (lambda: Forecaster(algorithm="gaus").fit(autoregression(99)), "gauss_newton"),
        (lambda: Forecaster(spacing=3).fit(autoregression(198).reshape(99, 2)), "drop spacing"),
        (lambda: Forecaster(season=10**6).fit(autoregression(99)), "season are over the limit"),
        (lambda: Forecaster().predict(3), "not fitted"),
        (lambda: Forecaster().fit(autoregression(99)).predict(0), "horizon"),
        (lambda: Forecaster().fit(autoregression(99)).predict(10**9), "limit"),
        (lambda: Forecaster().fit(autoregression(99)).predict_interval(1, 0.99999), "0.9995"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize("name", ["level", "farm"])
def test_a_version_1_model_keeps_its_intervals_and_saves_as_version_2(request, tmp_path, name):
    stored = request.path.parent.parent / "released/version_1"
    Forecaster.load(stored / f"{name}-model.json").save(tmp_path / "model.json")
    bounds = Forecaster.load(tmp_path / "model.json").predict_interval(5)
    expected = pd.read_csv(stored / f"{name}-forecast.csv").iloc[:, -2:].to_numpy().T
    found = [np.asarray(bound).T.ravel() for bound in bounds]
    assert np.abs((found - expected) / (expected[1] - expected[0])).max() < 0.05


def test_a_growing_series_is_forecast_in_logarithms():
    steps = np.arange(156)
    truth = 100 * np.exp(0.02 * steps) * (1 + 0.3 * np.sin(steps * np.pi / 6))
    values = truth * np.exp(np.random.default_rng(0).normal(0, 0.01, 156))
    forecaster = Forecaster().fit(values[:144])
    assert forecaster.fitted_.choice.forms[0].logarithmic
    assert forecaster.predict(12) == pytest.approx(truth[144:], rel=0.03)


def test_a_long_history_gives_the_same_model_on_any_number_of_threads(monkeypatch, tmp_path):
    values = np.exp(0.1 * autoregression(8000) + np.sin(np.arange(8000) / 4))
    for cores in (1, 3):
        monkeypatch.setattr(threads, "_limit", cores)
        Forecaster().fit(values).save(tmp_path / f"{cores}.json")
    assert (tmp_path / "1.json").read_bytes() == (tmp_path / "3.json").read_bytes()
