"""Small array routines for compiled code. numba's own take seconds to compile, in every learner."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fcmlab.kernels.jit.compiling import Integers, Vector, jitable, without_refcounts
from fcmlab.kernels.jit.structs import address_of

CACHE_LINE = 64  # bytes


def aligned_zeros(*shape: int, dtype: Any = np.float32) -> NDArray[Any]:
    """`np.zeros` in memory that starts on a cache line, where vector loads are fastest."""
    memory = np.zeros(np.dtype(dtype).itemsize * math.prod(shape) + CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, memory, offset=-address_of(memory) % CACHE_LINE)


@without_refcounts
def assign(destination: NDArray[Any], source: NDArray[Any]) -> None:
    """`destination[:] = source`, for vectors."""
    for j in range(len(destination)):
        destination[j] = source[j]


@without_refcounts
def argmin(errors: Vector) -> int:
    """`np.argmin`: the index of the first minimum."""
    found = 0
    for i in range(len(errors)):
        if errors[i] < errors[found]:
            found = i
    return found


@without_refcounts
def argmax(errors: NDArray[Any]) -> int:
    """`np.argmax`: the index of the first maximum."""
    found, value = 0, errors[0]
    for i in range(len(errors)):
        if errors[i] > value:
            found, value = i, errors[i]
    return found


@jitable
def argsort(errors: Vector) -> Integers:
    """A stable `np.argsort`, by counting the errors ahead of each, which vectorises."""
    order = np.empty(len(errors), np.int64)
    for i in range(len(errors)):
        error, rank = errors[i], 0
        for k in range(len(errors)):
            rank += (errors[k] < error) | ((errors[k] == error) & (k < i))
        order[rank] = i
    return order
