"""Ordinary conditions at real sites, each against a stand-in. No real queue is touched."""

import errno
import fcntl
import os
import shlex
import signal
import socket
import subprocess
import time
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import dask.config
import psutil
import pytest
from cryptography import x509

from fcmlab.errors import InputError
from fcmlab.pipeline import workspace
from fcmlab.pipeline.request import Request
from fcmlab.study.execution.cluster import network, scaling
from fcmlab.study.execution.cluster.pool import WorkerPool
from fcmlab.study.execution.cluster.profile import Profile
from fcmlab.study.storage.results import results_digest

BANNER = "Welcome to the Stampede3 Supercomputer\n2024\n--> Checking allocation 12...OK\n"


class Site:
    """Stand-ins for a queue's commands, which record their calls. The PATH has no others."""

    def __init__(self, folder):
        self.folder = folder
        for name in ("sbatch", "qsub", "bsub", "condor_submit"):
            self.command(name, f"printf '{BANNER}Submitted batch job 41\\n'")
        self.command("squeue", "echo 41 PD")
        self.command("scancel", "")

    def command(self, name, body):
        record = f'echo "$@" >> {shlex.quote(str(self.folder / name))}.calls'
        (self.folder / name).write_text(f"#!/bin/sh\nPATH=/usr/bin:/bin\n{record}\n{body}\n")
        (self.folder / name).chmod(0o755)

    def calls(self, name):
        file = self.folder / f"{name}.calls"
        return file.read_text().splitlines() if file.exists() else []

    def pool(self, **settings):
        usual = {"cluster": "slurm", "jobs": 1, "cores": 1, "host": "127.0.0.1", "patience": 0.5}
        return WorkerPool(Profile(**usual | settings), 1, self.folder / "a b; $(x)")

    def wait(self, listings, **settings):
        """Ask for workers until the queue has been listed so many times, and a second more."""
        with self.pool(**settings) as pool:
            deadline = time.monotonic() + 60
            while time.monotonic() < deadline:
                pool.request(runs=1)
                if len(self.calls("squeue")) >= listings:
                    deadline = min(deadline, time.monotonic() + 1)
                time.sleep(0.02)


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(scaling, "LISTING_SECONDS", 0.05)
    return Site(tmp_path)


def test_a_job_waits_past_the_patience_and_only_its_own_id_is_cancelled(site, monkeypatch):
    monkeypatch.setenv("SQUEUE_PARTITION", "other")
    site.command("squeue", 'case "$*,$SQUEUE_PARTITION" in *--all*,) echo 41 PD;; esac')
    site.wait(listings=2)
    assert len(site.calls("sbatch")) == 1 and site.calls("scancel") == ["41"]


def test_a_job_on_another_cluster_is_listed_and_cancelled_there(site):
    site.command("sbatch", "echo Submitted batch job 41 on cluster far")
    site.command("squeue", 'case "$*" in *--clusters=far) echo CLUSTER: far; echo 41 PD;; esac')
    site.wait(listings=1)
    assert site.calls("scancel") == ["--clusters=far 41"]


@pytest.mark.parametrize("answer", [BANNER, "Submitted batch job 1\nSubmitted batch job 2"])
def test_an_uncertain_id_stops_the_study_and_cancels_nothing(site, answer):
    site.command("sbatch", f"printf '{answer}'")
    with pytest.raises(InputError, match="no single job id"):
        site.wait(listings=1, jobs=3)
    assert len(site.calls("sbatch")) == 1 and not site.calls("scancel")


def test_a_refused_first_job_stops_the_study_with_the_sites_reason(site):
    site.command("sbatch", "echo Invalid account >&2; exit 1")
    with pytest.raises(InputError, match="Invalid account"):
        site.wait(listings=1)


def test_a_listing_that_always_fails_ends_the_wait(site):
    site.command("squeue", "echo Access denied >&2; exit 1")
    with pytest.raises(InputError, match=r"no worker has been connected.*squeue.*Access denied"):
        site.wait(listings=1000)
    assert site.calls("scancel") == ["41"]


def test_jobs_that_keep_dying_end_the_wait_with_their_log(site):
    site.command("sbatch", "echo No module named fcmlab > job.err; echo Submitted batch job 41")
    site.command("squeue", "")
    with pytest.raises(InputError, match=r"6 workers in a row ended.*No module named fcmlab"):
        site.wait(listings=1000, patience=100)


def test_a_missing_sbatch_is_named_before_anything_starts(site):
    (site.folder / "sbatch").unlink()
    with pytest.raises(InputError, match="needs `sbatch`, which is not on the PATH"):
        site.pool()


def test_the_sites_own_settings_reach_a_job_that_then_does_the_runs(site, lab):
    """The stand-in runs the script at once, and its listing fails: the study needs none."""
    site.command("sbatch", 'cp "$1" job.sh; sh job.sh > job.log 2>&1 & echo Submitted batch job 41')
    site.command("squeue", "exit 1")
    loopback = next(name for name in psutil.net_if_addrs() if name.startswith("lo"))
    profile = Profile(cluster="slurm", jobs=1, cores=1, options={"interface": loopback})
    plan, settings = lab.plan(seeds=1), {"job-script-prologue": ["echo module load python"]}
    with dask.config.set({f"jobqueue.slurm.{key}": value for key, value in settings.items()}):
        results, _ = lab.compute(plan, profile)
    assert results_digest(results) == results_digest(lab.undisturbed(plan))
    assert f"--interface {loopback}" in (lab.folder / "logs/workers/job.sh").read_text()
    assert (lab.folder / "logs/workers/job.log").read_text().startswith("module load python")


def test_a_job_frees_its_cores_when_the_driver_has_gone_in_mid_run(site, slow_lab, monkeypatch):
    """The stand-in's `scancel` does nothing, so the job has to end by itself."""
    site.command("sbatch", 'cp "$1" job.sh; sh job.sh > job.log 2>&1 & echo Submitted batch job 41')
    monkeypatch.setenv("PAUSE", "300")
    job = []

    def leave():
        if started := slow_lab.started_runs():
            sandbox = psutil.Process(started[0])
            job.extend([sandbox, *sandbox.parents()[:2]])  # with its worker and that one's nanny
            assert {c.laddr.ip for part in job for c in part.net_connections()} == {"127.0.0.1"}
            raise KeyboardInterrupt

    profile = Profile(cluster="slurm", jobs=1, cores=1, host="127.0.0.1")
    with pytest.raises(KeyboardInterrupt):
        slow_lab.compute(slow_lab.plan(algorithms=["mine.py:wander"]), profile, tick=leave)
    slow_lab.wait_until(lambda: not any(map(slow_lab.is_alive, job)), 20)


def test_a_job_refused_after_the_first_is_tried_again(site, caplog):
    limit = "test -e one && { echo QOSMaxSubmitJobPerUserLimit >&2; exit 1; }; touch one"
    site.command("sbatch", f"{limit}; echo Submitted batch job 41")
    with site.pool(jobs=2) as pool:
        while len(site.calls("sbatch")) < 3:
            pool.request(runs=2)
    assert "QOSMaxSubmitJobPerUserLimit" in caplog.text and site.calls("scancel") == ["41"]


def test_an_allocation_whose_workers_cannot_start_stops_at_once(site, monkeypatch):
    monkeypatch.setenv("SLURM_JOB_CPUS_PER_NODE", "4(x2),2")
    site.command("srun", "echo Unable to create step; exit 1")
    with pytest.raises(InputError, match=r"workers in a row ended.*Unable to create step"):
        site.wait(listings=1, cluster="allocation", patience=100)
    places = {" ".join(call.split()[5:7]) for call in site.calls("srun")}
    assert places == {"--relative=0 -c4", "--relative=1 -c4", "--relative=2 -c2"}


@pytest.mark.parametrize(
    ("resolved", "interfaces", "expected"),
    [
        ("192.0.2.1", ["eth0"], "login1"),
        ("127.0.1.1", ["eth0"], "192.0.2.1"),
        ("127.0.1.1", [], "127.0.0.1"),
        ("127.0.1.1", ["eth0", "ib0"], None),
    ],
)
def test_a_host_name_that_means_loopback_is_not_given_to_other_nodes(
    monkeypatch, resolved, interfaces, expected
):
    """Only the choice is tested: nothing listens on these addresses, or connects to them."""
    addresses = {"lo": "127.0.0.1"} | {name: f"192.0.2.{n}" for n, name in enumerate(interfaces, 1)}
    entries = {k: [SimpleNamespace(family=socket.AF_INET, address=v)] for k, v in addresses.items()}
    monkeypatch.setattr(socket, "gethostname", lambda: "login1")
    monkeypatch.setattr(socket, "gethostbyname", lambda _: resolved)
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: entries)
    states = dict.fromkeys(entries, SimpleNamespace(isup=True))
    monkeypatch.setattr(psutil, "net_if_stats", lambda: states)
    if expected:
        assert network.reachable_host() == expected
    else:
        with pytest.raises(InputError, match=r"set `interface`.*eth0, ib0"):
            network.reachable_host()


def test_the_certificate_is_valid_on_a_node_whose_clock_lags(tmp_path):
    network.new_keys(tmp_path / "tls.pem")
    for certificate in x509.load_pem_x509_certificates((tmp_path / "tls.pem").read_bytes()):
        assert certificate.not_valid_before_utc < datetime.now(UTC) - timedelta(days=30)


@pytest.mark.parametrize("number", [524, errno.ENOLCK, errno.ENOSYS])
def test_a_folder_is_locked_on_a_file_system_without_flock(tmp_path, monkeypatch, number):
    def flock(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(fcntl, "flock", flock)
    monkeypatch.setattr(workspace, "LOCK_SECONDS", 0)
    (study := tmp_path / "study.yaml").write_text("datasets: [synth3]")
    request = Request(str(study), str(tmp_path / "out"))
    with workspace.Workspace(request) as first:
        first.lock()
        with pytest.raises(InputError, match="another command is writing"):
            workspace.Workspace(request).lock()
    with workspace.Workspace(request) as second:
        second.lock()


NO_FLOCK_AND_NO_QUOTA = """
import errno, fcntl, os, sys

def flock(*_):
    raise OSError(524, "Unknown error 524")

def refuse(event, arguments):
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if writes and str(arguments[0]).startswith(os.environ["NUMBA_CACHE_DIR"]):
        raise OSError(errno.EDQUOT, "Disk quota exceeded")

fcntl.flock = fcntl.lockf = flock
sys.addaudithook(refuse)
"""


def test_a_study_runs_without_flock_and_with_a_home_over_quota(lab):
    (lab.folder / "site").mkdir()
    (lab.folder / "site/sitecustomize.py").write_text(NO_FLOCK_AND_NO_QUOTA)
    path = [str(lab.folder / "site"), *filter(None, [os.environ.get("PYTHONPATH")])]
    home = lab.folder / "home"
    lab.environment |= {"PYTHONPATH": os.pathsep.join(path), "NUMBA_CACHE_DIR": str(home)}
    lab.write(map_sizes=[3], algorithms=["random"], seeds=1)
    lab.run("run", "tiny.yaml", "--workers", 1)
    assert (lab.out / "index.html").exists() and not list(home.rglob("*.nbc"))


DIRECTIVES = {
    "slurm": ["#SBATCH --cpus-per-task=3", "#SBATCH --mem=6G", "#SBATCH -t 02:30:00", "-p short"],
    "pbs": ["#PBS -l select=1:ncpus=3:mem=6144MB", "#PBS -l walltime=02:30:00", "#PBS -q short"],
    "sge": ["#$ -pe smp 3", "#$ -l h_rt=02:30:00", "#$ -q short"],
    "lsf": ["#BSUB -n 3", "#BSUB -W 02:30\n", "#BSUB -q short"],
    "htcondor": ["RequestCpus = MY.DaskWorkerCores", "MY.DaskWorkerCores = 3"],
}
ANSWERS = {
    "slurm": "Submitted batch job 41",
    "pbs": "41.head-1.example",
    "sge": 'Your job 41 ("fcmlab") has been submitted',
    "lsf": "Job <41> is submitted to queue <short>.",
    "htcondor": "1 job(s) submitted to cluster 41.",
}


@pytest.mark.parametrize("cluster", DIRECTIVES)
def test_job_scripts_ask_for_the_resources_and_keep_paths_as_text(site, cluster):
    handler = signal.getsignal(signal.SIGINT)
    options = {"use_stdin": False} if cluster == "lsf" else {}
    settings = {"cores": 3, "memory": "6GiB", "walltime": "02:30:00", "queue": "short"}
    with site.pool(cluster=cluster, options=options, **settings) as pool:
        job = pool.client.cluster._dummy_job
    assert job._job_id_from_submit_output(f"{BANNER}{ANSWERS[cluster]}\n") == "41"
    assert signal.getsignal(signal.SIGINT) is handler
    for directive in DIRECTIVES[cluster]:
        assert directive in job.job_script()
    [command] = [line for line in job.job_script().splitlines() if "--worker-class" in line]
    if cluster == "htcondor":  # its quoting doubles a quote inside quotes
        command = command.split("'", 1)[1].rsplit("'", 1)[0].replace("''", "'")
    words = shlex.split(command)
    assert f"--tls-key={pool.keys}" in words
    assert words[words.index("--nthreads") + 1] == "3"
    subprocess.run(["/bin/sh", "-n", "-c", command], check=True)


LISTINGS = {
    "slurm": "11 PD  \n12 R\n",
    "pbs": "Job id    Name    User  Time Use S Queue\n--------- ------- ----- -------- - -----\n"
    "11.head   fcmlab  me           0 Q short\n12.head   fcmlab  me    00:00:03 R short\n"
    "13.head   fcmlab  me    00:00:03 C short\n",
    "sge": "job-ID prior   name   user state submit/start at\n-----\n"
    "    11 0.00000 fcmlab me   qw    01/02/2027 10:00:00    1\n"
    "    12 0.55500 fcmlab me   r     01/02/2027 10:00:00 all.q@n1 1\n"
    "    13 0.55500 fcmlab me   Eqw   01/02/2027 10:00:00    1\n",
    "lsf": "11 PEND\n12 RUN\n",
    "htcondor": "11.0 1\n12.0 2\n13.0 5\n",
}


@pytest.mark.parametrize("cluster", DIRECTIVES)
def test_queue_listings(site, cluster):
    for command in ("squeue", "qstat", "bjobs", "condor_q"):
        site.command(command, f"printf '{LISTINGS[cluster]}'")
    with site.pool(
        cluster=cluster, options={"use_stdin": False} if cluster == "lsf" else {}
    ) as pool:
        listed = pool.client.sync(pool.client.cluster._dummy_job.list_jobs)
    assert listed == {"11": True, "12": False}
