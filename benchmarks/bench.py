"""What the benchmarks of the learners share: the paper's problems, and a stopwatch."""

import os
import time
from functools import cache

from threadpoolctl import threadpool_limits

import fcmlab
from fcmlab.datasets.sources import SeriesSource
from fcmlab.validation import validated

DATASETS = ("synth3", "synth10", "bicup", "rainfall")
SIZES = (4, 6, 8, 10, 12, 17, 22, 27)
BUDGET = 20_000


def one_core():
    """Confine this process to one core. Call it before JAX is imported and sizes its threads."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    threadpool_limits(1)


@cache
def problem_of(dataset, size, dimensionality=3):
    """The series problem of a built-in data set, with `size` concepts."""
    return fcmlab.series_problem(validated(SeriesSource, dataset).load(), size, dimensionality)


def fastest(job, repeats=3):
    """Call `job` `repeats` times. Returns its least wall time in seconds, and its last result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return min(times), result
