"""Against the private Slurm of `.ci/slurm-tests`. They never run unasked: they submit real jobs."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from fcmlab.files import read_json
from fcmlab.study.execution.cluster.profile import Profile
from fcmlab.study.storage.results import results_digest

pytestmark = [
    pytest.mark.slurm,
    pytest.mark.xdist_group("slurm"),
    pytest.mark.skipif("FCMLAB_TEST_SLURM" not in os.environ, reason="needs .ci/slurm-tests"),
]
JOBS = {"cluster": "slurm", "jobs": 2, "cores": 1, "memory": "1GB", "host": "127.0.0.1"}


def jobs(states="PD,R"):
    command = ["squeue", "--me", "--all", "--noheader", "--format=%i", f"--states={states}"]
    return subprocess.check_output(command, text=True).split()


def test_an_ordinary_user_waits_in_a_hidden_partition_behind_a_banner(lab, caplog):
    """Other jobs fill the nodes for several listings of the queue, and must not be cancelled."""
    command = ["sbatch", "--output=/dev/null", "--wrap=sleep 600"]
    answers = [subprocess.check_output(command, text=True) for _ in range(2)]
    others, seen = {answer.split()[-1] for answer in answers}, {}
    assert os.getuid() != 0 and "Stampede3" in answers[0]
    assert not subprocess.check_output(["squeue", "--me", "--noheader"])

    def free_a_node():
        seen.update({job: time.monotonic() for job in set(jobs("PD")) - others - seen.keys()})
        if len(others) == 2 and seen and time.monotonic() - min(seen.values()) > 10:
            subprocess.run(["scancel", others.pop()], check=True)

    try:
        plan = lab.plan()
        results, _ = lab.compute(plan, Profile(**JOBS), tick=free_a_node)
        assert set(jobs()) == others
    finally:
        subprocess.run(["scancel", *others], check=True)
    assert len(seen) == 2 and "lost" not in caplog.text
    assert results_digest(results) == results_digest(lab.undisturbed(plan))


def test_cancelled_jobs_are_replaced(slow_lab):
    plan, cancelled = slow_lab.plan(seeds=15), []

    def cancel():
        if not cancelled and len(slow_lab.started_runs()) >= 4:
            cancelled.extend(jobs())
            subprocess.run(["scancel", *cancelled], check=True)

    results, _ = slow_lab.compute(plan, Profile(**JOBS), tick=cancel)
    assert len(cancelled) == 2
    assert results_digest(results) == results_digest(slow_lab.undisturbed(plan))
    assert not jobs()


def test_a_job_that_reaches_its_walltime_is_replaced(slow_lab):
    """Slurm checks walltimes every 30 s, so the job's is moved into the past, and the runs wait."""
    plan, limited = slow_lab.plan(seeds=1, map_sizes=[3]), []
    hold = slow_lab.folder / "hold"
    hold.touch()
    prologue = [f"if rm '{hold}'; then export PAUSE=300; fi"]

    def shorten():
        if not limited and slow_lab.started_runs():
            limited.extend(jobs())
            subprocess.run(["scontrol", "update", f"job={limited[0]}", "EndTime=now+1"], check=True)

    profile = Profile(**JOBS | {"jobs": 1}, options={"job_script_prologue": prologue})
    results, _ = slow_lab.compute(plan, profile, tick=shorten)
    assert limited[0] in jobs("TO")
    assert results_digest(results) == results_digest(slow_lab.undisturbed(plan))


def test_a_signal_cancels_running_and_queued_jobs(lab):
    (lab.folder / "cluster.yaml").write_text(str(JOBS | {"jobs": 3}))
    driver = lab.start("run", "tiny.yaml", "--cluster", "cluster.yaml", pause=300)
    lab.wait_until(lambda: lab.started_runs() and len(jobs()) == 3)
    driver.send_signal(signal.SIGTERM)
    driver.communicate(timeout=60)
    assert driver.returncode != 0
    assert not jobs() and not (lab.work / "keys").exists()


def test_a_study_inside_one_allocation(lab, checkout):
    lab.write(seeds=8)
    (lab.folder / "cluster.yaml").write_text("{cluster: allocation, host: 127.0.0.1}")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(
        [
            "sbatch",
            "--cpus-per-task=1",
            checkout / "workflow/profiles/slurm/study.sbatch",
            "tiny.yaml",
            "--cluster=cluster.yaml",
        ],
        cwd=lab.folder,
        env=lab.environment | {"PATH": path, "MARKS": str(lab.marks), "PAUSE": "0.3"},
        check=True,
    )
    lab.wait_until(lambda: not jobs())
    assert (lab.out / "index.html").exists(), next(lab.folder.glob("slurm-*.out")).read_text()
    manifest = read_json(lab.out / "manifest.json")
    assert manifest["execution"]["workers"] == 2
    assert manifest["results_digest"] == results_digest(lab.undisturbed(lab.plan(seeds=8)))
