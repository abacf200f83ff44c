"""Workers on the nodes of the Slurm job that the driver itself runs in."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from subprocess import DEVNULL, Popen

from fcmlab.errors import InputError

SRUN = ["srun", "-N1", "-n1", "--ntasks-per-node=1", "--overlap", "--export=ALL"]
DASK_WORKER = [sys.executable, "-Pm", "distributed.cli.dask_worker", "--death-timeout=60"]


def cores_by_node() -> list[int]:
    """The cores that the job has on each of its nodes."""
    if not (granted := os.environ.get("SLURM_JOB_CPUS_PER_NODE")):
        raise InputError("the cluster `allocation` works only inside sbatch or salloc")
    groups = re.findall(r"(\d+)(?:\(x(\d+)\))?", granted)  # such as 72(x2),36
    return [int(cores) for cores, nodes in groups for _ in range(int(nodes or 1))]


@contextmanager
def workers(nodes: list[int], arguments: list[str], logs: Path) -> Iterator[list[Popen[bytes]]]:
    """Run `dask worker` on each node, given the nodes' cores. Yields the `srun` of each."""
    with ExitStack() as stack:
        steps = []
        for node, cores in enumerate(nodes):
            command = [*SRUN, f"--relative={node}", f"-c{cores}", *DASK_WORKER, *arguments]
            command += [f"--name=fcmlab-{node}", f"--nthreads={cores}"]
            with (logs / f"fcmlab-{node}.log").open("ab") as log:
                step = Popen(command, stdin=DEVNULL, stdout=log, stderr=log, process_group=0)
            steps.append(stack.enter_context(step))
            stack.callback(step.terminate)
        yield steps
