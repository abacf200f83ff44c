"""First, the wall time of the whole command `fcmlab fit`, plots included; the first run starts
with empty numba and matplotlib caches. Then the default forecaster's one-step RMSE on the last 30%
of each series, as a multiple of the better of the naive and the AR(3) forecast. Files that are not
built in are read from the folder that FCMLAB_TEST_DATA names, if it is set.
"""

import logging
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from fcmlab import Forecaster, InputError, read_series, read_table
from fcmlab.datasets.sources import SeriesSource
from fcmlab.forecast.holdout import hold_out

Row = dict[str, str | float]

FILES = {
    "New York taxis": ("nyc_taxi.csv", {}),
    "IBM shares": ("dailyibm.dat", {}),
    "radioactivity": ("2h_radioactivity.dat", {}),
    "Saugeen river": ("saugeen.dat", {"wrapped": True}),
    "Melbourne temperature": ("daily-minimum-temperatures-in-me.csv", {"missing": "?*"}),
    "daily sunspots": ("SN_d_tot_V2.0.csv", {"column": 5, "missing": -1}),
}
TABLES = {
    "air quality": ("AirQualityUCI.csv", {"missing": -200}),
    "US economy": ("macrodata.csv", {}),
}


def timings() -> Iterator[Row]:
    runs = [("first", 3000), ("later", 3000), ("later", 30_000), ("later", 1_000_000)]
    with TemporaryDirectory() as folder:
        caches = {name: str(Path(folder, name)) for name in ("NUMBA_CACHE_DIR", "MPLCONFIGDIR")}
        for run, length in runs:
            steps = np.arange(length)
            noise = np.random.default_rng(0).normal(size=length)
            values = np.exp(np.sin(steps / 4) + np.sin(steps / 27) + 0.1 * noise)
            times = pd.date_range("2000-01-01", periods=length, freq="h", name="time")
            pd.Series(values, times, name="load").to_csv(Path(folder, "load.csv"))
            command = [sys.executable, "-m", "fcmlab", "fit", "load.csv"]
            start = time.perf_counter()
            subprocess.check_output(command, cwd=folder, env=os.environ | caches)
            yield {
                "fcmlab fit": run,
                "values": f"{length:,}",
                "seconds": time.perf_counter() - start,
            }


def groups() -> Iterator[tuple[str, list[pd.Series]]]:
    for name in SeriesSource.built_in:
        try:
            yield name, [pd.Series(SeriesSource(name=name).values())]
        except InputError as error:
            print(f"skipped {name}: {error}", file=sys.stderr)
    if folder := os.environ.get("FCMLAB_TEST_DATA"):
        for name, (file, options) in FILES.items():
            yield name, [read_series(Path(folder, "series", file), **options)]
        for name, (file, options) in TABLES.items():
            table = read_table(Path(folder, "series", file), **options)
            yield f"{name}, {table.shape[1]} series", [table[column] for column in table]


def accuracy(name: str, group: list[pd.Series]) -> Row:
    """Of several series, the median and the range."""
    forecasters = [Forecaster() for _ in group]
    holdouts = list(map(hold_out, forecasters, group))
    errors = pd.concat(holdout.errors for holdout in holdouts)
    ratios = errors.div(errors[["naive", "AR(3)"]].min(axis=1), axis=0)
    extremes = f" ({ratios['forecast'].min():.3f} to {ratios['forecast'].max():.3f})"
    return {
        "series": name,
        "values": f"{max(series.count() for series in group):,}",
        "linear": f"{ratios['linear'].median():.3f}",
        "map": f"{ratios['map'].median():.3f}",
        "forecast": f"{ratios['forecast'].median():.3f}" + extremes * (len(group) > 1),
        "below both": f"{(ratios['forecast'] < 1).sum()} of {len(group)}",
        "map used": f"{sum(each.uses_map_ for each in forecasters)} of {len(group)}",
        "90% interval held": f"{np.median([holdout.covered for holdout in holdouts]):.0%}",
    }


def measure() -> Iterator[Row]:
    logging.getLogger("fcmlab").setLevel(logging.ERROR)
    yield from timings()
    for name, group in groups():
        yield accuracy(name, group)
