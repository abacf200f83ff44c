"""Derivatives of the one-step error, on the vector type.

Both come from each sample's residual r and its slope d with respect to the net input. A column's
gradient is 2 Σ r d x, and its Gauss-Newton Hessian is 2 Σ d² x xᵀ. Under absolute loss each
sample is reweighted by 1 / (2 max(|r|, smoothing)), which makes it the gradient of Σ |r|.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fcmlab.kernels.arithmetic.elementary import LN2
from fcmlab.kernels.jit.compiling import (
    Indices,
    Integers,
    Matrix,
    Matrix32,
    Vector,
    Vector32,
    compiled,
    inlined,
    jitable,
)
from fcmlab.kernels.jit.lanes import (
    LANES,
    Lanes,
    absolute,
    aligned,
    fma,
    lane_sum,
    load,
    maximum,
    sqrt,
    store,
    zeros,
)
from fcmlab.kernels.one_step import logistic, net_input, residual_of
from fcmlab.kernels.samples import BLOCK, Samples

CHUNK = 8  # blocks whose products float32 may add up before float64 takes over
STRIDE = CHUNK * BLOCK + LANES  # off a power of 2, so that rows do not fight for one cache set


def error_and_gradient(objective: Any, candidate: ArrayLike) -> tuple[float, Vector]:
    """The error of a candidate and its exact gradient, for two evaluations.

    Parameters
    ----------
    objective : Objective
        What a learner is given.
    candidate : array of shape (objective.size,)
        The free weights.

    Returns
    -------
    error : float
    gradient : array of shape (objective.size,)
    """
    return objective.error_and_gradient(candidate)  # type: ignore[no-any-return]


@compiled
def one_step_gradient(samples: Samples, matrix: Matrix32) -> Matrix:
    """The gradient of the one-step error, as [target, feature]."""
    n_concepts, n_features = matrix.shape
    padded, _ = slopes(samples, matrix, np.arange(n_concepts), np.zeros(n_concepts), False)
    gradient = np.empty(matrix.shape)
    for t in range(n_concepts):
        for s in range(n_features):
            gradient[t, s] = padded[t, s]
    return gradient


@inlined
def _linearise(
    samples: Samples, weights: Vector32, target: int, block: int, smoothing: float
) -> tuple[Lanes, Lanes]:
    """The residual and the slope of a block of samples."""
    output = logistic(net_input(samples, weights, target, block), True)
    multiplier = load(samples.multipliers, block * BLOCK, BLOCK)
    residual = residual_of(samples, output, target, block)
    slope = multiplier * LN2 * output * (output - 1.0)
    if samples.absolute:
        reweighting = 1.0 / sqrt(2.0 * maximum(absolute(residual), smoothing + 1e-9))
        return residual * reweighting, slope * reweighting
    return residual, slope


@jitable
def slopes(
    samples: Samples, matrix: Matrix32, targets: Integers, smoothing: Vector, diagonals: bool
) -> tuple[Matrix, Matrix]:
    """For each of `targets` and each feature, the gradient and perhaps the Hessian's diagonal."""
    inputs = samples.inputs
    blocks, n_features, _ = inputs.shape
    left, right = _padded(len(targets)), _padded(n_features)
    rows = _rows(2 * (left + right))  # r d, then x; d², then x²
    half = (left + right) * STRIDE
    gradients, hessians = np.zeros((left, left + right)), np.zeros((left, left + right))
    if not len(targets):
        return gradients[:, left:], hessians[:, left:]
    for first in range(0, blocks, CHUNK):
        count = min(CHUNK, blocks - first)
        for k in range(count):
            for i, t in enumerate(targets):
                residual, slope = _linearise(samples, matrix[t], t, first + k, smoothing[t])
                store(rows, i * STRIDE + k * BLOCK, residual * slope)
                store(rows, half + i * STRIDE + k * BLOCK, slope * slope)
            for s in range(n_features):
                x = load(inputs, ((first + k) * n_features + s) * BLOCK, BLOCK)
                store(rows, (left + s) * STRIDE + k * BLOCK, x)
                store(rows, half + (left + s) * STRIDE + k * BLOCK, x * x)
        for i in range(0, left, 4):
            for j in range(left, left + right, 4):
                _add_tile(rows, i, j, count * BLOCK, 2 * samples.scale, gradients)
            if diagonals:
                for j in range(left, left + right, 4):
                    _add_tile(rows[half:], i, j, count * BLOCK, 2 * samples.scale, hessians)
    return gradients[:, left:], hessians[:, left:]


@jitable
def column_model(
    samples: Samples, weights: Vector32, target: int, sources: Indices, smoothing: float
) -> tuple[Vector, Matrix]:
    """The gradient and the Hessian of one column's term, in the weights from `sources`.

    Both are read off one table of products among the rows d x and r.
    """
    inputs, size = samples.inputs, len(sources)
    blocks, n_features, _ = inputs.shape
    padded = _padded(size + 1)
    rows, products = _rows(padded), np.zeros((padded, padded))
    for first in range(0, blocks, CHUNK):
        count = min(CHUNK, blocks - first)
        for k in range(count):
            residual, slope = _linearise(samples, weights, target, first + k, smoothing)
            store(rows, size * STRIDE + k * BLOCK, residual)
            for i in range(size):
                x = load(inputs, ((first + k) * n_features + sources[i]) * BLOCK, BLOCK)
                store(rows, i * STRIDE + k * BLOCK, slope * x)
        for i in range(0, padded, 4):
            for j in range(i, padded, 4):
                _add_tile(rows, i, j, count * BLOCK, 2 * samples.scale, products)

    gradient, hessian = np.empty(size), np.empty((size, size))
    for i in range(size):
        gradient[i] = products[i, size]
        for j in range(i, size):
            hessian[i, j] = hessian[j, i] = products[i, j]
    return gradient, hessian


@jitable
def _padded(count: int) -> int:
    """`count`, rounded up to a multiple of 4."""
    return (count + 3) // 4 * 4


@jitable
def _rows(count: int) -> Vector32:
    """Room for `count` rows, from a cache line on."""
    return aligned(np.zeros(count * STRIDE + LANES, np.float32))


@jitable
def _add_tile(rows: Vector32, i: int, j: int, length: int, scale: float, products: Matrix) -> None:
    """Add the products of four rows from `i` with four rows from `j`."""
    a = b = c = d = (zeros(LANES), zeros(LANES), zeros(LANES), zeros(LANES))
    for n in range(0, length, LANES):
        left, right = _load_four(rows, i * STRIDE + n), _load_four(rows, j * STRIDE + n)
        a, b = _add_four(a, left[0], right), _add_four(b, left[1], right)
        c, d = _add_four(c, left[2], right), _add_four(d, left[3], right)
    for row, totals in ((i, a), (i + 1, b), (i + 2, c), (i + 3, d)):
        for k in range(4):
            products[row, j + k] += scale * lane_sum(totals[k])


@inlined
def _load_four(rows: Vector32, at: int) -> tuple[Lanes, ...]:
    return (
        load(rows, at, LANES),
        load(rows, at + STRIDE, LANES),
        load(rows, at + 2 * STRIDE, LANES),
        load(rows, at + 3 * STRIDE, LANES),
    )


@inlined
def _add_four(sums: tuple[Lanes, ...], x: Lanes, y: tuple[Lanes, ...]) -> tuple[Lanes, ...]:
    return (
        fma(x, y[0], sums[0]),
        fma(x, y[1], sums[1]),
        fma(x, y[2], sums[2]),
        fma(x, y[3], sums[3]),
    )
