"""The Dask task: a batch of runs, which a worker hands to a sandbox process and watches.

A *sandbox* is a child process of a worker, which does the runs so that a crash or a hang spares the
worker. The *driver* is the process that hands out the runs.
"""

import os
import signal
import subprocess
import sys
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import Pipe
from typing import NamedTuple

from fcmlab.errors import InputError

THREAD_POOLS = ("OMP", "OPENBLAS", "MKL", "NUMBA", "NUMEXPR")
MAX_LOSSES = 5  # workers that may die holding a batch before its first run counts as failed


class RunRequest(NamedTuple):
    """What a sandbox needs to know of one run."""

    problem: int
    algorithm: bytes | None  # pickled
    seed: int
    limit: float  # seconds


@dataclass(frozen=True)
class Batch:
    """Runs that travel together, so that short ones do not each pay for a Dask task."""

    runs: list[RunRequest]
    evaluations: int
    seconds: float  # after which no further run starts
    versions: dict[str, str]  # what the worker must match


class Outcome(NamedTuple):
    """How a run ended: its packed `Record`, or else a line on its failure and the traceback."""

    record: bytes = b""
    failure: str = ""
    details: str = ""
    seconds: float = 0.0
    compiling: float = 0.0  # a part of `seconds`


def _refusal(reason: str) -> InputError:
    """The error that stops a study because this worker's installation differs from the driver's."""
    from distributed import get_worker

    remedy = "give it the driver's installation"
    return InputError(f"worker {get_worker().name} was refused: {reason}; {remedy}")


class Sandbox:
    """Starts a process that runs `sandbox.py`, and talks to it over a socket."""

    def __init__(self) -> None:
        self.connection, far = Pipe()
        module = "fcmlab.study.execution.cluster.sandbox"
        with far:
            self.process = subprocess.Popen(
                [sys.executable, "-Pu", "-m", module, str(far.fileno()), str(os.getpid())],
                stdin=subprocess.DEVNULL,
                pass_fds=[far.fileno()],
                env=os.environ | {f"{pool}_NUM_THREADS": "1" for pool in THREAD_POOLS},
            )
        self.versions: dict[str, str] = {}

    def perform(self, batch: Batch, problems: dict[int, bytes]) -> Iterator[Outcome]:
        """Send a batch and its pickled problems, and return an iterator over the runs' outcomes.

        Raises an InputError if the process's versions differ from the batch's. If the process dies,
        this or the iterator raises EOFError or ConnectionError.
        """
        self.versions = self.versions or self.connection.recv()
        if self.versions != batch.versions:
            self.close()
            raise _refusal(
                "; ".join(
                    f"its {name} is {self.versions.get(name)}, but the driver's is {version}"
                    for name, version in batch.versions.items()
                    if self.versions.get(name) != version
                )
            )
        self.connection.send((batch, problems))
        return iter(self.connection.recv, None)

    def close(self) -> int:
        """End the process, and return its exit status, or minus the signal that killed it."""
        self.connection.close()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(2)
        self.process.kill()
        return self.process.wait()


idle: deque[Sandbox] = deque()  # this worker's sandboxes that no thread is using


def perform_batch(batch: Batch, problems: dict[int, bytes]) -> list[Outcome]:
    """Do the batch's runs in a sandbox, and return the outcomes of the first one or more, in order.

    The caller must resubmit the rest, which are left when the batch's time is up or the sandbox
    dies. A run that crashes is tried again, since something else may have killed its process; one
    that passes its time limit is not. `problems` holds each problem's pickled task, by its number.
    """
    outcomes: list[Outcome] = []
    for retry in (False, True):
        sandbox = Sandbox() if retry else _idle_sandbox()
        start = time.perf_counter()
        try:
            for outcome in sandbox.perform(batch, problems):
                outcomes.append(outcome)
            idle.append(sandbox)
            return outcomes
        except (EOFError, ConnectionError):
            status = sandbox.close()
        if len(outcomes) == len(batch.runs):
            return outcomes
        if status == -signal.SIGALRM:
            limit = batch.runs[len(outcomes)].limit
            return [
                *outcomes,
                Outcome(failure=f"ran past the time_limit of {limit:g} s", seconds=limit),
            ]
        if outcomes:  # the run comes back at the head of a batch
            return outcomes
    cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    if not sandbox.versions:
        raise _refusal(f"it cannot start a process that imports fcmlab ({cause})")
    return [Outcome(failure=f"crashed its process ({cause})", seconds=time.perf_counter() - start)]


def _idle_sandbox() -> Sandbox:
    """Take a sandbox from `idle`, or start one if there is none."""
    try:
        return idle.pop()
    except IndexError:
        return Sandbox()


def close_idle_sandboxes() -> None:
    """End this worker's idle sandboxes, for a worker that outlives the study."""
    with suppress(IndexError):
        while True:
            idle.pop().close()
