"""Where a run's trace is sampled."""

from bisect import bisect_left
from functools import cache

import numpy as np
from numpy.typing import NDArray

POINTS = 50


def checkpoints(evaluations: int) -> NDArray[np.int64]:
    """At most 50 evaluation counts, log-spaced from 1 to `evaluations`."""
    return np.array(_roots(int(evaluations)), np.int64)


@cache
def _roots(evaluations: int) -> list[int]:
    """The powers k/49 of `evaluations`, rounded up. Integers keep them equal on every CPU."""
    counts = range(evaluations + 1)
    powers = (evaluations**k for k in range(POINTS))
    return sorted({bisect_left(counts, p, key=lambda n: n ** (POINTS - 1)) for p in powers})
