"""Workers in batch jobs: dask-jobqueue's classes, with what they lack at real sites."""

import asyncio
import os
import re
import shlex
import shutil
import signal
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, Self

import dask.config
from distributed.core import Status

from fcmlab.errors import InputError
from fcmlab.study.execution.cluster import worker
from fcmlab.study.execution.cluster.profile import Profile

_handler = signal.getsignal(signal.SIGINT)
jobqueue = import_module("dask_jobqueue")
signal.signal(signal.SIGINT, _handler)  # that import sets one which exits with status 0


class Dialect(NamedTuple):
    """How one batch system words its answers. All but the first two are regular expressions."""

    cluster_class: Any
    listing: str  # the command that lists the user's jobs
    submitted: str  # the whole line that confirms a submission
    listed: str  # the start of a listed job's line: its id and its state
    queued: str  # the states of a job that has yet to start


DIALECTS = {
    "slurm": Dialect(
        jobqueue.SLURMCluster,
        "squeue --me --all --noheader --format='%i %t'",
        r"(?:Submitted batch job |\A(?=\S+\Z))(?P<id>\d+)(?:(?: on cluster |;)(?P<cluster>\S+))?",
        r"(\d+) (\S+)",
        "PD|CF|R[DFHQ]|S",
    ),
    "pbs": Dialect(
        jobqueue.PBSCluster,
        "qstat",
        r"(?:\A(?=\d+\Z)|(?=\d+\.[A-Za-z]))(?P<id>\d+)[\w.-]*",
        r"(\d+)\S* .* ([A-BD-EG-Z]) +\S+ *$",
        "[HQSTW]",
    ),
    "sge": Dialect(
        jobqueue.SGECluster,
        "qstat",
        r"(?:Your job |\A(?=\d+\Z))(?P<id>\d+)(?: .* has been submitted)?",
        r" *(\d+) +\S+ +\S+ +\S+ +([^E\s]+) ",
        "h?R?qw|t",
    ),
    "lsf": Dialect(
        jobqueue.LSFCluster,
        "bjobs -noheader -o 'jobid stat'",
        r"Job <(?P<id>\d+)> is submitted.*",
        r"(\d+) (\S+)",
        "PEND|.SUSP",
    ),
    "htcondor": Dialect(
        jobqueue.HTCondorCluster,
        "condor_q -af:j JobStatus",
        r"\d+ job\(s\) submitted to cluster (?P<id>\d+)\.",
        r"(\d+)\.0 ([12])",
        "1",
    ),
}


class QueueJob:
    """Mixed into a job class of dask-jobqueue. It knows its id for certain, and its state."""

    dialect: Dialect
    logs: Path
    cancel_command: str
    job_id: str | None
    state, fault = "queued", ""
    where: tuple[str, ...] = ()  # the options that name the job's cluster, if the site has several

    def __init__(self, *arguments: Any, security: Any = None, **options: Any) -> None:
        super().__init__(*arguments, **options)  # `security` would put unquoted paths in the script

    async def start(self) -> None:
        try:
            await super().start()  # type: ignore[misc]
        except (OSError, RuntimeError, ValueError) as error:
            self.state = "untraceable" if isinstance(error, ValueError) else "refused"
            self.fault = f"submitting a job failed: {_one_line(error)}"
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
                fault = (
                    f"`{command[0]}` fails ({_one_line(error) or 'no answer'}), so waiting jobs "
                )
                fault += "cannot be told from dead ones; mend that, or raise `patience`"
            for job in jobs:
                if job.where == where:
                    job.state, job.fault = states.get(str(job.job_id), absent), fault

    def _job_id_from_submit_output(self, out: str) -> str:
        """dask-jobqueue would take the first number, even one in a banner."""
        found = list(re.finditer(f"^{self.dialect.submitted} *$", out.strip(), re.MULTILINE))
        if len(found) != 1:
            raise ValueError(
                f"the answer {out[-300:]!r} holds no single job id. Nothing was cancelled, so look "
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
        return str(await jobqueue.core.Job._call(command, **options))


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


def check_commands(profile: Profile) -> None:
    """Stop at once on a machine that cannot submit jobs."""
    command = DIALECTS[profile.cluster].cluster_class.job_cls.submit_command
    if not shutil.which(command):
        raise InputError(
            f"the cluster `{profile.cluster}` needs `{command}`, which is not on the PATH; "
            "run this on a login node, load the site's module for it, or use --cluster local"
        )


def queue_cluster(profile: Profile, keys: Path, logs: Path, **cluster_options: Any) -> Any:
    """dask-jobqueue's cluster for the profile, with no job submitted yet."""
    dialect = DIALECTS[profile.cluster]
    options: dict[str, Any] = {"job_name": "fcmlab", "log_directory": "."}
    if profile.cluster == "htcondor":  # which has no queues, and no walltime of its own
        options["disk"] = setting(profile, "disk") or "1GB"
    else:
        options |= {"walltime": profile.walltime, "queue": profile.queue}
    if profile.cluster == "lsf":  # which takes no seconds
        options["walltime"] = ":".join(profile.walltime.split(":")[:2])
    if profile.cluster == "sge":  # whose scripts would ask for one core
        site = setting(profile, "job_extra_directives") or []
        options["job_extra_directives"] = [f"-pe smp {profile.cores}", *site]
    prologue = setting(profile, "job_script_prologue") or []
    arguments = setting(profile, "worker_extra_args") or []
    bases = QueueJob, dialect.cluster_class.job_cls
    options |= profile.options | cluster_options
    options |= {
        "job_cls": type("Job", bases, {"dialect": dialect, "logs": logs}),
        "python": f"{shlex.quote(setting(profile, 'python') or sys.executable)} -P",
        "job_script_prologue": [f"cd {shlex.quote(str(Path.cwd()))}", *prologue],
        "worker_command": worker.__name__,
        "worker_extra_args": [*arguments, "--keys", shlex.quote(str(keys))],
    }
    try:
        return dialect.cluster_class(
            cores=profile.cores, memory=profile.memory, processes=1, **options
        )
    except (TypeError, ValueError) as error:
        raise InputError(f"dask-jobqueue refuses the cluster file: {error}") from None


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())
