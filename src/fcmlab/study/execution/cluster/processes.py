"""Jobs that need no queue: child processes, on this machine or on an allocation's nodes."""

import asyncio
import os
import re
import shlex
import signal
from contextlib import suppress
from subprocess import DEVNULL, Popen, TimeoutExpired

from distributed import Status

from fcmlab.errors import InputError
from fcmlab.study.execution.cluster.queues import Job

Node = tuple[tuple[str, ...], int]
"""Room for one worker: the command that starts a program there, such as `srun`, and its cores."""


class ProcessJob(Job):
    """A worker in a child process, which holds one of the `free` nodes until it is closed."""

    config_name, is_waiting = "local", False
    free: list[Node]

    async def start(self) -> None:
        """Take the first of the `free` nodes, and start a worker process on it."""
        self.where, self.cores = self.free.pop(0)
        command = [*self.where, *shlex.split(self._command_template), f"--nthreads={self.cores}"]
        with (self.logs / f"{self.name}.log").open("ab") as log:
            self.process = Popen(command, stdin=DEVNULL, stdout=log, stderr=log, process_group=0)
        self.job_id, self.status = self.name, Status.running

    async def close(self) -> None:
        """Free the node, and end the process and its children. `srun` gets 10 s to end its own."""
        if self.status != Status.closed:
            self.free.append((self.where, self.cores))
        self.status = Status.closed
        with suppress(ProcessLookupError, PermissionError, TimeoutExpired):
            os.killpg(self.process.pid, signal.SIGTERM if self.where else signal.SIGKILL)
            await asyncio.to_thread(self.process.wait, 10)
        self.process.kill()

    async def list_jobs(self) -> dict[str, bool]:
        """This job alone, as not waiting, while its process lives; empty once that has ended."""
        return {self.name: False} if self.process.poll() is None else {}


def allocated_nodes() -> list[Node]:
    """The nodes of the Slurm job that this process runs in. Outside one, it is an InputError."""
    if not (granted := os.environ.get("SLURM_JOB_CPUS_PER_NODE")):
        raise InputError("the cluster `allocation` works only inside sbatch or salloc")
    groups = re.findall(r"(\d+)(?:\(x(\d+)\))?", granted)  # such as 72(x2),36
    cores = [int(cpus) for cpus, nodes in groups for _ in range(int(nodes or 1))]
    srun = ("srun", "-N1", "-n1", "--ntasks-per-node=1", "--overlap", "--export=ALL")
    return [((*srun, f"--relative={node}", f"-c{cpus}"), cpus) for node, cpus in enumerate(cores)]
