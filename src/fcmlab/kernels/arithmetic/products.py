"""Matrix products with the same bits on every CPU, where BLAS would choose its own order.

Each entry is one sum, taken in the order of the inner index. So the size of a tile, which suits the
CPU's registers, and the number of threads change no bit.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any

import numpy as np
from numba import types
from numpy.typing import ArrayLike, NDArray

from fcmlab.kernels.arithmetic.arrays import aligned_zeros
from fcmlab.kernels.jit.compiling import CPU_FEATURES, ConstMatrix, Matrix, Matrix32, compiled
from fcmlab.kernels.jit.lanes import fma, load, store
from fcmlab.kernels.jit.threads import parallel_map, split_evenly, threads_for

PANEL_BYTES = 256 if "+avx512f" in CPU_FEATURES else 64  # four such rows stay in registers
ROWS, DEPTH = 64, 128  # the shape of the block of the left factor that stays in the cache
SMALL_PRODUCT = 40_000  # multiply-adds; for fewer, laying out panels takes longer than it saves

Panels32 = Annotated[NDArray[np.float32], types.float32[:, :, ::1]]
Panels64 = Annotated[NDArray[np.float64], types.float64[:, :, ::1]]


class RightFactor:
    """A matrix prepared as the right factor of many products, `left @ RightFactor(matrix)`.

    It is copied once, as `dtype`, into panels: strips of columns as wide as a SIMD vector.
    """

    __array_ufunc__ = None  # makes NumPy leave `@` to this class

    def __init__(self, matrix: NDArray[Any], dtype: type = np.float64) -> None:
        depth, self.n_columns = matrix.shape
        width = PANEL_BYTES // np.dtype(dtype).itemsize
        self.panels = aligned_zeros(math.ceil(self.n_columns / width), depth, width, dtype=dtype)
        for panel, first in zip(self.panels, range(0, self.n_columns, width), strict=True):
            panel[:, : self.n_columns - first] = matrix[:, first : first + width]

    def __rmatmul__(self, left: NDArray[Any]) -> NDArray[Any]:
        """`left @ matrix`, on several threads if the product is large."""
        return self.multiply(left, threads_for(len(left) * self.panels.size))

    def multiply(self, left: NDArray[Any], threads: int = 1) -> NDArray[Any]:
        """`left @ matrix` in the factor's dtype, with the rows shared among `threads`.

        The result is a view of a wider array, and so need not be contiguous.
        """
        count, depth, width = self.panels.shape
        if left.shape[1] != depth:
            raise ValueError(f"cannot multiply shapes {left.shape} and {(depth, self.n_columns)}")
        dtype = self.panels.dtype
        kernel = _compile_product(dtype == np.float32)
        product = aligned_zeros(len(left), count * width, dtype=dtype)

        def multiply_rows(rows: slice) -> None:
            """Write these rows of `product`."""
            kernel(np.ascontiguousarray(left[rows], dtype), self.panels, product[rows])

        parallel_map(multiply_rows, split_evenly(len(left), threads), threads)
        return product[:, : self.n_columns]


def matmul(a: ArrayLike, b: ArrayLike) -> Matrix:
    """`a @ b` in float64, where `a` is a matrix and `b` is a matrix or a vector."""
    left, right = np.asarray(a), np.asarray(b)
    if right.ndim == 1:
        return matmul(left, right[:, None])[:, 0]
    if len(left) * right.size < SMALL_PRODUCT and left.shape[1] == len(right):
        return _small_product(
            np.ascontiguousarray(left, np.float64), np.ascontiguousarray(right, np.float64)
        )
    return np.ascontiguousarray(left @ RightFactor(right))


def gram_matrix(columns: NDArray[Any]) -> Matrix:
    """The Gram matrix `columns.T @ columns` in float64."""
    size = columns.shape[1]
    if size <= ROWS:
        return matmul(columns.T, columns)
    gram = np.empty((size, size))
    band = math.ceil(size / (4 * ROWS)) * ROWS  # columns at a time, for at most four bands
    rows = np.ascontiguousarray(columns.T, np.float64)
    for first in range(0, size, band):
        part = rows[first:] @ RightFactor(columns[:, first : first + band])
        gram[first:, first : first + band] = part
        gram[first : first + band, first:] = part.T
    return gram


@compiled
def _small_product(left: ConstMatrix, right: ConstMatrix) -> Matrix:
    """`left @ right` by three plain loops, with the same bits as `RightFactor` gives."""
    product = np.zeros((len(left), right.shape[1]))
    for i in range(len(left)):
        for k in range(len(right)):
            factor = left[i, k]
            for j in range(right.shape[1]):
                product[i, j] += factor * right[k, j]
    return product


@cache
def _compile_product(single: bool) -> Callable[..., None]:
    """The compiled `product += left @ panels`, in float32 if `single` and otherwise in float64."""
    width = PANEL_BYTES // (4 if single else 8)

    def add_product(left: Any, panels: Any, product: Any) -> None:
        """Add `left` times the matrix in `panels` to `product`, which is as wide as all panels."""
        # Tiles are four rows by one panel. A short last tile repeats its last row.
        (n_rows, depth) = left.shape
        stride = product.shape[1]
        for top in range(0, n_rows, ROWS):
            for first in range(0, depth, DEPTH):
                end = min(first + DEPTH, depth)
                last = n_rows - 1
                for panel in range(len(panels)):
                    for i in range(top, min(top + ROWS, n_rows), 4):
                        j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
                        a = load(product, i * stride + panel * width, width)
                        b = load(product, j * stride + panel * width, width)
                        c = load(product, k * stride + panel * width, width)
                        d = load(product, m * stride + panel * width, width)
                        for n in range(np.uint64(first), np.uint64(end)):
                            x = load(panels, (panel * depth + np.int64(n)) * width, width)
                            if single:
                                a, b = fma(left[i, n], x, a), fma(left[j, n], x, b)
                                c, d = fma(left[k, n], x, c), fma(left[m, n], x, d)
                            else:  # product and sum are rounded separately, as in NumPy
                                a, b = a + left[i, n] * x, b + left[j, n] * x
                                c, d = c + left[k, n] * x, d + left[m, n] * x
                        store(product, i * stride + panel * width, a)
                        store(product, j * stride + panel * width, b)
                        store(product, k * stride + panel * width, c)
                        store(product, m * stride + panel * width, d)

    kinds = (Matrix32, Panels32, Matrix32) if single else (ConstMatrix, Panels64, Matrix)
    add_product.__annotations__ = dict(zip(("left", "panels", "product"), kinds, strict=True))
    add_product.__qualname__ = f"add_product_{width}"  # names its own entry in numba's cache
    return compiled(add_product)
