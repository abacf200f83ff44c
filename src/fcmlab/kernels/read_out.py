"""Fitting and testing a linear read-out of a map's predictions, for many maps in one call.

For each map, the result has the bits of `predict`, then `regress` on the training samples, then
`matmul` on the test samples. On a small problem those calls spend nearly all their time in Python.
"""

import math

import numpy as np

from fcmlab.dtypes import Floats
from fcmlab.kernels.arithmetic.algebra import as_float64, cholesky, cholesky_solve, ridge_term
from fcmlab.kernels.inference import Inference
from fcmlab.kernels.jit.compiling import ConstMatrix, Matrix, Vector, compiled, jitable
from fcmlab.kernels.jit.lanes import fma, load, store
from fcmlab.kernels.transitions import PackedInference, activation, pack_inference

BLOCK = 32  # samples that are predicted side by side
TILE_ROWS, TILE_COLUMNS = 4, 8  # the part of the Gram matrix that stays in registers


class ReadOut:
    """A ridge regression of `targets` on a map's predicted state and on `covariates`.

    `features` is the map's input, as (sample, feature), `covariates` is (sample, covariate), and
    `targets` is (sample,). The first `n_train` samples fit the regression, and the rest test it.
    `ridge` is the penalty on the squared coefficients. No intercept is added.
    """

    def __init__(
        self,
        features: Floats,
        covariates: Floats,
        targets: Floats,
        n_train: int,
        inference: Inference,
        ridge: float,
    ) -> None:
        self.n_train = n_train
        self.n_test = len(targets) - n_train
        self._signals = _in_blocks(inference.signals(features))
        self._fixed = _in_blocks(np.column_stack([covariates, targets]))
        self._inference = pack_inference(inference)
        self._ridge = ridge

    def test_residuals(self, weights: Floats) -> Matrix:
        """Fit the regression for each map; return its forecasts minus the test samples' targets.

        `weights` is (map, feature, concept), and the result is (map, test sample).
        """
        n_maps, n_features, n_concepts = weights.shape
        n_blocks = math.ceil((self.n_train + self.n_test) / BLOCK)
        if n_features * n_blocks != len(self._signals) or n_concepts > n_features:
            raise ValueError(f"weights of shape {weights.shape} do not fit the features")
        residuals = np.empty((n_maps, self.n_test))
        _write_residuals(
            self._signals,
            self._fixed,
            as_float64(weights.reshape(-1, n_concepts)),
            n_features,
            self._inference,
            self.n_train,
            self._ridge,
            residuals,
        )
        return residuals


def _in_blocks(values: Floats) -> ConstMatrix:
    """(sample, column) values rearranged into rows of `BLOCK` samples, padded with zeros.

    Row `block * n_columns + column` holds that column's values in that block.
    """
    padded = np.pad(values, ((0, -len(values) % BLOCK), (0, 0)))
    by_block = padded.reshape(-1, BLOCK, values.shape[1])
    return as_float64(by_block.transpose(0, 2, 1).reshape(-1, BLOCK))


@compiled
def _write_residuals(
    signals: ConstMatrix,
    fixed: ConstMatrix,
    weights: ConstMatrix,
    n_features: int,
    inference: PackedInference,
    n_train: int,
    ridge: float,
    residuals: Matrix,
) -> None:
    """Write the result of `ReadOut.test_residuals` to `residuals`, as (map, test sample).

    `weights` has the maps one below the other. `signals` holds the maps' inputs, and `fixed` the
    covariates and then the target, both laid out by `_in_blocks`.
    """
    n_samples = n_train + residuals.shape[1]
    n_blocks = len(signals) // n_features
    n_columns = weights.shape[1] + len(fixed) // n_blocks  # the regressors, then the target
    n_regressors = n_columns - 1
    width = (n_columns + TILE_COLUMNS - 1) // TILE_COLUMNS * TILE_COLUMNS
    columns = np.zeros((n_columns, BLOCK))
    rows = np.zeros((BLOCK, width))
    gram = np.zeros((width, width))
    factor = np.zeros((n_regressors, n_regressors))
    coefficients = np.zeros(n_regressors)
    forecasts = np.zeros(BLOCK)

    for m in range(len(residuals)):
        own = weights[m * n_features : (m + 1) * n_features]
        for i in range(width):
            for j in range(width):
                gram[i, j] = 0.0
        for first in range(0, n_train, BLOCK):
            _write_columns(signals, fixed, first // BLOCK, own, inference, columns)
            _add_to_gram(columns, min(BLOCK, n_train - first), rows, gram)
        _solve(gram, ridge, factor, coefficients)

        for first in range(n_train - n_train % BLOCK, n_samples, BLOCK):
            _write_columns(signals, fixed, first // BLOCK, own, inference, columns)
            total = load(columns, 0, BLOCK) * coefficients[0]
            for i in range(1, n_regressors):
                total = total + load(columns, i * BLOCK, BLOCK) * coefficients[i]
            store(forecasts, 0, total)
            for n in range(max(first, n_train), min(first + BLOCK, n_samples)):
                residuals[m, n - n_train] = forecasts[n - first] - columns[n_regressors, n - first]


@jitable
def _write_columns(
    signals: ConstMatrix,
    fixed: ConstMatrix,
    block: int,
    weights: ConstMatrix,
    inference: PackedInference,
    columns: Matrix,
) -> None:
    """Fill the rows of `columns` with one block's predicted concepts, covariates and target."""
    n_features, n_concepts = weights.shape
    top = block * n_features
    for t in range(n_concepts):
        net = load(signals, top * BLOCK, BLOCK) * weights[0, t]
        for s in range(1, n_features):
            net = fma(load(signals, (top + s) * BLOCK, BLOCK), weights[s, t], net)
        store(columns, t * BLOCK, net)
    nets = columns.reshape(-1)
    own_signals = signals.reshape(-1)[top * BLOCK :]
    for k in range(n_concepts * BLOCK):
        nets[k] = activation(nets[k], own_signals[k], inference)
    n_fixed = len(columns) - n_concepts
    for i in range(n_fixed):
        store(columns, (n_concepts + i) * BLOCK, load(fixed, (block * n_fixed + i) * BLOCK, BLOCK))


@jitable
def _add_to_gram(columns: Matrix, count: int, rows: Matrix, gram: Matrix) -> None:
    """Add the Gram matrix of the first `count` samples in `columns` to `gram`'s upper triangle.

    `columns` is (variable, sample), and `rows` is scratch space for its transpose.
    """
    width = len(gram)
    for n in range(BLOCK):
        for i in range(len(columns)):
            rows[n, i] = columns[i, n]
    for i in range(0, len(columns) - 1, TILE_ROWS):
        for j in range(i - i % TILE_COLUMNS, width, TILE_COLUMNS):
            corner = i * width + j
            a = load(gram, corner, TILE_COLUMNS)
            b = load(gram, corner + width, TILE_COLUMNS)
            c = load(gram, corner + 2 * width, TILE_COLUMNS)
            d = load(gram, corner + 3 * width, TILE_COLUMNS)
            for n in range(count):
                x = load(rows, n * width + j, TILE_COLUMNS)
                a, b = a + rows[n, i] * x, b + rows[n, i + 1] * x
                c, d = c + rows[n, i + 2] * x, d + rows[n, i + 3] * x
            store(gram, corner, a)
            store(gram, corner + width, b)
            store(gram, corner + 2 * width, c)
            store(gram, corner + 3 * width, d)


@jitable
def _solve(gram: Matrix, ridge: float, factor: Matrix, coefficients: Vector) -> None:
    """Solve the ridge regression's normal equations as `regress` does, into `coefficients`.

    `gram` has the regressors' columns and then the target's. `factor` is scratch space for the
    Cholesky factor.
    """
    size = len(coefficients)
    for i in range(size):
        for j in range(i, size):
            factor[i, j] = gram[i, j]
        factor[i, i] += ridge_term(gram[i, i], ridge)
        coefficients[i] = gram[i, size]
    cholesky(factor)
    cholesky_solve(factor, coefficients)
