"""float64 linear algebra in a fixed order of operations, where BLAS would choose its own.

Inner loops add a multiple of one row to another, which vectorises without reordering any sum.
"""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fcmlab.kernels.arithmetic.elementary import exp, log
from fcmlab.kernels.arithmetic.products import matmul as matmul
from fcmlab.kernels.jit.compiling import Integers, Matrix, Table, Vector, compiled, jitable


def table(values: ArrayLike) -> Table:
    """`values` as compiled code takes them: float64, in C order."""
    return np.ascontiguousarray(values, np.float64)


def regress(features: ArrayLike, targets: ArrayLike, ridge: float = 0.0) -> Matrix:
    """Coefficients that minimise the summed squared error plus `ridge` times their squares."""
    features, targets = table(features), table(targets)
    gram = matmul(features.T, features)
    # A trace of ridge on every feature settles those that are collinear.
    gram += np.diag(ridge + 1e-11 * gram.diagonal() + 1e-300)
    moments = matmul(targets.reshape(len(targets), -1).T, features)
    return _solve_all(gram, moments).T.reshape(len(gram), *targets.shape[1:])


def logs(values: ArrayLike) -> Matrix:
    """The logarithm of each entry of a positive matrix."""
    result = np.array(values, np.float64, order="C")
    _log_in_place(result.ravel())
    return result


def exps(values: ArrayLike) -> Matrix:
    """The exponential of each entry of a matrix."""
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
def factorise(matrix: Matrix) -> None:
    """Overwrite the upper triangle with U, where Uᵀ U is `matrix` (Cholesky).

    A pivot that rounding has all but cancelled becomes infinite, which holds its unknown at 0.
    """
    size = np.uint64(len(matrix))  # unsigned indices need no test for wrapping
    for i in range(size):
        least = 1e-14 * matrix[i, i]
        for k in range(i):
            factor = matrix[k, i]
            for j in range(i, size):
                matrix[i, j] -= factor * matrix[k, j]
        pivot = np.sqrt(matrix[i, i]) if matrix[i, i] > least else np.inf
        inverse = 1 / pivot
        for j in range(i, size):
            matrix[i, j] *= inverse
        matrix[i, i] = pivot


@jitable
def substitute(factor: Matrix, x: Vector) -> None:
    """Overwrite the right-hand side `x` with the solution, given the result of `factorise`."""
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
def _solve_all(matrix: Matrix, sides: Matrix) -> Matrix:
    """Solve for each row of `sides`. Both arguments are overwritten."""
    factorise(matrix)
    for i in range(len(sides)):
        substitute(matrix, sides[i])
    return sides


def first_equal_rows(rows: Table) -> Integers:
    """For each row, the index of the first that equals it."""
    bits = (rows + 0.0).view(np.uint64)  # adding 0 turns -0 into 0
    bits ^= bits >> np.uint64(32)
    hashes = bits @ _hash_factors(rows.shape[1])
    in_order = np.sort(hashes)
    if (in_order[1:] != in_order[:-1]).all():
        return np.arange(len(rows))

    _, firsts, groups = np.unique(hashes, return_index=True, return_inverse=True)
    first = firsts[groups]
    repeats = np.flatnonzero(first != np.arange(len(rows)))
    collisions = repeats[(rows[repeats] != rows[first[repeats]]).any(axis=1)]
    first[collisions] = collisions
    return first


@cache
def _hash_factors(count: int) -> NDArray[np.uint64]:
    """`count` fixed random odd numbers, with which a row's words are combined into one hash."""
    halves = np.random.RandomState(0).randint(2**63, size=count, dtype=np.uint64)
    return np.asarray(2 * halves + 1, np.uint64)
