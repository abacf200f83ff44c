"""The cross-validated baseline and read-out, against least squares on whole arrays."""

import numpy as np
import pytest

from fcmlab.forecast.autoregression import Form
from fcmlab.forecast.cross_validation import CrossValidatedBaseline, FoldFits
from fcmlab.forecast.read_out import LocalInputs, fit_read_out
from fcmlab.forecast.windows import Column


def column_of(values):
    return Column(values, np.zeros(len(values), int))


def test_each_fold_is_forecast_by_an_autoregression_fitted_without_it():
    values = np.sin(np.arange(300) / 5) + np.random.default_rng(0).normal(0, 0.2, 300)
    values[100] = np.nan
    baseline = CrossValidatedBaseline.fit(column_of(values), Form(lags=2), steps=2)
    forecasts = FoldFits.of(column_of(values), Form(lags=2), steps=2).out_of_fold_forecasts()
    origins = baseline.samples.origins
    inputs = np.column_stack([np.ones(len(origins)), values[origins], values[origins - 1]])
    actual = np.append(values, np.nan)[origins[:, None] + [1, 2]]

    for k, fold in enumerate(baseline.folds):
        others = np.delete(inputs, fold, axis=0), np.delete(actual[:, 0], fold)
        constant, latest, earlier = np.linalg.lstsq(*others)[0]
        first = inputs @ [constant, latest, earlier]
        second = constant + latest * first + earlier * values[origins]
        predicted = np.where(np.isnan(actual), np.nan, np.column_stack([first, second]))
        np.testing.assert_allclose(forecasts[fold], predicted[fold], atol=1e-9)
        expected = np.nan_to_num(actual - predicted) / baseline.samples.scale.unit
        np.testing.assert_allclose(baseline.residuals[k], expected, atol=1e-9)
        np.testing.assert_allclose(baseline.errors[fold], expected[fold], atol=1e-9)


@pytest.mark.parametrize("informative", [True, False])
def test_a_read_out_lowers_the_out_of_fold_error_only_if_its_gates_hold_information(informative):
    rng = np.random.default_rng(0)
    regimes = rng.integers(20, size=400)
    effects = rng.normal(size=20)[regimes]  # each row's regime shifts the next value
    values = np.roll(effects, 1) + rng.normal(0, 0.1, 400)
    baseline = CrossValidatedBaseline.fit(column_of(values), Form(lags=1), steps=1)
    gates = np.eye(20)[regimes if informative else rng.permutation(regimes)]

    _, errors = fit_read_out(baseline, gates[baseline.samples.origins], LocalInputs(terms=[0]))

    if informative:  # from about 1 to near the noise; the correction is shrunk a little
        assert 0.09 < errors.std() * baseline.samples.scale.unit < 0.15
    else:  # a fit that saw its own fold would gain 5% of the squared error
        assert np.mean(errors**2) > 0.99 * np.mean(baseline.errors**2)
