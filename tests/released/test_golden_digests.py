"""Every portable learner gives the bits that are recorded in golden_digests.json.

A change that is meant to alter a learner's results goes in the changelog. Record its new digests
with `python tests/released/test_golden_digests.py NAME...`.
"""

import hashlib
import json
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import fcmlab
from fcmlab.datasets.synthetic import synth10
from fcmlab.learners.learning import single_algorithm
from fcmlab.learners.registry import BUILT_IN
from fcmlab.problems.control import tank

GOLDEN = Path(__file__).with_name("golden_digests.json")
PORTABLE = [name for name in BUILT_IN if single_algorithm(name).portable]


@cache
def problems():
    series = synth10()
    table = series[:600].reshape(3, 200).T
    states = (np.arange(1, 247).reshape(41, 6) ** 3 % 101) / 101
    signs = (np.arange(36).reshape(6, 6) % 5 % 3 - 1) * (1 - np.eye(6))
    return {
        "series": fcmlab.series_problem(series[:500], 7, 3),
        "gaussian": fcmlab.series_problem(series[:200], 3, 2, membership="gaussian"),
        "measured": fcmlab.measured_problem(table, scaling="mean", transfer="tanh", steepness=1),
        "prior": fcmlab.transition_problem(
            states[:-1],
            states[1:],
            "rescaled",
            loss="absolute",
            lower=np.minimum(signs, 0),
            upper=np.maximum(signs, 0),
            start=signs / 4,
        ),
        "tank": fcmlab.control_problem(*tank(), least_change=False),
    }


def digests(name):
    found = {}
    cases = {"tank": fcmlab.control_problem(*tank())} if name == "sqp" else problems()
    for label, problem in cases.items():
        if single_algorithm(name).needs <= problem.capabilities:
            fit = fcmlab.learn(problem, name, seed=1, evaluations=450)
            numbers = [*fit.weights.flat, *fit.trace, fit.train_error, fit.evaluations]
            text = " ".join(float(number).hex() for number in numbers)
            found[label] = hashlib.sha256(text.encode()).hexdigest()[:16]
    return found


@pytest.mark.parametrize("name", PORTABLE)
def test_results_are_unchanged(name):
    assert digests(name) == json.loads(GOLDEN.read_text())[name]


if __name__ == "__main__":
    recorded = json.loads(GOLDEN.read_text()) if GOLDEN.exists() else {}
    recorded |= {name: digests(name) for name in sys.argv[1:] or PORTABLE}
    lines = (f' "{name}": {json.dumps(recorded[name])}' for name in sorted(recorded))
    GOLDEN.write_text("{\n" + ",\n".join(lines) + "\n}\n")
