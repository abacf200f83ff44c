"""The error kernel on 2,048 samples against the limit that the core's measured FMA rate sets.

The limit counts one vector FMA per weight and 16 samples, plus the 13 vector operations that each
target's sigmoid and residual take (a division as one). The time is that of whole evaluations inside
`de` with selection per column, so none is dropped early, and the learner's own work is included.
AVX2 is the same source compiled for Haswell, against the FMA rate of that code.
"""

import json
import os
import subprocess
import sys

import numba
import numpy as np

import fcmlab
from benchmarks.bench import fastest, one_core
from fcmlab.kernels.jit.caching import CPU_FEATURES
from fcmlab.kernels.jit.lanes import fma, lane_sum, load

SAMPLES = 2048
SIGMOID_OPERATIONS = 13
AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+bmi2"}
WIDTH = 64 if "+avx512f" in CPU_FEATURES else 32  # three such vectors are 12 registers


@numba.njit
def fma_loop(values, turns):
    """Do `turns` rounds of three independent vector FMAs, and nothing else."""
    a, b, c = load(values, 0, WIDTH), load(values, 64, WIDTH), load(values, 128, WIDTH)
    k = values[0]
    for _ in range(turns):
        a, b, c = fma(a, k, k), fma(b, k, k), fma(c, k, k)
    return lane_sum(a + b + c)


def fma_rate():
    """The core's peak float32 FMAs a second."""
    values, turns = np.full(192, 0.5, np.float32), 500_000
    fma_loop(values, 1)
    return 3 * WIDTH * turns / fastest(lambda: fma_loop(values, turns), 200)[0]


def measure_this_process():
    """Yield a row for each map size, for the instruction set that this process compiles for."""
    one_core()
    rate = fma_rate()
    for size in (4, 12, 27, 100):
        states = np.random.default_rng(0).dirichlet(np.ones(size), SAMPLES + 1)
        problem = fcmlab.transition_problem(states[:-1], states[1:], "kosko", 5.0)
        budget = 200_000 // size
        fits = [fcmlab.learn(problem, "de_split", evaluations=budget, delta=0.9) for _ in range(5)]
        seconds = min(fit.cpu_seconds for fit in fits) / budget
        limit = SAMPLES * size * (size + SIGMOID_OPERATIONS) / rate
        yield {
            "code": "AVX-512" if WIDTH == 64 else "AVX2",
            "G FMA/s": rate / 1e9,
            "concepts": size,
            "µs": seconds * 1e6,
            "limit, µs": limit * 1e6,
            "% of the limit": 100 * limit / seconds,
        }


def measure():
    """Yield the rows of this CPU and, if it has AVX-512, those of a process limited to AVX2."""
    yield from measure_this_process()
    if WIDTH == 64:
        command = [sys.executable, "-m", "benchmarks.kernel"]
        yield from json.loads(subprocess.check_output(command, env=os.environ | AVX2))


if __name__ == "__main__":
    print(json.dumps(list(measure_this_process())))
