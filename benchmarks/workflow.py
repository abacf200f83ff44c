"""Whole commands, timed by the wall clock from outside, with an empty run store and compiled code
already cached. The grids are the paper's (4 data sets, 8 sizes, 2 dimensionalities, 7
metaheuristics, 20,000 evaluations), on all granted cores. A worker is busy while it is inside a
run; the share is of the time from the command to `results.nc`. Overhead per run is the rest of that
time, on all workers. The driver's memory is the peak resident size of `fcmlab run` and its child
together, up to `results.nc`. Its cost per batch is measured with each batch cut to one run. The
default study is timed cold, with no compiled code, and then warm, with an empty run store again.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import psutil

from fcmlab.kernels.jit.threads import granted_cores
from fcmlab.study.config.study_file import parse_study
from fcmlab.study.execution.cluster.pool import WorkerPool
from fcmlab.study.execution.cluster.profile import Profile
from fcmlab.study.execution.preparing import prepare
from fcmlab.study.execution.running import compute_on

PAPER = {
    "datasets": ["synth3", "synth10", "bicup", "rainfall"],
    "map_sizes": [4, 6, 8, 10, 12, 17, 22, 27],
    "algorithms": ["abc", "de", "ga", "hs", "ihs", "pso", "pso_informed"],
}
SHORT = {
    "datasets": ["sunspots"],
    "map_sizes": [3, 4, 5, 6, 7],
    "algorithms": ["random", "de"],
    "evaluations": 200,
}
Row = dict[str, str | float]


class Bench:
    def __init__(self, folder: Path, name: str, study: dict) -> None:
        self.folder, self.name, self.out = folder / name, name, folder / name / "out"
        self.folder.mkdir()
        (self.folder / "study.yaml").write_text(json.dumps(study))
        data = folder / "data"  # downloads are shared, and stores are not
        data.mkdir(exist_ok=True)
        (self.folder / "data").symlink_to(data)
        self.peak, self.environment = 0, os.environ | {"FCMLAB_CACHE": str(self.folder)}

    def time(self, *arguments: str) -> float:
        start = time.perf_counter()
        process = psutil.Popen(
            [sys.executable, "-m", "fcmlab", *arguments],
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        while True:
            with suppress(psutil.TimeoutExpired):
                status = process.wait(0.2)
                break
            if not (self.folder / ".out.work/gathered.json").exists():
                with suppress(psutil.NoSuchProcess):
                    size = sum(part.memory_info().rss for part in [process, *process.children()])
                    self.peak = max(self.peak, size)
        if status:
            raise RuntimeError(f"fcmlab {' '.join(arguments)} failed for {self.name}")
        return time.perf_counter() - start

    def run(self) -> tuple[float, dict]:
        seconds = self.time("run", "study.yaml", "--out", "out")
        return seconds, json.loads((self.out / "manifest.json").read_text())["execution"]

    def row(self, what: str, value: float, unit: str) -> Row:
        return {"study": self.name, "what": what, "measured": float(value), "unit": unit}


def default_study(folder: Path) -> Iterator[Row]:
    bench = Bench(folder, "the default study", {})
    shutil.copy(Path(__file__).parents[1] / "config/config.yaml", bench.folder / "study.yaml")
    bench.environment["NUMBA_CACHE_DIR"] = str(bench.folder / "compiled")
    for state in ("cold", "warm"):
        seconds, execution = bench.run()
        yield bench.row(f"{state}: command to results.nc", execution["wall_seconds"], "s")
        yield bench.row(f"{state}: command to report", seconds, "s")
        for made in ("runs", "out", ".out.work"):
            shutil.rmtree(bench.folder / made)


def grid(folder: Path, seeds: int) -> Iterator[Row]:
    bench = Bench(folder, f"paper's grid, seeds {seeds}", PAPER | {"seeds": seeds})
    seconds, execution = bench.run()
    yield bench.row("command to results.nc", execution["wall_seconds"], "s")
    yield bench.row("workers busy", 100 * execution["busy_share"], "%")
    yield bench.row("command to report", seconds, "s")
    yield bench.row("rerun with nothing to do", min(bench.run()[0] for _ in range(3)), "s")
    yield bench.row("verify", bench.time("verify", "out"), "s")


def short(folder: Path, runs: int) -> Iterator[Row]:
    bench = Bench(folder, f"{runs:,} short runs", SHORT | {"seeds": runs // 20})
    seconds, execution = bench.run()
    idle = execution["wall_seconds"] * execution["workers"] - execution["busy_seconds"]
    yield bench.row("command to results.nc", execution["wall_seconds"], "s")
    yield bench.row("command to report", seconds, "s")
    yield bench.row("overhead per run", 1000 * idle / runs, "ms")
    yield bench.row("driver's CPU time per run", 1e3 * execution["driver_seconds"] / runs, "ms")
    yield bench.row("driver's memory", bench.peak / 1e6, "MB")
    yield bench.row("files in the store", len(list(bench.folder.glob("runs/*"))), "files")
    yield bench.row("rerun with nothing to do", bench.run()[0], "s")
    yield bench.row("verify", bench.time("verify", "out"), "s")
    (bench.out / "results.nc").unlink()
    yield bench.row("results.nc again from the store", bench.run()[1]["wall_seconds"], "s")


def batches(folder: Path) -> Iterator[Row]:
    plan = prepare(parse_study(SHORT | {"name": "x", "seeds": 100}, folder), folder / "problems", 1)
    pool = WorkerPool(Profile(), granted_cores(), folder)
    with pool, patch("fcmlab.study.execution.schedule.MAX_BATCH_PROBLEMS", 1):
        tally = compute_on(pool, plan, [*plan.runs()], lambda *_: None)
    cost = 1000 * tally.driver_seconds / tally.batches
    yield {
        "study": "2,000 batches of one run",
        "what": "driver's CPU time per batch",
        "measured": cost,
        "unit": "ms",
    }


def measure() -> Iterator[Row]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        learners = {"algorithms": [*PAPER["algorithms"], "random"], "evaluations": 200}
        warm = Bench(folder, "none", PAPER | learners | {"map_sizes": [4]})
        warm.run()
        yield warm.row("fcmlab --help", min(warm.time("--help") for _ in range(5)), "s")
        yield from default_study(folder)
        yield from batches(folder)
        for seeds in (1, 10):
            yield from grid(folder, seeds)
        for runs in (10_000, 100_000):
            yield from short(folder, runs)
