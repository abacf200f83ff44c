"""The read-out: local linear models, weighed by the concepts, that correct the baseline.

Each step ahead has its own coefficients, since a nonlinear model that feeds on its own forecasts
soon drifts.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from fcmlab.dtypes import Floats
from fcmlab.forecast.arrays import Array
from fcmlab.forecast.autoregression import Autoregression, Form, Samples, Scale, cross_products
from fcmlab.forecast.windows import Column, times_matrix
from fcmlab.validation import Settings

FOLDS = 5
BLOCKS = 20  # of origins, whose errors are taken to be independent
RIDGES = (30.0, 1.0, 0.03, 0.001)  # on terms that are uncorrelated and have a variance of 1
LEAST_WEIGHT = 0.1  # of a correction, however poorly it does in cross-validation

Terms = list[Annotated[int, Field(ge=0, le=10_000)]]


class LocalInputs(Settings):
    """What each concept's own linear model sees."""

    terms: Terms
    steps: Terms = Field(default_factory=list)
    """It sees the baseline's forecast for each of these steps, counted from 0."""

    def table(self, windows: Floats, linear: Floats, scale: Scale) -> Floats:
        """(window, input), given the changes that the baseline forecasts."""
        return np.hstack([scale.terms(windows, self.terms), linear[:, self.steps]])


class ReadOut(Settings):
    """A correction is shared terms, plus each concept's gate times its own local inputs."""

    shared: Terms
    local: LocalInputs
    coefficients: Array
    """(feature, step): for the shared terms, then for the local inputs of each concept in turn."""

    @property
    def depth(self) -> int:
        return max(1, *self.shared, *self.local.terms)

    def fits(self, n_gates: int, steps: int) -> bool:
        """Whether the arrays suit so many gates and steps."""
        features = len(self.shared) + n_gates * (len(self.local.terms) + len(self.local.steps))
        return self.coefficients.shape == (features, steps) and max([0, *self.local.steps]) < steps

    def corrections(self, windows: Floats, linear: Floats, gates: Floats, scale: Scale) -> Floats:
        """(window, step): what to add to the baseline's changes; 0 where the gates are NaN."""
        shared, local = scale.terms(windows, self.shared), self.local.table(windows, linear, scale)
        return times_matrix(gated_features(shared, local, gates), self.coefficients)


def gated_features(shared: Floats, local: Floats, gates: Floats) -> Floats:
    """(row, feature): the shared terms, then each gate times each local input. NaN zeroes a row."""
    gated = gates[:, :, None] * local[:, None, :]
    features = np.hstack([shared, gated.reshape(len(gated), -1)])
    features[np.isnan(gates).any(axis=1) | np.isnan(local).any(axis=1)] = 0.0
    return features


@dataclass(frozen=True, eq=False)
class Backtest:
    """A column's baseline, fitted to all its samples and without each block of them in turn."""

    samples: Samples
    baseline: Autoregression
    folds: list[slice]
    linear: Floats
    """(origin, step): the changes that `baseline` forecasts."""
    residuals: list[Floats]
    """(origin, step) for the baseline without each fold, and last for the whole; 0 if unknown."""

    @classmethod
    def of(cls, column: Column, form: Form, depth: int, steps: int) -> Self:
        """`depth` is the length of the samples' windows, of which only the form's must be known."""
        samples = Samples.of(column, form, depth, steps)
        count = len(samples.origins)
        edges = np.linspace(0, count, min(FOLDS, count) + 1).astype(int)
        folds = [slice(first, last) for first, last in pairwise(edges)]
        table = samples.table(form.terms)
        products = [cross_products(table[fold]) for fold in folds]
        parts = [np.sum(products[:k] + products[k + 1 :], axis=0) for k in range(len(folds))]
        baselines = [
            Autoregression.solve(form, part) for part in (*parts, np.sum(products, axis=0))
        ]
        coefficients = np.array([baseline.ahead(steps) for baseline in baselines])
        used = np.flatnonzero(coefficients.any(axis=(0, 2)))
        forecasts = samples.terms(used.tolist()) @ coefficients[:, used]
        residuals = [np.nan_to_num(samples.changes - each) for each in forecasts]
        return cls(samples, baselines[-1], folds, forecasts[-1], residuals)

    @property
    def errors(self) -> Floats:
        """(origin, step): the baseline's errors on the folds that it did not see; 0 if unknown."""
        return np.concatenate([self.residuals[k][fold] for k, fold in enumerate(self.folds)])


def fit_read_out(backtest: Backtest, gates: Floats, local: LocalInputs) -> tuple[ReadOut, Floats]:
    """A read-out for the gates at the backtest's origins, and its errors in cross-validation.

    For each step, cross-validation picks the ridge, and how far to shrink towards the baseline.
    """
    samples, folds = backtest.samples, backtest.folds
    shared = sorted({0, 1, *backtest.baseline.form.terms})
    shared_terms, local_terms = (
        samples.terms(shared),
        local.table(samples.windows, backtest.linear, samples.scale),
    )
    shared_basis, local_basis = _whitening(shared_terms), _whitening(local_terms)
    features = gated_features(shared_terms @ shared_basis, local_terms @ local_basis, gates)

    products = [features[fold].T @ features[fold] for fold in folds]
    total, identity = np.sum(products, axis=0), np.eye(features.shape[1])
    corrections = np.empty((len(RIDGES), *samples.changes.shape))
    for fold, own, residuals in zip(folds, products, backtest.residuals, strict=False):
        moments = features.T @ residuals - features[fold].T @ residuals[fold]
        for k, ridge in enumerate(RIDGES):
            solution = np.linalg.solve(total - own + ridge * identity, moments)
            corrections[k, fold] = features[fold] @ solution
    corrections[:, np.isnan(samples.changes)] = 0.0

    errors, steps = backtest.errors, np.arange(samples.changes.shape[1])
    agreement, size = _cautious_sum(corrections * errors), (corrections**2).sum(axis=1)
    weights = np.clip(agreement / (size + 1e-300), LEAST_WEIGHT, 1.0)  # (ridge, step)
    best = (weights * (2 * agreement - weights * size)).argmax(axis=0)  # the error removed
    weights = weights[best, steps]

    coefficients = features.T @ backtest.residuals[-1] * weights
    for k in np.unique(best):
        matrix = total + RIDGES[k] * identity
        coefficients[:, best == k] = np.linalg.solve(matrix, coefficients[:, best == k])
    of_shared, of_local = np.split(coefficients, [shared_basis.shape[1]])
    of_local = local_basis @ of_local.reshape(gates.shape[1], -1, len(steps))
    coefficients = np.vstack([shared_basis @ of_shared, *of_local])
    read_out = ReadOut(shared=shared, local=local, coefficients=coefficients)
    return read_out, errors - weights * corrections[best, :, steps].T


def _cautious_sum(products: Floats) -> Floats:
    """The sum over origins, less its standard error, so that luck earns a correction no weight."""
    starts = np.unique(np.linspace(0, products.shape[1], BLOCKS, endpoint=False).astype(int))
    blocks = np.add.reduceat(products, starts, axis=1)
    return np.asarray(blocks.sum(axis=1) - blocks.std(axis=1) * np.sqrt(len(starts)))


def _whitening(terms: Floats) -> Floats:
    """A matrix that makes the terms uncorrelated with a variance of 1, and drops collinear ones."""
    known = terms[~np.isnan(terms).any(axis=1)]
    variances, directions = np.linalg.eigh(known.T @ known / max(len(known), 1))
    kept = variances >= max(1e-13 * variances[-1], 0.0)
    return np.asarray(directions[:, kept] / np.sqrt(np.maximum(variances[kept], 1e-13)))
