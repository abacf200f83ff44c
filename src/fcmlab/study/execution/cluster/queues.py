"""dask-jobqueue's batch jobs, set up from a cluster file and mended for real sites."""

import asyncio
import os
import re
import shlex
import shutil
import signal
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import dask.config
from distributed.core import Status

from fcmlab.errors import InputError
from fcmlab.study.execution.cluster.profile import Profile

_handler = signal.getsignal(signal.SIGINT)
jobqueue = import_module("dask_jobqueue")
signal.signal(signal.SIGINT, _handler)  # that import sets one which exits with status 0

SUBMITTED = {  # the whole line with which each batch system confirms a submission
    "slurm": r"(Submitted batch job |\A(?=\S+\Z))(?P<id>\d+)(( on cluster |;)(?P<cluster>\S+))?",
    "pbs": r"(\A(?=\d+\Z)|(?=\d+\.[A-Za-z]))(?P<id>\d+)[\w.-]*",
    "sge": r"(Your job |\A(?=\d+\Z))(?P<id>\d+)( .* has been submitted)?",
    "lsf": r"Job <(?P<id>\d+)> is submitted.*",
    "htcondor": r"\d+ job\(s\) submitted to cluster (?P<id>\d+)\.",
}
LISTINGS = {  # the command, and a live job's line: its id, and its state if that means waiting
    "slurm": (
        "squeue --me --all --noheader --format='%i %t'",
        r"(\d+) (?:(PD|CF|R[DFHQ]|S)\b|\S+)",
    ),
    "pbs": ("qstat", r"(\d+)\S* .* (?:([HQSTW])|[A-BD-EG-Z]) +\S+ *$"),
    "sge": ("qstat", r" *(\d+) +\S+ +\S+ +\S+ +(?:(h?R?qw|t)|[^E\s]+) "),
    "lsf": ("bjobs -noheader -o 'jobid stat'", r"(\d+) (?:(PEND|.SUSP)|\S+)"),
    "htcondor": ("condor_q -af:j JobStatus", r"(\d+)\.0 (?:(1)|2)"),
}


class Job(jobqueue.core.Job):  # type: ignore[misc, name-defined]
    """A mix-in for dask-jobqueue's job classes, which cancels only an id that it is certain of."""

    logs: Path
    is_waiting = True  # in the queue, as far as is known
    error: Exception | None = None  # why submitting failed; a ValueError if the id is uncertain
    where: tuple[str, ...] = ()  # the options that place the job, as on one of several clusters

    def __init__(self, *arguments: Any, security: Any, **options: Any) -> None:
        """Drop `security`, whose paths would stand unquoted. `worker.arguments` names the keys."""
        super().__init__(*arguments, **options)

    async def start(self) -> None:
        """Submit the job. A failure is kept in `error`: if raised, Dask would resubmit at once."""
        try:
            await super().start()
        except (OSError, RuntimeError, ValueError) as error:
            self.error, self.is_waiting, self.status = error, False, Status.running

    async def close(self) -> None:
        """Cancel the job."""
        if self.job_id:
            with suppress(OSError, RuntimeError):  # it has ended already
                await self._call([*shlex.split(self.cancel_command), *self.where, self.job_id])
        self.status = Status.closed

    async def list_jobs(self) -> dict[str, bool]:
        """The live jobs that this job's cluster lists, by id: True if waiting, False if running."""
        command, line = LISTINGS[self.default_config_name()]
        listing = await asyncio.wait_for(self._call([*shlex.split(command), *self.where]), 20)
        found = re.findall(f"^{line}", listing, re.MULTILINE)
        return {job_id: bool(waiting_state) for job_id, waiting_state in found}

    def _job_id_from_submit_output(self, out: str) -> str:
        """The id in the one line of `out` that confirms a submission; else raises ValueError.

        dask-jobqueue would take the first number, even one in a banner. If the line names a Slurm
        cluster, that is kept in `where`.
        """
        pattern = f"^{SUBMITTED[self.default_config_name()]} *$"
        found = list(re.finditer(pattern, out.strip(), re.MULTILINE))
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
        """Run a command in the logs' folder, and return its output.

        Ctrl-C does not reach it, nor do the user's `SQUEUE_*` and `SCANCEL_*` variables.
        """
        filters = ("SQUEUE_", "SCANCEL_")
        kept = {name: text for name, text in os.environ.items() if not name.startswith(filters)}
        options |= {"cwd": cls.logs, "env": kept, "start_new_session": True}
        return str(await super()._call(command, **options))


def setting(profile: Profile, option: str, default: Any = ()) -> Any:
    """An option of dask-jobqueue: from the cluster file, or else from the site's jobqueue.yaml.

    If it is absent or empty, the result is `default`.
    """
    site = f"jobqueue.{profile.options.get('config_name', profile.cluster)}.{option}"
    return profile.options.get(option, dask.config.get(site, None)) or default


def queue_options(profile: Profile, logs: Path) -> dict[str, Any]:
    """The arguments of dask-jobqueue's cluster for the profile's batch system.

    Jobs write their logs in the folder `logs`. Refuses a system whose submit command is not found.
    """
    library = {job.config_name: job for job in jobqueue.core.Job.__subclasses__()}[profile.cluster]
    if not shutil.which(command := library.submit_command):
        raise InputError(
            f"the cluster `{profile.cluster}` needs `{command}`, which is not on the PATH; "
            "run this on a login node, load the site's module for it, or use --cluster local"
        )
    options: dict[str, Any] = {"walltime": profile.walltime, "queue": profile.queue}
    if profile.cluster == "htcondor":  # which has no queues, and no walltime of its own
        options = {"disk": setting(profile, "disk", "1GB")}
    if profile.cluster == "lsf":  # which takes no seconds
        options["walltime"] = ":".join(profile.walltime.split(":")[:2])
    if profile.cluster == "sge":  # whose scripts would ask for one core
        directives = setting(profile, "job_extra_directives")
        options["job_extra_directives"] = [f"-pe smp {profile.cores}", *directives]
    options |= {"job_name": "fcmlab", "log_directory": ".", **profile.options}
    change_folder = shlex.join(["cd", str(Path.cwd())])
    options["job_script_prologue"] = [change_folder, *setting(profile, "job_script_prologue")]
    return options | {"job_cls": type("Job", (Job, library), {"logs": logs})}
