"""A process that does a worker's learning, so that a crash or a hang costs just one run.

It speaks over a socket: its versions first, then one `Outcome` for each run of each `Batch`.
"""

import os
import pickle
import re
import signal
import sys
import time
import traceback
from functools import cache
from multiprocessing.connection import Connection
from typing import Any

from numba.core import event

from fcmlab.kernels.jit import threads
from fcmlab.study.execution.cluster.batches import Outcome
from fcmlab.study.execution.performing import perform
from fcmlab.study.execution.signals import stop_with_parent
from fcmlab.study.provenance.environment import computing_versions, this_platform


class Timer(event.Listener):  # type: ignore[misc]
    """The time limit of a run.

    It ends the process by SIGALRM, which no loop can ignore, and pauses while numba compiles.
    """

    def __init__(self) -> None:
        self.paused: list[float] = []
        self.compiling = 0.0

    def set(self, seconds: float) -> float:
        """Start the countdown, or stop it with 0. Returns the seconds that were left."""
        return signal.setitimer(signal.ITIMER_REAL, seconds)[0]

    def on_start(self, _: Any) -> None:
        """Pause the countdown. numba calls this as it starts to compile."""
        if not self.paused:  # compiling nests, and only the outermost call is timed
            self.compiling -= time.perf_counter()
        self.paused.append(self.set(0))

    def on_end(self, _: Any) -> None:
        """Resume the countdown. numba calls this when it has compiled."""
        self.set(self.paused.pop())
        if not self.paused:
            self.compiling += time.perf_counter()


def serve(connection: Connection) -> None:
    """Send this installation's versions, and then perform each batch that arrives.

    The reply to a batch is an `Outcome` for each run that starts within its time, and then None.
    This never returns: it raises EOFError or ConnectionError when the worker closes the connection.
    """
    threads.set_thread_limit(1)
    timer, platform = Timer(), this_platform()
    event.register("numba:compiler_lock", timer)
    connection.send(computing_versions())
    while True:
        batch, problems = connection.recv()
        unpickled = cache(pickle.loads)
        deadline = time.perf_counter() + batch.seconds
        for run in batch.runs:
            start, timer.compiling = time.perf_counter(), 0.0
            record, failure, details = b"", "", ""
            timer.set(run.limit)
            try:
                problem = unpickled(problems[run.problem])
                algorithm = run.algorithm and unpickled(run.algorithm)
                record = perform(problem, algorithm, run.seed, batch.evaluations, platform).pack()
            except BaseException as error:  # a learner may even call sys.exit
                failure, details = _public_message(error), traceback.format_exc()
            timer.set(0)
            end = time.perf_counter()
            connection.send(Outcome(record, failure, details, end - start, timer.compiling))
            if end > deadline:
                break
        connection.send(None)


def _public_message(error: BaseException) -> str:
    """An error's type and message as one short line, with absolute paths cut to their last part."""
    text = " ".join(f"{type(error).__name__}: {error}".split())[:200]
    return re.sub(r"(?<![\w.])/([^\s/'\"]+/)+", "", "".join(filter(str.isprintable, text)))


if __name__ == "__main__":
    descriptor, worker = map(int, sys.argv[1:])
    os.set_inheritable(descriptor, False)
    stop_with_parent(worker)
    try:
        serve(Connection(descriptor))
    except (EOFError, ConnectionError):
        os._exit(0)
