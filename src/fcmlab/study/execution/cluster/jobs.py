"""dask-jobqueue's job classes with what they lack at real sites, and one that needs no queue."""

import asyncio
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, Self

import dask.config
from distributed.core import Status

from fcmlab.errors import InputError
from fcmlab.study.execution.cluster import worker
from fcmlab.study.execution.cluster.profile import Profile, local_cores

_handler = signal.getsignal(signal.SIGINT)
jobqueue = import_module("dask_jobqueue")
signal.signal(signal.SIGINT, _handler)  # that import sets one which exits with status 0

Slot = tuple[list[str], int]
"""Room for one worker: the command that places it, such as `srun`, and its cores."""


class Dialect(NamedTuple):
    """How one batch system words its answers. All but the first are regular expressions."""

    listing: str  # the command that lists the user's jobs
    submitted: str  # the whole line that confirms a submission
    listed: str  # the start of a listed job's line: its id and its state
    queued: str  # the states of a job that has yet to start


DIALECTS = {
    "slurm": Dialect(
        "squeue --me --all --noheader --format='%i %t'",
        r"(?:Submitted batch job |\A(?=\S+\Z))(?P<id>\d+)(?:(?: on cluster |;)(?P<cluster>\S+))?",
        r"(\d+) (\S+)",
        "PD|CF|R[DFHQ]|S",
    ),
    "pbs": Dialect(
        "qstat",
        r"(?:\A(?=\d+\Z)|(?=\d+\.[A-Za-z]))(?P<id>\d+)[\w.-]*",
        r"(\d+)\S* .* ([A-BD-EG-Z]) +\S+ *$",
        "[HQSTW]",
    ),
    "sge": Dialect(
        "qstat",
        r"(?:Your job |\A(?=\d+\Z))(?P<id>\d+)(?: .* has been submitted)?",
        r" *(\d+) +\S+ +\S+ +\S+ +([^E\s]+) ",
        "h?R?qw|t",
    ),
    "lsf": Dialect(
        "bjobs -noheader -o 'jobid stat'",
        r"Job <(?P<id>\d+)> is submitted.*",
        r"(\d+) (\S+)",
        "PEND|.SUSP",
    ),
    "htcondor": Dialect(
        "condor_q -af:j JobStatus",
        r"\d+ job\(s\) submitted to cluster (?P<id>\d+)\.",
        r"(\d+)\.0 ([12])",
        "1",
    ),
}
LIBRARY_JOBS = {job.config_name: job for job in jobqueue.core.Job.__subclasses__()}


class Job(jobqueue.core.Job):  # type: ignore[misc, name-defined]
    """What the scaler knows of any job."""

    logs: Path
    state, fault = "running", ""  # or queued, ended, refused or unknown; and what went wrong
    is_untraceable = False  # perhaps submitted, but under an unknown id

    def __init__(self, *arguments: Any, security: Any = None, **options: Any) -> None:
        super().__init__(*arguments, **options)  # `security` would put unquoted paths in the script


class ProcessJob(Job):
    """A worker in a child process, which holds one of the `free` slots until it is closed."""

    config_name = "local"
    free: list[Slot]

    async def start(self) -> None:
        self.slot = launcher, cores = self.free.pop()
        command = [*launcher, *shlex.split(self._command_template), f"--nthreads={cores}"]
        command += [] if launcher else [f"--parent={os.getpid()}"]
        with (self.logs / f"{self.name}.log").open("ab") as log:
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, process_group=0
            )
        self.status = Status.running

    async def close(self) -> None:
        if self.status != Status.closed:
            self.free.append(self.slot)
        self.status = Status.closed
        with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
            os.killpg(self.process.pid, signal.SIGTERM)
            await asyncio.to_thread(self.process.wait, 10)
        self.process.kill()

    async def update_states(self, jobs: list[Self]) -> None:
        for job in jobs:
            job.state = "running" if job.process.poll() is None else "ended"


class QueueJob(Job):
    """A batch job that knows its id for certain, and its state. A mix-in for dask-jobqueue's."""

    dialect: Dialect
    state = "queued"
    where: tuple[str, ...] = ()  # the options that name the job's cluster, if the site has several

    async def start(self) -> None:
        try:
            await super().start()
        except (OSError, RuntimeError, ValueError) as error:
            self.state, self.fault = "refused", f"the queue's answer: {_one_line(error)}"
            self.is_untraceable = isinstance(error, ValueError)
            self.status = Status.running  # or Dask would submit it again at once

    async def close(self) -> None:
        if self.job_id:
            with suppress(OSError, RuntimeError):  # it has ended already
                await self._call([*shlex.split(self.cancel_command), *self.where, self.job_id])
        self.status = Status.closed

    @classmethod
    async def update_states(cls, jobs: list[Self]) -> None:
        """Ask the queue, since only it can tell a job that waits from one that died unconnected."""
        for where in {job.where for job in jobs}:
            command = [*shlex.split(cls.dialect.listing), *where]
            try:
                listing = await asyncio.wait_for(cls._call(command), 20)
                states, absent, fault = read_states(listing, cls.dialect), "ended", ""
            except (OSError, RuntimeError, ValueError) as error:
                states, absent = {}, "unknown"
                fault = f"`{command[0]}` fails ({_one_line(error) or 'no answer'}), so a job that "
                fault += "waits cannot be told from a dead one; mend that, or raise `patience`"
            for job in jobs:
                if job.where == where:
                    job.state, job.fault = states.get(str(job.job_id), absent), fault

    def _job_id_from_submit_output(self, out: str) -> str:
        """Read the job's id. dask-jobqueue would take the first number, even one in a banner."""
        found = list(re.finditer(f"^{self.dialect.submitted} *$", out.strip(), re.MULTILINE))
        if len(found) != 1:
            raise ValueError(
                f"{out[-300:]!r} holds no single job id. Nothing was cancelled, so look "
                "for jobs named fcmlab in the queue, and use `allocation` at this site"
            )
        if cluster := found[0].groupdict().get("cluster"):
            self.where = (f"--clusters={cluster}",)
        return found[0]["id"]

    @classmethod
    async def _call(cls, command: list[str], **options: Any) -> str:
        """Run in the logs' folder, out of reach of Ctrl-C and of the user's filters on jobs."""
        filters = ("SQUEUE_", "SCANCEL_")
        kept = {name: text for name, text in os.environ.items() if not name.startswith(filters)}
        options |= {"cwd": cls.logs, "env": kept, "start_new_session": True}
        return str(await Job._call(command, **options))


def read_states(listing: str, dialect: Dialect) -> dict[str, str]:
    """Whether each listed job is `queued` or `running`, by its id."""
    jobs = re.findall(f"^{dialect.listed}", listing, re.MULTILINE)
    return {
        job: "queued" if re.fullmatch(dialect.queued, state) else "running" for job, state in jobs
    }


def setting(profile: Profile, option: str) -> Any:
    """An option of dask-jobqueue: from the cluster file, or else from the site's jobqueue.yaml."""
    site = dask.config.get(f"jobqueue.{profile.options.get('config_name', profile.cluster)}", {})
    return profile.options.get(option, dask.config.get(option, None, config=site))


def slots_of(profile: Profile, cores: int) -> list[Slot]:
    """A slot for each worker that may run at a time. Refuses a cluster that cannot be used here."""
    if profile.cluster == "allocation":
        if not (granted := os.environ.get("SLURM_JOB_CPUS_PER_NODE")):
            raise InputError("the cluster `allocation` works only inside sbatch or salloc")
        groups = re.findall(r"(\d+)(?:\(x(\d+)\))?", granted)  # such as 72(x2),36
        nodes = enumerate(int(cpus) for cpus, count in groups for _ in range(int(count or 1)))
        srun = ["srun", "-N1", "-n1", "--ntasks-per-node=1", "--overlap", "--export=ALL"]
        return [([*srun, f"--relative={node}", f"-c{cpus}"], cpus) for node, cpus in nodes]
    if not profile.has_queue:
        return [([], local_cores(cores))]
    if not shutil.which(command := LIBRARY_JOBS[profile.cluster].submit_command):
        raise InputError(
            f"the cluster `{profile.cluster}` needs `{command}`, which is not on the PATH; "
            "run this on a login node, load the site's module for it, or use --cluster local"
        )
    return [([], profile.cores)] * profile.jobs


def cluster_options(profile: Profile, slots: list[Slot], keys: Path, logs: Path) -> dict[str, Any]:
    """The arguments of dask-jobqueue's cluster that describe its jobs."""
    options: dict[str, Any] = {"name": "fcmlab", "job_name": "fcmlab", "log_directory": "."}
    if profile.has_queue:
        bases = QueueJob, LIBRARY_JOBS[profile.cluster]
        job = type("Job", bases, {"dialect": DIALECTS[profile.cluster], "logs": logs})
    else:
        job = type("Job", (ProcessJob,), {"free": slots[::-1], "logs": logs})
        options["shebang"] = ""  # which dask-jobqueue wants even without a script
    if profile.cluster == "htcondor":  # which has no queues, and no walltime of its own
        options["disk"] = setting(profile, "disk") or "1GB"
    elif profile.has_queue:
        options |= {"walltime": profile.walltime, "queue": profile.queue}
    if profile.cluster == "lsf":  # which takes no seconds
        options["walltime"] = ":".join(profile.walltime.split(":")[:2])
    if profile.cluster == "sge":  # whose scripts would ask for one core
        site = setting(profile, "job_extra_directives") or []
        options["job_extra_directives"] = [f"-pe smp {profile.cores}", *site]
    prologue = setting(profile, "job_script_prologue") or []
    arguments = setting(profile, "worker_extra_args") or []
    return {
        **options,
        **(profile.options if profile.has_queue else {}),
        **{"job_cls": job, "cores": profile.cores, "memory": profile.memory, "processes": 1},
        "python": f"{shlex.quote(setting(profile, 'python') or sys.executable)} -P",
        "job_script_prologue": [f"cd {shlex.quote(str(Path.cwd()))}", *prologue],
        "worker_command": worker.__name__,
        "worker_extra_args": [*arguments, "--keys", shlex.quote(str(keys))],
    }


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())
