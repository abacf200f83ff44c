"""From a raw series to weights, an emulated older CPU gives the same bits."""

import json
import os
import platform
import subprocess
import sys

import numpy as np
import pytest

import fcmlab
from fcmlab.datasets.synthetic import synth10
from fcmlab.fingerprints import digest
from fcmlab.kinds.control.kind import ControlStudy
from fcmlab.kinds.recovery.kind import RecoveryStudy
from fcmlab.learners.learning import single_algorithm
from fcmlab.learners.registry import BUILT_IN

OLDER_CPU = {
    "NUMBA_CPU_NAME": "nehalem",
    "NUMBA_CPU_FEATURES": "+sse4.2,-avx,-fma",
    "NPY_DISABLE_CPU_FEATURES": " ".join(np.__config__.CONFIG["SIMD Extensions"].get("found", [])),
    "OPENBLAS_CORETYPE": "Nehalem",
    "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-FMA,-AVX2,-FMA4",
}


def digests():
    """A digest of the result of every portable learner on every problem that it can run on."""
    recovery = RecoveryStudy(starts=20, loss="absolute", transfer="tanh", steepness=9.0)
    problems = {
        "series": fcmlab.series_problem(synth10()[:500], 7, 3),
        "gaussian": fcmlab.series_problem(synth10()[:200], 3, 2, membership="gaussian"),
        "free run": fcmlab.series_problem(synth10()[:200], 5, order=2, bias=True, free_run=4),
        "recovery": recovery.case(
            map_size=6, density=0.4, noise=0.1, prior="expert", map=0
        ).problem,
        "tank": ControlStudy(datasets=["tank"]).case(dataset="tank").problem,
    }
    found = {}
    for algorithm in map(single_algorithm, BUILT_IN):
        for name, problem in problems.items():
            if algorithm.portable and algorithm.needs <= problem.capabilities:
                fit = fcmlab.learn(problem, algorithm, seed=1, evaluations=450)
                numbers = fit.weights, fit.train_error, fit.test_error, fit.trace, fit.evaluations
                found[f"{algorithm.name} on {name}"] = digest(*numbers)

    states = np.arange(1, 151 * 70 + 1).reshape(151, 70) ** 3 % 1009 / 1009
    large = fcmlab.transition_problem(states[:-1], states[1:], lower=-0.1, upper=0.1)
    for name in ("gauss_newton", "least_squares", "lasso"):  # their methods for many features
        found[f"{name} on a large map"] = digest(fcmlab.learn(large, name, evaluations=40).weights)
    return found


@pytest.mark.skipif(platform.machine() != "x86_64", reason="emulates an older x86-64")
def test_same_bits_on_an_older_cpu():
    emulated = subprocess.check_output([sys.executable, __file__], env=os.environ | OLDER_CPU)
    native = digests()
    assert len(native) > 80
    assert json.loads(emulated) == native


if __name__ == "__main__":
    print(json.dumps(digests()))
