"""The gradient and the Gauss-Newton Hessian of the one-step error, in SIMD code.

For one target, let r be a sample's residual, x its features, and d the slope of the prediction with
respect to the net input. The gradient in the target's weights is 2 Σ r d x, and the Gauss-Newton
Hessian is 2 Σ d² x xᵀ. Under absolute loss each sample is weighted by 1 / (2 max(|r|, smoothing)),
as in iteratively reweighted least squares, which gives the gradient of Σ |r|.

The sums are dot products between rows of a work buffer, which holds a chunk of the samples.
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
    aligned_view,
    fma,
    lane_sum,
    load,
    maximum,
    sqrt,
    store,
    zeros,
)
from fcmlab.kernels.one_step import logistic, net_input, residuals_of
from fcmlab.kernels.samples import BLOCK, Samples

CHUNK = 8  # blocks of samples that are summed in float32, before the sum is added in float64
# From one row of the work buffer to the next. With a power of 2, all would share one cache set.
STRIDE = CHUNK * BLOCK + LANES


def error_and_gradient(objective: Any, candidate: ArrayLike) -> tuple[float, Vector]:
    """The error of a candidate and its exact gradient. It costs two evaluations of the budget.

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
    """The gradient of the one-step error at the weights `matrix`. Both are [target, feature]."""
    n_concepts, n_features = matrix.shape
    padded, _ = gradients_and_diagonals(
        samples, matrix, np.arange(n_concepts), np.zeros(n_concepts), False
    )
    gradient = np.empty(matrix.shape)
    for t in range(n_concepts):
        for s in range(n_features):
            gradient[t, s] = padded[t, s]
    return gradient


@inlined
def _residuals_and_slopes(
    samples: Samples, weights: Vector32, target: int, block: int, smoothing: float
) -> tuple[Lanes, Lanes]:
    """One target's residuals r and slopes d on a block of samples, given its `weights`.

    Under absolute loss, both are multiplied by the square root of each sample's weight.
    """
    output = logistic(net_input(samples, weights, target, block), True)
    multiplier = load(samples.multipliers, block * BLOCK, BLOCK)
    residual = residuals_of(samples, output, target, block)
    slope = multiplier * LN2 * output * (output - 1.0)
    if samples.absolute:
        reweighting = 1.0 / sqrt(2.0 * maximum(absolute(residual), smoothing + 1e-9))
        return residual * reweighting, slope * reweighting
    return residual, slope


@jitable
def gradients_and_diagonals(
    samples: Samples, matrix: Matrix32, targets: Integers, smoothing: Vector, diagonals: bool
) -> tuple[Matrix, Matrix]:
    """The gradient and the Hessian's diagonal for each of `targets`, both as [target, feature].

    Row i belongs to `targets[i]`, and both axes are padded to a multiple of 4. The weights `matrix`
    have a row, and `smoothing` an entry, for every concept. If `diagonals` is false, the second
    result is all zeros.
    """
    inputs = samples.inputs
    blocks, n_features, _ = inputs.shape
    left, right = _round_up_to_4(len(targets)), _round_up_to_4(n_features)
    rows = _work_buffer(2 * (left + right))  # r d of each target, x of each feature; then d², x²
    half = (left + right) * STRIDE
    gradients, hessians = np.zeros((left, left + right)), np.zeros((left, left + right))
    if not len(targets):
        return gradients[:, left:], hessians[:, left:]
    for first in range(0, blocks, CHUNK):
        count = min(CHUNK, blocks - first)
        for k in range(count):
            for i, t in enumerate(targets):
                residual, slope = _residuals_and_slopes(
                    samples, matrix[t], t, first + k, smoothing[t]
                )
                store(rows, i * STRIDE + k * BLOCK, residual * slope)
                store(rows, half + i * STRIDE + k * BLOCK, slope * slope)
            for s in range(n_features):
                x = load(inputs, ((first + k) * n_features + s) * BLOCK, BLOCK)
                store(rows, (left + s) * STRIDE + k * BLOCK, x)
                store(rows, half + (left + s) * STRIDE + k * BLOCK, x * x)
        for i in range(0, left, 4):
            for j in range(left, left + right, 4):
                _add_dot_products(rows, i, j, count * BLOCK, 2 * samples.scale, gradients)
            if diagonals:
                for j in range(left, left + right, 4):
                    _add_dot_products(rows[half:], i, j, count * BLOCK, 2 * samples.scale, hessians)
    return gradients[:, left:], hessians[:, left:]


@jitable
def gradient_and_hessian(
    samples: Samples, weights: Vector32, target: int, sources: Indices, smoothing: float
) -> tuple[Vector, Matrix]:
    """The gradient and the Gauss-Newton Hessian of one target's term of the error.

    `weights` has the target's weight for every feature. The derivatives are with respect to the
    weights of the features `sources` alone, in that order.
    """
    inputs = samples.inputs
    size = len(sources)
    blocks, n_features, _ = inputs.shape
    padded = _round_up_to_4(size + 1)
    rows = _work_buffer(padded)
    products = np.zeros((padded, padded))
    for first in range(0, blocks, CHUNK):
        count = min(CHUNK, blocks - first)
        for k in range(count):
            residual, slope = _residuals_and_slopes(samples, weights, target, first + k, smoothing)
            store(rows, size * STRIDE + k * BLOCK, residual)
            for i in range(size):
                x = load(inputs, ((first + k) * n_features + sources[i]) * BLOCK, BLOCK)
                store(rows, i * STRIDE + k * BLOCK, slope * x)
        for i in range(0, padded, 4):
            for j in range(i, padded, 4):
                _add_dot_products(rows, i, j, count * BLOCK, 2 * samples.scale, products)

    gradient, hessian = np.empty(size), np.empty((size, size))
    for i in range(size):
        gradient[i] = products[i, size]
        for j in range(i, size):
            hessian[i, j] = hessian[j, i] = products[i, j]
    return gradient, hessian


@jitable
def _round_up_to_4(count: int) -> int:
    """`count`, rounded up to a multiple of 4."""
    return (count + 3) // 4 * 4


@jitable
def _work_buffer(count: int) -> Vector32:
    """A zeroed work buffer of `count` rows, `STRIDE` apart, that starts on a cache line."""
    return aligned_view(np.zeros(count * STRIDE + LANES, np.float32))


@jitable
def _add_dot_products(
    rows: Vector32, i: int, j: int, length: int, scale: float, products: Matrix
) -> None:
    """Add `scale` times the dot products of four `rows` from `i` with four from `j` to `products`.

    They go to `products[i:i + 4, j:j + 4]`. `length` is the number of values in use in each row.
    """
    a = b = c = d = (zeros(LANES), zeros(LANES), zeros(LANES), zeros(LANES))
    for n in range(0, length, LANES):
        left, right = _load_four(rows, i * STRIDE + n), _load_four(rows, j * STRIDE + n)
        a, b = _fma_four(a, left[0], right), _fma_four(b, left[1], right)
        c, d = _fma_four(c, left[2], right), _fma_four(d, left[3], right)
    for row, totals in ((i, a), (i + 1, b), (i + 2, c), (i + 3, d)):
        for k in range(4):
            products[row, j + k] += scale * lane_sum(totals[k])


@inlined
def _load_four(rows: Vector32, at: int) -> tuple[Lanes, ...]:
    """One vector from each of four consecutive rows, the first at the flat index `at`."""
    return (
        load(rows, at, LANES),
        load(rows, at + STRIDE, LANES),
        load(rows, at + 2 * STRIDE, LANES),
        load(rows, at + 3 * STRIDE, LANES),
    )


@inlined
def _fma_four(sums: tuple[Lanes, ...], x: Lanes, y: tuple[Lanes, ...]) -> tuple[Lanes, ...]:
    """`sums[k] + x * y[k]` for each of the four k."""
    return (
        fma(x, y[0], sums[0]),
        fma(x, y[1], sums[1]),
        fma(x, y[2], sums[2]),
        fma(x, y[3], sums[3]),
    )
