"""`read_series` and `as_recording` on a random walk with 17 digits, in a fresh process each, with
the imports excluded. Peak memory is the whole process's. `pandas` is `read_csv`, told the
dialect and the date format, at the usual length alone.
"""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

TIMED = """
import sys, time, pandas, fcmlab.tables.reading as reading, fcmlab.tables.recording as recording
path, start = sys.argv[1], time.perf_counter()
{call}
peak = [line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")]
print(time.perf_counter() - start, int(peak[0]) / 1000)
"""
OURS = "recording.as_recording(reading.read_series(path))"
PANDAS = "pandas.read_csv(path, {})"


def write_text(path: Path, columns: dict[str, pa.Array], separator: str = ",") -> None:
    """Write the columns as delimited text without quotes."""
    options = pyarrow.csv.WriteOptions(delimiter=separator, quoting_style="none")
    pyarrow.csv.write_csv(pa.table(columns), path, options)


def write_one_column(series: pd.Series, path: Path) -> str:
    """Write the values alone, and return the arguments that `read_csv` needs: none."""
    write_text(path, {"x": pa.array(series)})
    return ""


def write_iso_times(series: pd.Series, path: Path) -> str:
    """Write ISO times and the values, and return the arguments that `read_csv` needs."""
    write_text(path, {"time": pa.array(series.index), "x": pa.array(series)})
    return "parse_dates=['time']"


def write_day_first(series: pd.Series, path: Path) -> str:
    """Write day-first times and decimal commas, and return the arguments that `read_csv` needs."""
    times = pc.strftime(pa.array(series.index), "%d/%m/%Y %H:%M")
    values = pc.replace_substring(pa.array(series).cast(pa.string()), ".", ",")
    write_text(path, {"time": times, "x": values}, ";")
    return "sep=';', decimal=',', parse_dates=['time'], date_format='%d/%m/%Y %H:%M'"


FILES = {  # name: the file, its writer, and the usual length
    "one column": ("a.csv", write_one_column, 10**6),
    "ISO times": ("a.csv", write_iso_times, 10**6),
    "day first, decimal commas": ("a.csv", write_day_first, 10**6),
    "Parquet": ("a.parquet", lambda series, path: series.to_frame().to_parquet(path), 10**6),
    "NetCDF": ("a.nc", lambda series, path: series.to_xarray().to_netcdf(path), 10**6),
    "xlsx": ("a.xlsx", lambda series, path: series.to_excel(path), 10**4),
}


def time_in_fresh_process(call: str, path: Path) -> list[float]:
    """Run the statement `call` on `path`, and return its seconds and the peak memory in MB."""
    command = [sys.executable, "-c", TIMED.format(call=call), str(path)]
    return [float(word) for word in subprocess.check_output(command).split()]


def measure() -> Iterator[dict[str, str | float]]:
    """Yield a row of results for each file at its usual length, and at ten times that."""
    for name, (file, write, usual) in FILES.items():
        for length in (usual, 10 * usual):
            times = pd.date_range("2000-01-01", periods=length, freq="min", unit="s", name="time")
            walk = np.random.default_rng(0).normal(size=length).cumsum()
            with TemporaryDirectory() as folder:
                path = Path(folder, file)
                options = write(pd.Series(walk, times, name="x"), path)
                seconds, megabytes = time_in_fresh_process(OURS, path)
                compared = path.suffix == ".csv" and length == usual
                peer = time_in_fresh_process(PANDAS.format(options), path)[0] if compared else ""
            yield {
                "file": name,
                "values": f"{length:,}",
                "seconds": seconds,
                "peak MB": megabytes,
                "pandas seconds": peer,
            }
