"""Ways to start workers: as processes here, on the nodes of an allocation, or through a queue."""

import asyncio
import os
import re
import shlex
import signal
import subprocess
import sys
import time
from contextlib import chdir, suppress
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

from fcmlab.errors import InputError
from fcmlab.study.execution.cluster.profile import Profile

WORKER = "fcmlab.study.execution.cluster.worker"
State = Literal["queued", "running", "ended"]


class Site(NamedTuple):
    """What every worker of a study is told."""

    address: str
    keys: Path
    logs: Path


class Launcher(Protocol):
    posts: list[int]
    """The cores of each worker that may run at one time."""

    async def start(self, name: str, post: int) -> None: ...

    async def state(self, name: str) -> State: ...

    async def stop(self, name: str) -> None: ...


class Processes:
    """Workers that are children of the driver."""

    def __init__(self, site: Site, posts: list[int]) -> None:
        self.site, self.posts = site, posts
        self.children: dict[str, subprocess.Popen[bytes]] = {}

    def command(self, name: str, post: int) -> list[str]:
        return [*self.worker(name, post), "--parent", str(os.getpid())]

    def worker(self, name: str, post: int) -> list[str]:
        program = [sys.executable, "-P", "-m", WORKER, self.site.address, "--name", name]
        return [*program, "--nthreads", str(self.posts[post]), "--keys", str(self.site.keys)]

    async def start(self, name: str, post: int) -> None:
        with (self.site.logs / f"{name}.log").open("wb") as log:
            self.children[name] = subprocess.Popen(
                self.command(name, post),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=0,
            )

    async def state(self, name: str) -> State:
        return "running" if self.children[name].poll() is None else "ended"

    async def stop(self, name: str) -> None:
        child = self.children.pop(name)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            await asyncio.to_thread(child.wait, 10)
        child.kill()


class Allocation(Processes):
    """One worker on each node of the Slurm job that the driver runs in."""

    def __init__(self, site: Site) -> None:
        if not (granted := os.environ.get("SLURM_JOB_CPUS_PER_NODE")):
            raise InputError("the cluster `allocation` works only inside sbatch or salloc")
        groups = re.findall(r"(\d+)(?:\(x(\d+)\))?", granted)  # such as 72(x2),36
        super().__init__(
            site, [int(cpus) for cpus, nodes in groups for _ in range(int(nodes or 1))]
        )

    def command(self, name: str, post: int) -> list[str]:
        step = ["--nodes=1", "--ntasks=1", "--ntasks-per-node=1", "--overlap", "--export=ALL"]
        place = [f"--relative={post}", f"--cpus-per-task={self.posts[post]}"]
        return ["srun", *step, *place, *self.worker(name, post)]


class Dialect(NamedTuple):
    job_class: str
    listing: str  # the command that lists the user's jobs
    line: str  # finds a job's number and state in that list
    queued: str  # the states of a job that has yet to start


DIALECTS = {
    "slurm": Dialect("SLURMJob", "squeue --me -h -o '%i %t'", r"(\d+) (\S+)", "PD|CF|R[DFHQ]|S"),
    "pbs": Dialect("PBSJob", "qstat", r"(\d+)\S* .* ([A-BD-EG-Z]) +\S+ *$", "[HQSTW]"),
    "sge": Dialect("SGEJob", "qstat", r" *(\d+) +\S+ +\S+ +\S+ +([^E\s]+) ", "h?R?qw|t"),
    "lsf": Dialect("LSFJob", "bjobs -noheader -o 'jobid stat'", r"(\d+) (\S+)", "PEND|.SUSP"),
    "htcondor": Dialect("HTCondorJob", "condor_q -af:j JobStatus", r"([\d.]+) ([12])", "1"),
}


class JobQueue:
    """Workers in batch jobs. dask-jobqueue writes, submits and cancels the scripts; the queue's own
    list tells a job that waits from one that died before it could connect."""

    def __init__(self, site: Site, profile: Profile) -> None:
        self.site, self.profile, self.posts = site, profile, [profile.cores] * profile.jobs
        self.dialect = DIALECTS[profile.cluster]
        self.jobs: dict[str, Any] = {}
        self.states: dict[str, State] = {}
        self.submitted = self.listed = time.monotonic()

    def job(self, name: str) -> Any:
        usual = signal.getsignal(signal.SIGINT)
        module = import_module(f"dask_jobqueue.{self.profile.cluster}")
        signal.signal(signal.SIGINT, usual)  # the import sets a handler that exits with status 0

        profile = self.profile
        options: dict[str, Any] = {
            "job_name": "fcmlab",
            "log_directory": ".",
            "python": sys.executable,
        }
        if profile.cluster == "htcondor":  # which has no queues, and no walltime of its own
            options["disk"] = "1GB"
        else:
            options |= {"walltime": profile.walltime} | (
                {"queue": profile.queue} if profile.queue else {}
            )
        if profile.cluster == "lsf":  # which takes no seconds
            options["walltime"] = ":".join(profile.walltime.split(":")[:2])
        if profile.cluster == "sge":  # whose scripts would ask for one core
            options["job_extra_directives"] = [f"-pe smp {profile.cores}"]
        given = options | profile.options
        given["python"] = f"{shlex.quote(given['python'])} -P"
        try:
            prologue = [f"cd {shlex.quote(str(Path.cwd()))}", *given.pop("job_script_prologue", [])]
            return getattr(module, self.dialect.job_class)(
                self.site.address,
                name=name,
                cores=profile.cores,
                memory=profile.memory,
                processes=1,
                worker_command=WORKER,
                worker_extra_args=["--keys", shlex.quote(str(self.site.keys))],
                job_script_prologue=prologue,
                **given,
            )
        except (TypeError, ValueError) as error:
            raise InputError(f"dask-jobqueue refuses the cluster file: {error}") from None

    async def start(self, name: str, post: int) -> None:
        job = self.job(name)
        with chdir(self.site.logs):  # so that no path has to stand, unquoted, in a directive
            await job.start()
        self.jobs[name], self.states[job.job_id] = job, "queued"
        self.submitted = time.monotonic()

    async def state(self, name: str) -> State:
        now = time.monotonic()
        if now - self.listed > min(max((now - self.submitted) / 10, 2), 60):
            self.listed = now
            with suppress(OSError, subprocess.SubprocessError):  # a busy queue: ask again later
                command = shlex.split(self.dialect.listing)
                listing = await asyncio.to_thread(subprocess.check_output, command, timeout=20)
                self.states = read_states(listing.decode(errors="replace"), self.dialect)
        return self.states.get(self.jobs[name].job_id, "ended")

    async def stop(self, name: str) -> None:
        await self.jobs.pop(name).close()


def read_states(listing: str, dialect: Dialect) -> dict[str, State]:
    jobs = re.findall(f"^{dialect.line}", listing, re.MULTILINE)
    return {
        job: "queued" if re.fullmatch(dialect.queued, state) else "running" for job, state in jobs
    }
