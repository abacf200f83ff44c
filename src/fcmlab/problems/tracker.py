"""Track a run's progress: the evaluations used, the best candidate so far, and the trace."""

import time
from typing import Self

import numpy as np
from numba import types

from fcmlab.kernels.arithmetic.arrays import assign
from fcmlab.kernels.jit.compiling import Integers, Vector, Vector32, compiled, uncounted_seconds
from fcmlab.kernels.jit.structs import Struct
from fcmlab.problems.checkpoints import checkpoints

clock = types.ExternalFunction("clock", types.int64())  # the process's CPU time, in microseconds


class Tracker(Struct):
    """Counts a run's evaluations, keeps its best candidate, and records its trace.

    The trace is the best error so far at each checkpoint. The learners of a chain share one
    tracker. Numbers that change are arrays of one element, so that Python and compiled code both
    see them.
    """

    used: Integers  # evaluations
    best: Vector32
    best_error: Vector  # NaN until a candidate is scored
    checkpoints: Integers
    passed: Integers  # how many of the checkpoints have been reached
    trace: Vector  # the best error at each checkpoint
    trace_seconds: Vector  # the run's CPU time at each checkpoint
    uncounted: Vector  # `uncounted_seconds`: the process's CPU time spent on compiling and the like
    start_seconds: float  # `_cpu_seconds()` when the run began

    @classmethod
    def start(cls, size: int, evaluations: int) -> Self:
        """A new tracker, with its clock started, for `size` free weights and the given budget."""
        marks = checkpoints(evaluations)
        return cls.of(
            used=np.zeros(1, np.int64),
            best=np.zeros(size, np.float32),
            best_error=np.full(1, np.nan),
            checkpoints=marks,
            passed=np.zeros(1, np.int64),
            trace=np.empty(len(marks)),
            trace_seconds=np.empty(len(marks)),
            uncounted=uncounted_seconds,
            start_seconds=_cpu_seconds(),
        )

    def finish(self) -> float:
        """Fill the rest of the trace with the final error, and return the run's CPU seconds."""
        seconds = _cpu_seconds() - self.start_seconds
        rest = min(self.passed[0], len(self.trace) - 1)
        self.trace[rest:] = self.best_error[0]
        self.trace_seconds[rest:] = seconds
        return seconds

    def keep_if_best(self, candidate: Vector32, error: float) -> None:
        """Remember `candidate` if its error is finite and the lowest so far."""
        if not error >= self.best_error[0] and error < np.inf:
            assign(self.best, candidate)
            self.best_error[0] = error

    @compiled
    def add_evaluations(self, evaluations: int) -> None:
        """Add to the evaluations used, and fill in the trace at the checkpoints that they pass."""
        self.used[0] += evaluations
        k = self.passed[0]
        while k < len(self.checkpoints) and self.checkpoints[k] <= self.used[0]:
            self.trace[k] = self.best_error[0]
            self.trace_seconds[k] = max(clock() / 1e6 - self.uncounted[0] - self.start_seconds, 0.0)
            k += 1
        self.passed[0] = k


def _cpu_seconds() -> float:
    """The CPU seconds of the process, minus those spent in `untimed` blocks."""
    return time.process_time() - float(uncounted_seconds[0])
