"""Large fits, each in a fresh process on all granted cores, with the compiled code cached.

A series is a noisy pair of waves in a CSV file. Its time runs from before `import fcmlab` to the
fitted map: reading, 27 concepts at dimensionality 3, and `gauss_newton`. The recovery is of a
noise-free map of density 0.4 from 300 starts of 5 steps.
"""

import json
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np


def fit_series(path):
    """Read the series at `path` and fit a map of 27 concepts. Returns a text with its error."""
    import fcmlab

    fit = fcmlab.learn(fcmlab.series_problem(fcmlab.read_series(path), 27, 3))
    return f"training error {fit.train_error:.5f}"


def recover(size):
    """Learn a random map of `size` concepts from its records. Returns a text with its error."""
    import fcmlab
    from fcmlab.kinds.recovery.kind import RecoveryStudy

    point = {"map_size": int(size), "density": 0.4, "noise": 0.0, "prior": "none", "map": 0}
    study = RecoveryStudy(starts=300, steps=5)
    case = study.case(**point)
    scores = study.score(case, {"weights": fcmlab.learn(case.problem).weights})
    return f"weight error {scores['weight_error']:.1e}"


def in_a_process(job, argument):
    """Run `job(argument)` in a new process, and return its time, memory and result by name."""
    command = [sys.executable, "-m", "benchmarks.large", job.__name__, str(argument)]
    return json.loads(subprocess.check_output(command))


def measure():
    """Yield a row for each of three lengths of series, and one for the recovery."""
    with TemporaryDirectory() as folder:
        path = Path(folder) / "series.csv"
        for length in (3000, 100_000, 1_000_000):
            t = np.arange(length)
            noise = np.random.default_rng(0).normal(0, 0.3, length)
            np.savetxt(
                path, np.sin(t / 7) + np.sin(t / 131) + noise, "%.6f", header="x", comments=""
            )
            if length == 3000:
                in_a_process(fit_series, path)  # compiles
            yield {"job": f"a series of {length:,} values"} | in_a_process(fit_series, path)
    yield {"job": "recovering 200 concepts"} | in_a_process(recover, 200)


if __name__ == "__main__":
    start = time.perf_counter()
    result = {"fit_series": fit_series, "recover": recover}[sys.argv[1]](sys.argv[2])
    seconds, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF)
    cores = (usage.ru_utime + usage.ru_stime) / seconds
    figures = {"seconds": seconds, "cores busy": cores, "peak MB": usage.ru_maxrss / 1024}
    print(json.dumps(figures | {"result": result}))
