"""Small array routines for compiled code, in place of numba's own, which compile slowly."""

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
def argmin(values: Vector) -> int:
    """The index of the first minimum. Unlike `np.argmin`, it does not look out for NaNs."""
    found = 0
    for i in range(len(values)):
        if values[i] < values[found]:
            found = i
    return found


@without_refcounts
def argmax(values: NDArray[Any]) -> int:
    """The index of the first maximum. Unlike `np.argmax`, it does not look out for NaNs."""
    found = 0
    value = values[0]
    for i in range(len(values)):
        if values[i] > value:
            found = i
            value = values[i]
    return found


@jitable
def argsort(values: Vector) -> Integers:
    """A stable `np.argsort`, for `values` without NaNs, which would leave entries undefined.

    It takes quadratic time but vectorises, which suits short arrays.
    """
    order = np.empty(len(values), np.int64)
    for i in range(len(values)):
        error = values[i]
        rank = 0
        for k in range(len(values)):
            rank += (values[k] < error) | ((values[k] == error) & (k < i))
        order[rank] = i
    return order
