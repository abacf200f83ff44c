"""The read-out: a correction to the linear baseline, computed from the states of the concepts.

Each concept has its own small linear model, whose output is multiplied by the concept's gate: a
number that says how active the concept is. Each step ahead has its own coefficients, since a
nonlinear model that feeds on its own forecasts soon drifts.
"""

from typing import Annotated

import numpy as np
from pydantic import Field

from fcmlab.dtypes import Floats
from fcmlab.forecast.arrays import Array
from fcmlab.forecast.autoregression import Scale
from fcmlab.forecast.cross_validation import (
    CrossValidatedBaseline,
    Whitened,
    threads_for_regression,
)
from fcmlab.forecast.windows import matmul_by_row
from fcmlab.kernels.jit.threads import parallel_map
from fcmlab.validation import Settings

BLOCKS = 20  # of consecutive origins; the errors of different blocks count as independent
RIDGES = (30.0, 1.0, 0.03, 0.001)  # the penalties to try, on whitened inputs
MIN_WEIGHT = 0.1  # of a correction, however poorly it does in cross-validation

Terms = list[Annotated[int, Field(ge=0, le=10_000)]]


class LocalInputs(Settings):
    """Which inputs each concept's own linear model has."""

    terms: Terms
    """Terms of the window, numbered as in `autoregression`."""
    steps: Terms = Field(default_factory=list)
    """The steps, counted from 0, for which the baseline's predicted change is an input too."""

    def table(self, term_values: Floats, baseline_changes: Floats) -> Floats:
        """All inputs, as (origin, input): `term_values`, then `baseline_changes` at `steps`."""
        return np.hstack([term_values, baseline_changes[:, self.steps]])


class ReadOut(Settings):
    """A fitted correction: linear in the shared terms, and in each gate times the local inputs."""

    shared: Terms
    """The terms that enter once, without a gate."""
    local: LocalInputs
    coefficients: Array
    """(feature, step): for the shared terms, then for the local inputs of each concept in turn."""

    @property
    def depth(self) -> int:
        """The length of the window that its terms are computed from."""
        return max(1, *self.shared, *self.local.terms)

    def has_shape(self, n_gates: int, steps: int) -> bool:
        """Whether the coefficients and local inputs fit `n_gates` gates and `steps` steps ahead."""
        features = len(self.shared) + n_gates * (len(self.local.terms) + len(self.local.steps))
        return self.coefficients.shape == (features, steps) and max([0, *self.local.steps]) < steps

    def corrections(
        self, windows: Floats, baseline_changes: Floats, gates: Floats, scale: Scale
    ) -> Floats:
        """What to add to `baseline_changes`, as (origin, step); 0 where a gate is NaN.

        `windows` are (origin, lag) and have been through `scale.compress`. `gates` are (origin,
        gate).
        """
        shared = scale.terms(windows, self.shared)
        local = self.local.table(scale.terms(windows, self.local.terms), baseline_changes)
        return matmul_by_row(gated_features(shared, local, gates), self.coefficients)


def gated_features(shared: Floats, local: Floats, gates: Floats) -> Floats:
    """The read-out's features, as (origin, feature).

    They are the shared inputs, then each gate times each local input. An origin with a NaN among
    its gates or local inputs gets a row of zeros, and so no correction.
    """
    n_shared = shared.shape[1]
    features = np.empty((len(shared), n_shared + gates.shape[1] * local.shape[1]))
    features[:, :n_shared] = shared
    gated = features[:, n_shared:].reshape(*gates.shape, local.shape[1])  # a view
    np.multiply(gates[:, :, None], local[:, None, :], out=gated)
    features[np.isnan(gates).any(axis=1) | np.isnan(local).any(axis=1)] = 0.0
    return features


def fit_read_out(
    baseline: CrossValidatedBaseline, gates: Floats, local: LocalInputs
) -> tuple[ReadOut, Floats]:
    """Fit a read-out to the baseline's residuals by ridge regression.

    `gates` is (origin, gate), for the origins of the baseline's samples. For each step,
    cross-validation picks the ridge penalty, and a weight that shrinks the correction towards 0.
    Returns the read-out, and the corrected forecasts' out-of-fold errors as (origin, step), in the
    unit of `baseline.errors`.
    """
    samples = baseline.samples
    shared_inputs = baseline.shared_inputs
    local_inputs = Whitened.of(local.table(samples.terms(local.terms), baseline.predicted_changes))
    features = gated_features(shared_inputs.values, local_inputs.values, gates)

    # The out-of-fold corrections under each penalty, as (ridge, origin, step).
    folds = baseline.folds
    threads = threads_for_regression(*features.shape)
    fold_products = parallel_map(lambda fold: features[fold].T @ features[fold], folds, threads)
    products = np.sum(fold_products, axis=0)
    identity = np.eye(features.shape[1])
    corrections = np.empty((len(RIDGES), *samples.changes.shape))

    def correct_fold(number: int) -> None:
        """Fill one fold's part of `corrections`, from fits to the other folds."""
        fold, own, residuals = folds[number], fold_products[number], baseline.residuals[number]
        moments = features.T @ residuals - features[fold].T @ residuals[fold]
        for k, ridge in enumerate(RIDGES):
            solution = np.linalg.solve(products - own + ridge * identity, moments)
            corrections[k, fold] = features[fold] @ solution

    parallel_map(correct_fold, range(len(folds)), threads)
    corrections[:, np.isnan(samples.changes)] = 0.0

    # A weight w lowers the sum of squared errors by w (2 agreement - w size).
    steps = np.arange(samples.changes.shape[1])
    agreement = np.vstack(
        [_sum_minus_standard_error(each[None] * baseline.errors) for each in corrections]
    )
    size = np.array([(each**2).sum(axis=0) for each in corrections])
    weights = np.clip(agreement / (size + 1e-300), MIN_WEIGHT, 1.0)  # (ridge, step)
    best_ridge = (weights * (2 * agreement - weights * size)).argmax(axis=0)
    weights = weights[best_ridge, steps]

    # Refit to all the samples, and undo the whitening.
    coefficients = features.T @ baseline.residuals[-1] * weights
    for k in np.unique(best_ridge):
        chosen = best_ridge == k
        penalized = products + RIDGES[k] * identity
        coefficients[:, chosen] = np.linalg.solve(penalized, coefficients[:, chosen])
    of_shared, of_local = np.split(coefficients, [shared_inputs.basis.shape[1]])
    of_local = local_inputs.basis @ of_local.reshape(gates.shape[1], -1, len(steps))
    coefficients = np.vstack([shared_inputs.basis @ of_shared, *of_local])
    read_out = ReadOut(shared=baseline.shared_terms, local=local, coefficients=coefficients)
    return read_out, baseline.errors - weights * corrections[best_ridge, :, steps].T


def _sum_minus_standard_error(products: Floats) -> Floats:
    """Sum (ridge, origin, step) over the origins, and subtract the sum's standard error.

    The standard error comes from blocks of origins. Subtracting it keeps a correction that helped
    by luck from gaining weight.
    """
    starts = np.unique(np.linspace(0, products.shape[1], BLOCKS, endpoint=False).astype(int))
    blocks = np.add.reduceat(products, starts, axis=1)
    return np.asarray(blocks.sum(axis=1) - blocks.std(axis=1) * np.sqrt(len(starts)))
