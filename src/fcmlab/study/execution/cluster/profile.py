"""The cluster file: where a study runs, which changes none of its results."""

import os
import re
from pathlib import Path
from typing import Any, Literal, Self, get_args

from pydantic import Field, model_validator

from fcmlab.errors import InputError, unknown_word_error
from fcmlab.kernels.jit.threads import granted_cores
from fcmlab.study.config.document import Document
from fcmlab.validation import Count, Positive, Settings, validated

SANDBOX_BYTES = 300_000_000
Queue = Literal["slurm", "pbs", "sge", "lsf", "htcondor"]
Cluster = Literal["local", "allocation", "scheduler", Queue]


class Profile(Settings):
    """The keys of a cluster file."""

    cluster: Cluster = "local"
    jobs: Count = 4
    """How many jobs to keep in the queue."""
    cores: Count = 4
    """The cores of each job, or of a local cluster."""
    memory: str = "4GB"
    """The memory of each job."""
    walltime: str = "01:00:00"
    """The time limit of each job."""
    queue: str | None = None
    options: dict[str, Any] = Field({})
    """Passed to dask-jobqueue's cluster class: `account`, `job_script_prologue` and so on."""
    host: str | None = None
    """The name or address at which workers reach the driver. By default, its host name."""
    interface: str | None = None
    """The driver's network interface, instead of `host`."""
    address: str | None = None
    """The address of an existing scheduler. Its TLS files are those in Dask's own configuration."""
    patience: Positive = 300
    """Seconds to go on with no worker connected and no job waiting in the queue."""
    dashboard: bool = False
    """Whether to serve Dask's dashboard, on loopback."""

    @property
    def has_queue(self) -> bool:
        """Whether the workers are batch jobs that fcmlab submits."""
        return self.cluster in get_args(Queue)

    @model_validator(mode="after")
    def _refuse_conflicting_keys(self) -> Self:
        """Require `address` with `cluster: scheduler` alone, and refuse `host` with `interface`."""
        if (self.cluster == "scheduler") != (self.address is not None):
            raise InputError("`cluster: scheduler` and `address` go together", ("address",))
        if self.host and self.interface:
            raise InputError("give `host` or `interface`, not both", ("interface",))
        return self


def load_profile(choice: str) -> Profile:
    """The settings for `choice`: a name like "slurm", a scheduler's address, or a cluster file."""
    if re.match(r"\w+://", choice):
        return Profile(cluster="scheduler", address=choice)
    if choice in get_args(Cluster):
        return validated(Profile, {"cluster": choice})
    if not Path(choice).suffix and not Path(choice).is_file():
        raise unknown_word_error("cluster", choice, get_args(Cluster))
    document = Document(Path(choice))
    with document.locating_errors():
        return validated(Profile, document.values)


def local_cores(wanted: int, problem_bytes: int = 0) -> int:
    """How many runs this machine can do at once: `wanted`, or fewer if cores or memory are short.

    It is at least 1. Each run is taken to need a process, and four copies of a problem of
    `problem_bytes`.
    """
    from distributed.system import MEMORY_LIMIT

    cores = min(granted_cores(), int(os.environ.get("SLURM_CPUS_ON_NODE", wanted)))
    per_node = int(os.environ.get("SLURM_MEM_PER_NODE", 0))
    megabytes = per_node or cores * int(os.environ.get("SLURM_MEM_PER_CPU", 0))
    memory = min(MEMORY_LIMIT, megabytes * 2**20 or MEMORY_LIMIT)
    return max(1, min(wanted, cores, int(memory // (SANDBOX_BYTES + 4 * problem_bytes)) - 1))
