"""The wall time of the whole command `fcmlab fit`, plots included.

The first run starts with empty numba and matplotlib caches, and the later ones reuse them.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

Row = dict[str, str | float]


def measure() -> Iterator[Row]:
    """Yield a row with the seconds of each run, on an hourly series with two cycles and noise."""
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
