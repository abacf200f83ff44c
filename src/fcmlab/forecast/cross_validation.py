"""Cross-validating a column's linear baseline, on folds of consecutive origins."""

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
    values: Floats
    """(origin, direction): the inputs times `basis`."""

    @classmethod
    def of(cls, inputs: Floats) -> Self:
        """Whiten `inputs`, (origin, input). Rows with a NaN stay NaN, and the basis omits them."""
        has_nan = np.isnan(inputs).any(axis=1)
        known = inputs[~has_nan] if has_nan.any() else inputs
        variances, directions = np.linalg.eigh(known.T @ known / max(len(known), 1))
        kept = variances >= max(1e-13 * variances[-1], 0.0)
        basis = directions[:, kept] / np.sqrt(np.maximum(variances[kept], 1e-13))
        return cls(basis, inputs @ basis)


@dataclass(frozen=True, eq=False)
class FoldFits:
    """A column's autoregression, fitted to all its samples and again without each fold of them."""

    samples: Samples
    autoregression: Autoregression
    """The fit to all the samples."""
    folds: list[slice]
    terms: list[int]
    """The numbers of the terms that the forecasts of any step depend on."""
    coefficients: Floats
    """(fit, term, step): for the fit without each fold, and last for the fit to all."""
    threads: int
    """How many threads the folds are shared among."""

    @classmethod
    def of(cls, column: Column, form: Form, steps: int) -> Self:
        """Fit the autoregressions, with coefficients for each of `steps` steps ahead."""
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

        coefficients = np.array([fit.multistep_coefficients(steps) for fit in fits])
        used = np.flatnonzero(coefficients.any(axis=(0, 2)))
        return cls(samples, fits[-1], folds, used.tolist(), coefficients[:, used], threads)

    def out_of_fold_forecasts(self) -> Floats:
        """Each fold's forecasts by the fit without it, as (origin, step) in the column's units.

        A forecast is NaN where the actual value is unknown.
        """

        def forecasts_of(k: int) -> Floats:
            """The forecasts from the origins of fold k."""
            own = self.samples[self.folds[k]]
            return own.forecasts(own.changes - own.terms(self.terms) @ self.coefficients[k])

        return np.concatenate(parallel_map(forecasts_of, range(len(self.folds)), self.threads))


@dataclass(frozen=True, eq=False)
class CrossValidatedBaseline:
    """What a read-out is fitted to: the residuals of a column's `FoldFits` at every origin."""

    samples: Samples
    autoregression: Autoregression
    """The fit to all the samples."""
    folds: list[slice]
    predicted_changes: Floats
    """(origin, step): what `autoregression` predicts for `samples.changes`."""
    residuals: list[Floats]
    """An (origin, step) array for the fit without each fold, and a last one for the fit to all.

    A residual is 0 where the actual value is unknown.
    """
    shared_terms: list[int]
    """The numbers of a read-out's ungated terms: the baseline's, the constant and the level."""
    shared_inputs: Whitened
    """The whitened values of `shared_terms`, which serve every read-out on this baseline."""

    @classmethod
    def fit(cls, column: Column, form: Form, steps: int) -> Self:
        """Fit the autoregressions, and forecast `steps` ahead from every origin with each."""
        fits = FoldFits.of(column, form, steps)
        samples = fits.samples
        shared_terms = sorted({0, 1, *form.terms})
        shared_inputs = Whitened.of(samples.terms(shared_terms))
        terms = samples.terms(fits.terms)
        *of_folds, of_all = fits.coefficients

        def residuals_of(of_fit: Floats) -> Floats:
            """The actual changes minus those that these coefficients predict; 0 where unknown."""
            changes = terms @ of_fit
            return _made_finite(np.subtract(samples.changes, changes, out=changes))

        residuals = parallel_map(residuals_of, of_folds, fits.threads)
        predicted = terms @ of_all
        residuals.append(_made_finite(samples.changes - predicted))
        return cls(
            samples,
            fits.autoregression,
            fits.folds,
            predicted,
            residuals,
            shared_terms,
            shared_inputs,
        )

    @cached_property
    def errors(self) -> Floats:
        """The out-of-fold residuals, as (origin, step) in the scale's unit; 0 where unknown."""
        return np.concatenate([self.residuals[k][fold] for k, fold in enumerate(self.folds)])


def _made_finite(values: Floats) -> Floats:
    """`np.nan_to_num` in place, but faster where nearly all the values are finite."""
    others = ~np.isfinite(values)
    values[others] = np.nan_to_num(values[others])
    return values
