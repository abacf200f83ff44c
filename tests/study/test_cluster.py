"""Real workers, and what can go wrong with them."""

import asyncio
import shlex
import signal
import subprocess
import sys
from dataclasses import replace

import psutil
import pytest

from fcmlab.errors import InputError
from fcmlab.study.execution.cluster import dispatch, fleet
from fcmlab.study.execution.cluster.launchers import DIALECTS, WORKER, JobQueue, Site, read_states
from fcmlab.study.execution.cluster.profile import Profile
from fcmlab.study.storage.results import results_digest


def test_killed_workers_change_no_bit_and_nothing_listens_beyond_loopback(slow_lab):
    plan = slow_lab.plan(seeds=12)
    listening, blows = set(), {2: "sandbox", 8: "worker"}

    def strike():
        started = slow_lab.started_runs()
        if blows and len(started) >= min(blows):
            sandbox = psutil.Process(started[-1])
            assert sandbox.environ()["OPENBLAS_NUM_THREADS"] == "1"
            assert sandbox.parent().cmdline()[4].startswith("tls://127.0.0.1:")
            for process in (psutil.Process(), sandbox.parent()):
                listening.update(
                    c.laddr.ip for c in process.net_connections() if c.status == "LISTEN"
                )
            (sandbox if blows.pop(min(blows)) == "sandbox" else sandbox.parent()).kill()

    results, tally = slow_lab.compute(plan, cores=2, tick=strike)
    assert not blows and not tally.failures
    assert results_digest(results) == results_digest(slow_lab.undisturbed(plan))
    assert listening == {"127.0.0.1"}
    assert not (slow_lab.folder / "keys").exists()


def test_a_faulty_learner_fails_its_own_runs_only(lab):
    faulty = {
        "raises": "FileNotFoundError: [Errno 2] No such file or directory: 'settings.txt'",
        "gives_nan": "NaN",
        "hangs": "ran past the time_limit of 3 s",
        "crashes": "crashed its process (Segmentation fault",
    }
    algorithms = ["de", *(f"mine.py:{name}" for name in faulty), "mine.py:wander"]
    results, _ = lab.compute(lab.plan(algorithms=algorithms, map_sizes=[3], seeds=1, time_limit=3))
    for name, failure in faulty.items():
        assert failure in results.runs["failure"].sel(algorithm=name).item()
    healthy = lab.undisturbed(lab.plan(map_sizes=[3], seeds=1)).runs["train_error"]
    assert results.runs["train_error"].sel(algorithm=["de", "wander"]).equals(healthy)


@pytest.fixture
def scheduler(tmp_path):
    """The address of a stock Dask cluster, in a process of its own."""
    script = (
        "import sys, distributed\n"
        "if __name__ == '__main__':\n"
        "    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, host='127.0.0.1',\n"
        "            dashboard_address='127.0.0.1:0', worker_dashboard_address='127.0.0.1:0'\n"
        "    ) as c:\n"
        "        print(c.scheduler_address, flush=True)\n"
        "        sys.stdin.read()\n"
    )
    (tmp_path / "stock.py").write_text(script)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, tmp_path / "stock.py"], **pipes) as process:
        yield process.stdout.readline().strip()


def test_an_existing_scheduler_serves_unless_its_versions_differ(lab, scheduler, caplog):
    plan, profile = lab.plan(), Profile(cluster="scheduler", address=scheduler)
    assert results_digest(lab.compute(plan, profile)[0]) == results_digest(lab.undisturbed(plan))
    with pytest.raises(InputError, match=r"worker 0 was refused: its numpy is .* driver's is 0\.1"):
        lab.compute(replace(plan, versions=plan.versions | {"numpy": "0.1"}), profile)


def test_local_workers_stay_within_the_granted_cores_and_memory(lab, monkeypatch):
    plan = lab.plan()
    monkeypatch.setattr(dispatch, "granted_cores", lambda: 8)
    monkeypatch.setattr(dispatch, "MEMORY_LIMIT", 64e9)
    assert [dispatch.local_cores(plan, wanted) for wanted in (3, 100)] == [3, 8]
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "6")
    assert dispatch.local_cores(plan, 100) == 6
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "1000")
    assert dispatch.local_cores(plan, 100) == 2


class Idle:
    """A launcher whose jobs all stay in one state."""

    def __init__(self, state):
        self.posts, self.fixed, self.starts = [1], state, 0

    async def start(self, name, post):
        self.starts += 1

    async def state(self, name):
        return self.fixed

    async def stop(self, name):
        pass


def tend(launcher, patience, logs):
    async def loop():
        jobs = fleet.Fleet(launcher, patience, logs)
        for _ in range(20):
            await jobs.tend([], runs_left=10)
            await asyncio.sleep(0.01)

    asyncio.run(loop())


def test_waiting_in_the_queue_is_no_failure_but_other_waits_end(tmp_path):
    tend(queued := Idle("queued"), 0.1, tmp_path)
    assert queued.starts == 1
    with pytest.raises(InputError, match=r"no worker has been connected for 0\.1 s"):
        tend(Idle("running"), 0.1, tmp_path)
    (tmp_path / "job.err").write_text("Traceback\nNo module named fcmlab\n")
    with pytest.raises(InputError, match=r"6 workers in a row ended.*No module named fcmlab"):
        tend(Idle("ended"), 100, tmp_path)


DIRECTIVES = {
    "slurm": ["#SBATCH --cpus-per-task=3", "#SBATCH --mem=6G", "#SBATCH -t 02:30:00", "-p short"],
    "pbs": ["#PBS -l select=1:ncpus=3:mem=6144MB", "#PBS -l walltime=02:30:00", "#PBS -q short"],
    "sge": ["#$ -pe smp 3", "#$ -l h_rt=02:30:00", "#$ -q short"],
    "lsf": ["#BSUB -n 3", "#BSUB -W 02:30\n", "#BSUB -q short"],
    "htcondor": ["RequestCpus = MY.DaskWorkerCores", "MY.DaskWorkerCores = 3"],
}


@pytest.mark.parametrize("cluster", DIALECTS)
def test_job_scripts_ask_for_the_resources_and_keep_paths_as_text(tmp_path, cluster):
    keys, handler = tmp_path / "a b; $(x)" / "keys", signal.getsignal(signal.SIGINT)
    profile = Profile(cluster=cluster, cores=3, memory="6GiB", walltime="02:30:00", queue="short")
    script = JobQueue(Site("tls://127.0.0.1:1", keys, tmp_path), profile).job("w").job_script()
    assert signal.getsignal(signal.SIGINT) is handler
    for directive in DIRECTIVES[cluster]:
        assert directive in script
    [command] = [line for line in script.splitlines() if WORKER in line]
    if cluster == "htcondor":  # its quoting doubles a quote inside quotes
        command = command.split("'", 1)[1].rsplit("'", 1)[0].replace("''", "'")
    words = shlex.split(command)
    assert words[words.index("--keys") + 1] == str(keys)
    assert words[words.index("--nthreads") + 1] == "3"
    subprocess.run(["sh", "-n", "-c", command], check=True)


LISTINGS = {
    "slurm": "11 PD\n12 R\n",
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


@pytest.mark.parametrize("cluster", DIALECTS)
def test_queue_listings(cluster):
    states = read_states(LISTINGS[cluster], DIALECTS[cluster])
    assert {float(job): state for job, state in states.items()} == {11: "queued", 12: "running"}
