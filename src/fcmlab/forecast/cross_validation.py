"""Cross-validating a column's linear baseline, on folds of consecutive origins.

Large arrays are built and kept fold by fold. A fold's part fits the CPU's cache, and threads can
take a fold each.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from fcmlab.dtypes import Floats
from fcmlab.forecast.autoregression import Autoregression, Form, Samples, cross_products
from fcmlab.forecast.windows import Column
from fcmlab.kernels.jit.threads import parallel_map, threads_for

FOLDS = 5
THREADED_ORIGINS = 5000  # with fewer, threads save less time than it takes to count the cores


def threads_for_regression(n_origins: int, n_inputs: int) -> int:
    """How many threads to share regressions of this size among. No result depends on it."""
    return threads_for(n_origins * n_inputs**2) if n_origins >= THREADED_ORIGINS else 1


class Whitened(NamedTuple):
    """Regression inputs after a linear map that makes them orthogonal, with a mean square of 1."""

    basis: Floats
    """(input, direction): the map. Inputs that are collinear give fewer directions."""
    values: list[Floats]
    """For each fold, its inputs times `basis`, as (origin, direction)."""

    @classmethod
    def of(cls, inputs: list[Floats]) -> Self:
        """Whiten all folds' `inputs` together; each is (origin, input).

        Rows with a NaN stay NaN, and the basis omits them.
        """
        known = [_without_nan_rows(part) for part in inputs]
        count = sum(map(len, known))
        threads = threads_for_regression(count, inputs[0].shape[1])
        products = np.sum(parallel_map(lambda part: part.T @ part, known, threads), axis=0)
        variances, directions = np.linalg.eigh(products / max(count, 1))
        kept = variances >= max(1e-13 * variances[-1], 0.0)
        basis = directions[:, kept] / np.sqrt(np.maximum(variances[kept], 1e-13))
        return cls(basis, parallel_map(lambda part: part @ basis, inputs, threads))


class FoldPredictions(NamedTuple):
    """What a baseline's fits predict for the origins of one fold."""

    changes: Floats
    """(origin, step): the changes that the fit to all the samples predicts."""
    residuals: Floats
    """(origin, fit, step): each fit's residuals; 0 where the actual value is unknown."""


@dataclass(frozen=True, eq=False)
class CrossValidatedBaseline:
    """A column's autoregression, fitted to all its samples and again without each fold of them.

    Fit k leaves out fold k, and the last fit is the one to all the samples.
    """

    samples: Samples
    autoregression: Autoregression
    """The fit to all the samples."""
    folds: list[slice]
    coefficients: Floats
    """(term number, fit, step): each fit's `multistep_coefficients`."""
    errors: Floats
    """The out-of-fold residuals, as (origin, step) in the scale's unit; 0 where unknown."""
    threads: int
    """How many threads the folds are shared among."""

    @classmethod
    def fit(cls, column: Column, form: Form, steps: int) -> Self:
        """Fit the autoregressions, and forecast `steps` ahead from each fold without it."""
        samples = Samples.of(column, form, steps)
        count = len(samples.origins)
        edges = np.linspace(0, count, min(FOLDS, count) + 1).astype(int)
        folds = [slice(first, last) for first, last in pairwise(edges)]
        threads = threads_for_regression(count, len(form.terms) + steps)

        products = parallel_map(
            lambda fold: cross_products(samples[fold].table(form.terms)), folds, threads
        )
        totals = [np.sum(products[:k] + products[k + 1 :], axis=0) for k in range(len(folds))]
        totals.append(np.sum(products, axis=0))
        fits = [Autoregression.solve(form, total) for total in totals]
        coefficients = np.stack([fit.multistep_coefficients(steps) for fit in fits], axis=1)

        def errors_of(k: int) -> Floats:
            """Fold k's residuals from the fit without it, as (origin, step)."""
            return _predict(samples[folds[k]], coefficients[:, [k]]).residuals[:, 0]

        errors = np.concatenate(parallel_map(errors_of, range(len(folds)), threads))
        return cls(samples, fits[-1], folds, coefficients, errors, threads)

    @cached_property
    def predictions(self) -> list[FoldPredictions]:
        """For each fold, what all the fits predict. Only a read-out needs more than `errors`."""
        parts = [self.samples[fold] for fold in self.folds]
        return parallel_map(lambda part: _predict(part, self.coefficients), parts, self.threads)

    @property
    def shared_terms(self) -> list[int]:
        """The numbers of a read-out's ungated terms: the baseline's, the constant and the level."""
        return sorted({0, 1, *self.autoregression.form.terms})

    @cached_property
    def shared_inputs(self) -> Whitened:
        """The whitened values of `shared_terms`, which serve every read-out on this baseline."""
        parts = [self.samples[fold] for fold in self.folds]
        terms = self.shared_terms
        return Whitened.of(parallel_map(lambda part: part.terms(terms), parts, self.threads))


def _predict(samples: Samples, coefficients: Floats) -> FoldPredictions:
    """Apply (term number, fit, step) `coefficients` to `samples`; `changes` are the last fit's."""
    used = np.flatnonzero(coefficients.any(axis=(1, 2)))
    predicted = np.tensordot(samples.terms(used.tolist()), coefficients[used], axes=1)
    changes = predicted[:, -1].copy()
    residuals = np.subtract(samples.changes[:, None], predicted, out=predicted)
    return FoldPredictions(changes, _made_finite(residuals))


def _made_finite(values: Floats) -> Floats:
    """`np.nan_to_num` in place, but faster where nearly all the values are finite."""
    others = ~np.isfinite(values)
    values[others] = np.nan_to_num(values[others])
    return values


def _without_nan_rows(rows: Floats) -> Floats:
    """The rows that hold no NaN; the array itself, and no copy, if all are complete."""
    has_nan = np.isnan(rows).any(axis=1)
    return rows[~has_nan] if has_nan.any() else rows
