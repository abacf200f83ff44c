"""The counts of evaluations at which a run records its best error so far, as its trace."""

from bisect import bisect_left
from functools import cache

import numpy as np
from numpy.typing import NDArray

POINTS = 50


def checkpoints(evaluations: int) -> NDArray[np.int64]:
    """At most 50 distinct evaluation counts, rising on a log scale from 1 to `evaluations`."""
    return np.array(_log_spaced_counts(int(evaluations)), np.int64)


@cache
def _log_spaced_counts(evaluations: int) -> list[int]:
    """The distinct values of `evaluations` ** (k / 49) for k from 0 to 49, rounded up.

    They are found by bisection on integers, and so are the same on every CPU.
    """
    counts = range(evaluations + 1)
    powers = (evaluations**k for k in range(POINTS))
    return sorted({bisect_left(counts, p, key=lambda n: n ** (POINTS - 1)) for p in powers})
