"""dask-jobqueue's batch jobs, set up from a cluster file and mended for real sites."""

import os
import re
import shlex
import shutil
import signal
import sys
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


class Job(jobqueue.core.Job):  # type: ignore[misc, name-defined]
    """A mix-in for dask-jobqueue's job classes, which cancels only an id that it is certain of."""

    logs: Path
    is_waiting = True  # in the queue, as far as is known
    error: Exception | None = None  # why submitting failed; a ValueError if the id is uncertain
    where: tuple[str, ...] = ()  # the option that names the job's cluster, if the site has several

    def __init__(self, *arguments: Any, security: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)  # `security` would put unquoted paths in the script

    async def start(self) -> None:
        """Submit the job. A failure is kept in `error`, or Dask would submit it again at once."""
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

    def _job_id_from_submit_output(self, out: str) -> str:
        """Read the job's id. dask-jobqueue would take the first number, even one in a banner."""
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
        """Run a command in the logs' folder, out of reach of Ctrl-C and the user's job filters."""
        filters = ("SQUEUE_", "SCANCEL_")
        kept = {name: text for name, text in os.environ.items() if not name.startswith(filters)}
        options |= {"cwd": cls.logs, "env": kept, "start_new_session": True}
        return str(await super()._call(command, **options))


def cluster_options(profile: Profile, worker_arguments: list[str], logs: Path) -> dict[str, Any]:
    """The arguments of dask-jobqueue's cluster class. Refuses a batch system that is not here."""
    library = {job.config_name: job for job in jobqueue.core.Job.__subclasses__()}[profile.cluster]
    if not shutil.which(command := library.submit_command):
        raise InputError(
            f"the cluster `{profile.cluster}` needs `{command}`, which is not on the PATH; "
            "run this on a login node, load the site's module for it, or use --cluster local"
        )

    def setting(option: str, default: Any = ()) -> Any:
        """An option from the cluster file, or else from the site's jobqueue.yaml."""
        site = f"jobqueue.{profile.options.get('config_name', profile.cluster)}.{option}"
        return profile.options.get(option, dask.config.get(site, None)) or default

    options: dict[str, Any] = {"walltime": profile.walltime, "queue": profile.queue}
    if profile.cluster == "htcondor":  # which has no queues, and no walltime of its own
        options = {"disk": setting("disk", "1GB")}
    if profile.cluster == "lsf":  # which takes no seconds
        options["walltime"] = ":".join(profile.walltime.split(":")[:2])
    if profile.cluster == "sge":  # whose scripts would ask for one core
        cores = f"-pe smp {profile.cores}"
        options["job_extra_directives"] = [cores, *setting("job_extra_directives")]
    options |= {"name": "fcmlab", "job_name": "fcmlab", "log_directory": ".", **profile.options}
    change_folder = shlex.join(["cd", str(Path.cwd())])
    return options | {
        "job_cls": type("Job", (Job, library), {"logs": logs}),
        "cores": profile.cores,
        "memory": profile.memory,
        "processes": 1,
        "python": shlex.join([setting("python", sys.executable), "-P"]),
        "job_script_prologue": [change_folder, *setting("job_script_prologue")],
        "worker_extra_args": [*setting("worker_extra_args"), shlex.join(worker_arguments)],
    }
