import os
import pickle
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
import yaml

from fcmlab.study.config.study_file import load_study
from fcmlab.study.execution.cluster.pool import WorkerPool
from fcmlab.study.execution.cluster.profile import Profile
from fcmlab.study.execution.gathering import gather
from fcmlab.study.execution.performing import perform
from fcmlab.study.execution.preparing import prepare
from fcmlab.study.execution.running import compute_on

LEARNERS = """
import ctypes, os, time
from pathlib import Path


def wander(objective, rng):
    '''Leaves a mark with its process id and takes its time, if the environment asks.'''
    if marks := os.environ.get("MARKS"):
        Path(marks, f"{time.time_ns()}-{os.getpid()}").touch()
        time.sleep(float(os.environ["PAUSE"]))
    for _ in range(20):
        objective(rng.uniform(objective.lower, objective.upper))


def raises(objective, rng):
    open("/home/alice/secret/settings.txt")


def gives_nan(objective, rng):
    return objective.lower * float("nan")


def hangs(objective, rng):
    while True:
        pass


def crashes(objective, rng):
    ctypes.string_at(0)
"""
TINY = {
    "datasets": [{"name": "load", "path": "load.csv", "column": "MW"}],
    "map_sizes": [3, 4],
    "dimensionalities": [2],
    "algorithms": ["de", "mine.py:wander"],
    "seeds": 2,
    "evaluations": 300,
}


class Lab:
    """A researcher's folder, with a series, some learners and a study file."""

    def __init__(self, folder):
        self.folder, self.out = folder, folder / "reports" / "tiny"
        self.work, self.marks = folder / "reports" / ".tiny.work", folder / "marks"
        self.marks.mkdir(parents=True)
        values = np.sin(np.arange(200) / 3) + np.random.default_rng(0).normal(0, 0.2, 200)
        (folder / "load.csv").write_text("MW\n" + "".join(f"{value:.4f}\n" for value in values))
        (folder / "mine.py").write_text(LEARNERS)
        self.environment = os.environ | {"FCMLAB_CACHE": str(folder / "cache")}
        self.write()

    def write(self, **changes):
        self.file = self.folder / "tiny.yaml"
        self.file.write_text(yaml.safe_dump(TINY | changes))
        return self.file

    def plan(self, **changes):
        return prepare(load_study(self.write(**changes)), self.folder / "problems", 1)

    def compute(self, plan, profile=None, cores=1, tick=lambda: None):
        """The results of a plan's runs on real workers, and their tally."""
        records = {}
        runs = list(plan.runs())
        with WorkerPool(profile or Profile(), cores, self.folder) as pool:
            tally = compute_on(pool, plan, runs, records.__setitem__, tick)
        return gather(plan, records.items(), tally.failures)[0], tally

    def undisturbed(self, plan):
        """The same results without any cluster."""
        return gather(plan, *self.compute_here(plan))[0]

    @staticmethod
    def compute_here(plan):
        """The records of a plan's runs and its failures, of which there are none."""

        def record(run):
            case = pickle.loads(plan.problems[run.problem].file.read_bytes())
            algorithm = (
                None if run.algorithm is None else pickle.loads(plan.algorithms[run.algorithm])
            )
            return perform(case, algorithm, run.seed, plan.evaluations, "").pack()

        with pytest.MonkeyPatch.context() as patch:
            patch.delenv("MARKS", raising=False)
            return [(run.key, record(run)) for run in plan.runs()], {}

    def start(self, *arguments, program="fcmlab", pause=0.0, **options):
        slow = {"MARKS": str(self.marks), "PAUSE": str(pause)}
        return subprocess.Popen(
            [sys.executable, "-m", program, *map(str, arguments)],
            cwd=self.folder,
            env=self.environment | slow,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            **options,
        )

    def run(self, *arguments, status=0, **options):
        process = self.start(*arguments, **options)
        output = process.communicate(timeout=600)[0]
        assert process.returncode == status, output
        return output

    def started_runs(self):
        """The process id of each run of `wander` so far, in order."""
        return [int(mark.name.split("-")[1]) for mark in sorted(self.marks.iterdir())]

    @staticmethod
    def is_alive(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    @staticmethod
    def wait_until(condition, seconds=240):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "waited in vain"
            time.sleep(0.02)


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path / "my lab")


@pytest.fixture
def slow_lab(lab, monkeypatch):
    """A lab whose runs of `wander` leave marks and take a tenth of a second."""
    monkeypatch.setenv("MARKS", str(lab.marks))
    monkeypatch.setenv("PAUSE", "0.1")
    return lab


@pytest.fixture(scope="session")
def _finished(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("finished") / "my {lab} $x")
    lab.output = lab.run("run", "tiny.yaml", "--workers", 2)
    return lab


@pytest.fixture
def finished(_finished, tmp_path):
    """A lab whose study has run. Whatever a test does to it is undone afterwards."""
    shutil.copytree(_finished.folder, tmp_path / "saved")
    yield _finished
    shutil.rmtree(_finished.folder)
    shutil.copytree(tmp_path / "saved", _finished.folder)


@pytest.fixture
def checkout():
    return Path(__file__).parents[2]
