"""One-step error on the last 30%, against baselines that are worked out here."""

import numpy as np

from fcmlab import Forecaster, read_series, read_table
from fcmlab.datasets import synthetic

FILES = {
    "mirror/bicup2006.dat": {},
    "mirror/rainfall.dat": {},
    "series/nyc_taxi.csv": {},
    "series/dailyibm.dat": {},
    "series/2h_radioactivity.dat": {},
    "series/saugeen.dat": {"wrapped": True},
    "series/daily-minimum-temperatures-in-me.csv": {"missing": "?*"},
    "series/SN_d_tot_V2.0.csv": {"column": 5, "missing": -1},
}


def ratio(series):
    values = np.asarray(series)
    values = values[: np.flatnonzero(np.isfinite(values))[-1] + 1]
    cut = int(0.7 * len(values))
    predicted = Forecaster().fit(values[:cut]).predict_one_step(values[cut:])
    lags = np.column_stack([values[2:-1], values[1:-2], values[:-3], np.ones(len(values) - 3)])
    targets = values[3:]
    whole, test = np.isfinite(lags.sum(axis=1) + targets), np.arange(3, len(values)) >= cut
    factors = np.linalg.lstsq(lags[whole & ~test], targets[whole & ~test])[0]
    ours, naive, linear = (
        np.linalg.norm((each - targets[test])[whole[test]])
        for each in (predicted, lags[test, 0], lags[test] @ factors)
    )
    return ours / min(naive, linear)


def test_long_series(real_data):
    air = read_table(real_data / "series/AirQualityUCI.csv", missing=-200)
    series = [read_series(real_data / file, **options) for file, options in FILES.items()]
    series += [synthetic.synth3(), synthetic.synth10(), *(air[name] for name in air)]
    ratios = np.array([ratio(each) for each in series])
    assert ratios.max() <= 1.05 and np.mean(ratios < 1) > 0.5


def test_short_trending_series(real_data):
    table = read_table(real_data / "series/macrodata.csv")
    assert np.median([ratio(table[name]) for name in table]) <= 1.05
