"""Workers that need no queue: a process on this machine, or one on each node of an allocation."""

import asyncio
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Self

from distributed.deploy.spec import ProcessInterface

from fcmlab.errors import InputError
from fcmlab.study.execution.cluster import worker

Slot = tuple[list[str], int]
"""The command that places a worker, such as `srun` with its options, and the worker's cores."""


def allocation_slots() -> list[Slot]:
    """One slot for each node of the Slurm job that this process runs in."""
    if not (granted := os.environ.get("SLURM_JOB_CPUS_PER_NODE")):
        raise InputError("the cluster `allocation` works only inside sbatch or salloc")
    groups = re.findall(r"(\d+)(?:\(x(\d+)\))?", granted)  # such as 72(x2),36
    cores = [int(cpus) for cpus, nodes in groups for _ in range(int(nodes or 1))]
    srun = ["srun", "--nodes=1", "--ntasks=1", "--ntasks-per-node=1", "--overlap", "--export=ALL"]
    return [
        ([*srun, f"--relative={node}", f"--cpus-per-task={cpus}"], cpus)
        for node, cpus in enumerate(cores)
    ]


class ProcessJob(ProcessInterface):  # type: ignore[misc]
    """A worker in a child process, which holds one of the `free` slots until it is closed."""

    def __init__(self, scheduler: str, name: str, free: list[Slot], keys: Path, logs: Path) -> None:
        super().__init__()
        self.free, self.slot, self.log = free, free.pop(), logs / f"{name}.log"
        self.state, self.fault = "running", ""
        launcher, cores = self.slot
        self.command = [*launcher, sys.executable, "-P", "-m", worker.__name__, scheduler]
        self.command += [f"--name={name}", f"--nthreads={cores}", f"--keys={keys}"]
        self.command += ["--death-timeout=60" if launcher else f"--parent={os.getpid()}"]

    async def start(self) -> None:
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, process_group=0
            )
        await super().start()

    async def close(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGTERM if self.slot[0] else signal.SIGKILL)
        with suppress(subprocess.TimeoutExpired):
            await asyncio.to_thread(self.process.wait, 10)
        self.process.kill()
        self.free.append(self.slot)
        await super().close()

    @classmethod
    async def update_states(cls, jobs: list[Self]) -> None:
        for job in jobs:
            job.state = "running" if job.process.poll() is None else "ended"
