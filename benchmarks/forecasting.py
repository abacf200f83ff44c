"""The accuracy of the default forecaster on the end of each series, from rolling origins.

A row gives its RMSE divided by that of its own linear baseline, and how often its 90% interval
held. For a group of series it gives the median and the worst. Files that are not built in are read
from the folder that FCMLAB_TEST_DATA names. The same follows for invented series, and for pure
noise how often a gain is claimed or the map is used.
"""

import logging
import os
import sys
from itertools import product
from pathlib import Path

import numpy as np

from fcmlab import Forecaster, InputError, read_series, read_table
from fcmlab.datasets.sources import SeriesSource
from fcmlab.encoding.splits import root_mean_square
from fcmlab.forecast.methods.backtest import targets_of

STEPS = (1, 12, 24)
MAX_ORIGINS = 3100
FILES = {
    "New York taxis": ("nyc_taxi.csv", {}),
    "Saugeen river": ("saugeen.dat", {"wrapped": True}),
    "IBM shares": ("dailyibm.dat", {}),
    "radioactivity": ("2h_radioactivity.dat", {}),
    "Melbourne temperature": ("daily-minimum-temperatures-in-me.csv", {"missing": "?*"}),
    "daily sunspots": ("SN_d_tot_V2.0.csv", {"column": 5, "missing": -1}),
}
TABLES = {
    "air quality": ("AirQualityUCI.csv", {"missing": -200}),
    "US economy": ("macrodata.csv", {}),
}


def real_series():
    """Yield (name, list of series, fraction of each to fit) for each real data set at hand."""
    for name in SeriesSource.built_in:
        try:
            source = SeriesSource(name=name)
            yield name, [source.values()], source.data_set.train_fraction or 0.7
        except InputError as error:
            print(f"skipped {name}: {error}", file=sys.stderr)
    if folder := os.environ.get("FCMLAB_TEST_DATA"):
        for name, (file, options) in FILES.items():
            yield name, [read_series(Path(folder, "series", file), **options)], 0.7
        for name, (file, options) in TABLES.items():
            table = read_table(Path(folder, "series", file), **options)
            yield f"{name}, {table.shape[1]} series", [table[column] for column in table], 0.7


def backtest(series, fraction):
    """Fit to the first `fraction` of a series, and forecast the rest.

    Returns whether the map is used, then three arrays over `STEPS`: the RMSE, the baseline's RMSE,
    and the fraction of values inside their interval.
    """
    values = np.asarray(series, float)
    values = values[: np.flatnonzero(np.isfinite(values))[-1] + 1]
    history, later = np.split(values, [int(fraction * len(values))])
    later = later[:MAX_ORIGINS]
    actual = np.ascontiguousarray(targets_of(later, max(STEPS))[:, np.array(STEPS) - 1])
    forecaster = Forecaster().fit(history)
    parts = np.array(forecaster.predict_rolling(later, max(STEPS)))[:, :, np.array(STEPS) - 1]
    forecast, lower, upper = parts
    linear = forecast
    if forecaster.uses_map_:
        baseline = Forecaster(2, 1, use_map=False).fit(history)
        linear = baseline.predict_rolling(later, max(STEPS)).forecast[:, np.array(STEPS) - 1]
    held = ((lower <= actual) & (actual <= upper)).sum(axis=0) / np.isfinite(actual).sum(axis=0)
    errors = (root_mean_square(each - actual) for each in (forecast, linear))
    return forecaster.uses_map_, *errors, held


def invented_series(kind, rng, length):
    """An invented series that is hard on intervals: growing, seasonal or of changing variance."""
    steps, noise = np.arange(length), rng.normal(size=length)
    season = 1 + 0.15 * np.sin(steps * np.pi / 6)
    if kind == "growing":
        return 100 * season * np.exp(0.01 * steps + 0.03 * noise)
    if kind == "growing at random":
        return 100 * season * np.exp(np.cumsum(0.01 + 0.02 * noise))
    if kind == "seasonal":
        return 20 * season + 0.3 * noise
    if kind == "ever noisier":
        return noise * np.linspace(1, 5, length)
    variance = 1.0
    for t in range(1, length):  # GARCH(1, 1)
        variance = 0.05 + 0.15 * noise[t - 1] ** 2 + 0.8 * variance
        noise[t] *= np.sqrt(variance)
    return noise


def short_series(kind, rng, length):
    """An invented series of three nonlinear kinds, or a random walk, on which a map cannot gain."""
    noise = rng.normal(size=length + 100)
    values = np.full(len(noise), rng.uniform(0.1, 0.9))
    for t in range(2, len(values)):
        last, before = values[t - 1], values[t - 2]
        if kind == "threshold":
            values[t] = (1 - 0.5 * last if last < 0 else 0.4 * last - 1) + noise[t]
        elif kind == "limit cycle":
            values[t] = (1.5 + 0.6 * np.exp(-last * last)) * last - 0.9 * before + 0.15 * noise[t]
        else:
            values[t] = 3.8 * last * (1 - last) if kind == "chaos" else last + noise[t]
    return (values + 0.04 * noise if kind == "chaos" else values)[100:]


def accuracy_cells(results):
    """Table cells for several `backtest` results: how many used the map, and the relative RMSE."""
    used, errors, linear, _ = map(np.array, zip(*results, strict=True))
    ratios = errors / linear
    return {
        "map used": f"{used.sum()} of {len(used)}",
        "at 1": f"{np.median(ratios[:, 0]):.3f}",
        "at 12": f"{np.median(ratios[:, 1]):.3f}",
        "worst": f"{ratios[:, :2].max():.3f}",
    }


def coverage_cells(held):
    """Table cells for the fraction of values that the intervals held at each of `STEPS`."""
    return {f"held at {step}": f"{each:.0%}" for step, each in zip(STEPS, held, strict=True)}


def measure():
    """Yield the rows for real series, invented ones, noise, and short nonlinear series."""
    logging.getLogger("fcmlab").setLevel(logging.ERROR)
    every_coverage = []
    for name, group, fraction in real_series():
        results = [backtest(series, fraction) for series in group]
        held = [result[-1] for result in results]
        every_coverage += held
        first_error = float(results[0][1][0]) if len(group) == 1 else ""
        row = {"series": name, "values": f"{len(group[0]):,}", "RMSE at 1": first_error}
        yield row | accuracy_cells(results) | coverage_cells(np.median(held, axis=0))
    yield {"series": "the median real one"} | coverage_cells(np.median(every_coverage, axis=0))

    rng = np.random.default_rng(2027)
    for kind in ("growing", "growing at random", "seasonal", "ever noisier", "GARCH"):
        held = [backtest(invented_series(kind, rng, 300), 0.7)[-1] for _ in range(30)]
        yield {"series": f"{kind}, mean of 30"} | coverage_cells(np.mean(held, axis=0))
    for shape in ((60,), (200,), (100, 8)):
        fits = [Forecaster().fit(rng.normal(size=shape)).fitted_ for _ in range(100)]
        claimed = sum(any(verdict.significant for verdict in fit.verdicts) for fit in fits)
        yield {
            "noise": " × ".join(map(str, shape)),
            "gain claimed": f"{claimed} of 100",
            "map used": f"{sum(any(fit.uses_map) for fit in fits)} of 100",
        }
    for kind, length in product(("threshold", "limit cycle", "chaos", "random walk"), (100, 300)):
        series = [short_series(kind, rng, length + 300) for _ in range(20)]
        results = [backtest(each, length / len(each)) for each in series]
        row = {"invented": kind, "values fitted": length} | accuracy_cells(results)
        yield row | coverage_cells(np.mean([result[-1] for result in results], axis=0))
