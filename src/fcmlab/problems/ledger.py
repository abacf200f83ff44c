"""A run's account: the evaluations used, the best candidate so far, and the trace."""

import time
from typing import Self

import numpy as np
from numba import types

from fcmlab.kernels.arithmetic.arrays import assign
from fcmlab.kernels.jit.compiling import Integers, Vector, Vector32, compiled, uncounted_seconds
from fcmlab.kernels.jit.structs import Struct
from fcmlab.problems.checkpoints import checkpoints

clock = types.ExternalFunction("clock", types.int64())  # the process's CPU time, in microseconds


class Ledger(Struct):
    """A run's evaluations, best candidate and trace.

    Numbers that change are arrays of one element, which Python and compiled code share.
    """

    used: Integers  # evaluations
    best: Vector32
    best_error: Vector  # NaN until a candidate is scored
    checkpoints: Integers
    passed: Integers  # how many of the checkpoints lie behind
    trace: Vector  # the best error at each checkpoint
    trace_seconds: Vector
    uncounted: Vector  # the process's seconds of compiling
    opened: float  # its other CPU seconds when the run began

    @classmethod
    def open(cls, size: int, evaluations: int) -> Self:
        """Start the clock, for candidates of `size` weights and a budget of `evaluations`."""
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
            opened=_cpu_seconds(),
        )

    def close(self) -> float:
        """Fill the rest of the trace with the final error, and return the run's CPU time."""
        seconds = _cpu_seconds() - self.opened
        rest = min(self.passed[0], len(self.trace) - 1)
        self.trace[rest:], self.trace_seconds[rest:] = self.best_error[0], seconds
        return seconds

    def keep(self, candidate: Vector32, error: float) -> None:
        """Remember `candidate` if its error is finite and the lowest so far."""
        if not error >= self.best_error[0] and error < np.inf:
            assign(self.best, candidate)
            self.best_error[0] = error

    @compiled
    def charge(self, evaluations: int) -> None:
        """Count evaluations, and fill in the trace at the checkpoints that they pass."""
        self.used[0] += evaluations
        k = self.passed[0]
        while k < len(self.checkpoints) and self.checkpoints[k] <= self.used[0]:
            self.trace[k] = self.best_error[0]
            self.trace_seconds[k] = max(clock() / 1e6 - self.uncounted[0] - self.opened, 0.0)
            k += 1
        self.passed[0] = k


def _cpu_seconds() -> float:
    """The CPU time of the process, without compiling."""
    return time.process_time() - float(uncounted_seconds[0])
