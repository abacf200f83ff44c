"""Small float64 routines with the same bits on every CPU: Cholesky, least squares, exp and log.

BLAS would choose its own order of summation. Here the order is fixed, and inner loops add a
multiple of one row to another, which vectorises without reordering any sum.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fcmlab.kernels.arithmetic.elementary import exp, log
from fcmlab.kernels.arithmetic.products import matmul
from fcmlab.kernels.jit.compiling import ConstMatrix, Integers, Matrix, Vector, compiled, jitable

HASHED_VALUES = 2**15  # at a time, so that their copies stay in the CPU's cache


def as_float64(values: ArrayLike) -> ConstMatrix:
    """`values` as a C-contiguous float64 array, copied only if they are not one already."""
    return np.ascontiguousarray(values, np.float64)


def regress(features: ArrayLike, targets: ArrayLike, ridge: float = 0.0) -> Matrix:
    """Ridge regression without an intercept, by the normal equations.

    Returns the (feature, target) coefficients b that minimise |features b - targets|² + ridge |b|².
    `features` and `targets` have a row for each sample. A vector of targets gives a vector.
    """
    features, targets = as_float64(features), as_float64(targets)
    gram = matmul(features.T, features)
    gram += np.diag(ridge_term(gram.diagonal(), ridge))
    moments = matmul(targets.reshape(len(targets), -1).T, features)
    return _solve_rows(gram, moments).T.reshape(len(gram), *targets.shape[1:])


@jitable
def ridge_term(diagonal: Any, ridge: float) -> Any:
    """What a ridge regression adds to an entry of its Gram matrix's `diagonal`, or to them all.

    It is a little more than `ridge`, which keeps the system solvable if features are collinear.
    """
    return ridge + 1e-11 * diagonal + 1e-300


def elementwise_log(values: ArrayLike) -> Matrix:
    """The natural logarithm of each entry of a positive array, as a new array."""
    result = np.array(values, np.float64, order="C")
    _log_in_place(result.ravel())
    return result


def elementwise_exp(values: ArrayLike) -> Matrix:
    """The exponential of each entry of an array, as a new array."""
    result = np.array(values, np.float64, order="C")
    _exp_in_place(result.ravel())
    return result


@compiled
def _log_in_place(values: Vector) -> None:
    for i in range(len(values)):
        values[i] = log(values[i])


@compiled
def _exp_in_place(values: Vector) -> None:
    for i in range(len(values)):
        values[i] = exp(values[i])


@jitable
def cholesky(matrix: Matrix) -> None:
    """Cholesky factorisation in place: the upper triangle becomes U, where Uᵀ U is `matrix`.

    Only the upper triangle is read. A pivot that is zero but for rounding is set to infinity, so
    that `cholesky_solve` gives 0 for its unknown.
    """
    size = np.uint64(len(matrix))  # numba tests signed indices for being negative
    for i in range(size):
        smallest_pivot = 1e-14 * matrix[i, i]
        for k in range(i):
            factor = matrix[k, i]
            for j in range(i, size):
                matrix[i, j] -= factor * matrix[k, j]
        pivot = np.sqrt(matrix[i, i]) if matrix[i, i] > smallest_pivot else np.inf
        inverse = 1 / pivot
        for j in range(i, size):
            matrix[i, j] *= inverse
        matrix[i, i] = pivot


@jitable
def cholesky_solve(factor: Matrix, x: Vector) -> None:
    """Solve Uᵀ U x = b in place, where `x` holds b on entry and `factor` is U from `cholesky`."""
    size = len(factor)
    for i in range(size):
        x[i] /= factor[i, i]
        for j in range(i + 1, size):
            x[j] -= x[i] * factor[i, j]
    for i in range(size - 1, -1, -1):
        x[i] /= factor[i, i]
        for j in range(i):
            x[j] -= x[i] * factor[j, i]


@compiled
def _solve_rows(matrix: Matrix, right_sides: Matrix) -> Matrix:
    """Solve `matrix` x = b for each row b of `right_sides`, and return the solutions as rows.

    `matrix` must be symmetric and positive semidefinite. Both arguments are overwritten.
    """
    cholesky(matrix)
    for i in range(len(right_sides)):
        cholesky_solve(matrix, right_sides[i])
    return right_sides


def first_equal_rows(rows: ConstMatrix) -> Integers:
    """For each row, the index of the first row that equals it, which may be its own.

    Rows are grouped by a hash. One whose hash collides with a different row's gets its own index.
    """
    pieces = np.array_split(rows, rows.size // HASHED_VALUES + 1)
    hashes = np.concatenate([_hash_rows(piece) for piece in pieces])
    in_order = np.sort(hashes)
    if (in_order[1:] != in_order[:-1]).all():
        return np.arange(len(rows))

    _, firsts, groups = np.unique(hashes, return_index=True, return_inverse=True)
    first = firsts[groups]
    repeats = np.flatnonzero(first != np.arange(len(rows)))
    collisions = repeats[(rows[repeats] != rows[first[repeats]]).any(axis=1)]
    first[collisions] = collisions
    return first


def _hash_rows(rows: ConstMatrix) -> NDArray[np.uint64]:
    """A 64-bit hash of each row, which is the same for equal rows."""
    bits = (rows + 0.0).view(np.uint64)  # adding 0 turns -0 into 0
    bits ^= bits >> np.uint64(32)
    return np.asarray(bits @ _hash_factors(rows.shape[1]))


@cache
def _hash_factors(count: int) -> NDArray[np.uint64]:
    """`count` fixed random odd multipliers, which combine a row's entries into one hash."""
    halves = np.random.RandomState(0).randint(2**63, size=count, dtype=np.uint64)
    return np.asarray(2 * halves + 1, np.uint64)
