"""ETS, ARIMA and Theta, estimated by statsmodels.

Models are chosen as in Hyndman and Khandakar (2008), "Automatic time series forecasting". Their
parameters then stay fixed, and only their states follow the later values.
"""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy.signal import lfilter
from statsmodels.tsa.exponential_smoothing.ets import ETSModel
from statsmodels.tsa.forecasting.theta import ThetaModel
from statsmodels.tsa.seasonal import STL, seasonal_decompose
from statsmodels.tsa.statespace.sarimax import SARIMAX
from statsmodels.tsa.statespace.tools import diff
from statsmodels.tsa.stattools import kpss

from fcmlab.dtypes import Floats
from fcmlab.forecast.intervals import RollingForecast
from fcmlab.forecast.methods.contract import AllOrigins, Training

MAX_MODELLED_SEASON = 24  # a longer one has too many states to estimate, and is subtracted instead
STRONG_SEASON = 0.64  # the seasonal strength above which ARIMA takes a seasonal difference

Predict = Callable[[Floats], RollingForecast]
"""A function from the later values to forecasts with intervals, as in `AllOrigins`."""


def ets(training: Training, rng: np.random.Generator) -> AllOrigins:
    """Exponential smoothing, with the error, trend and season that have the lowest AICc."""
    return _fit_standardised(_fit_ets, training)


def arima(training: Training, rng: np.random.Generator) -> AllOrigins:
    """Seasonal ARIMA, with differences chosen by tests and orders by a stepwise search of AICc."""
    return _fit_standardised(_fit_arima, training)


def theta(training: Training, rng: np.random.Generator) -> AllOrigins:
    """The Theta method: simple exponential smoothing plus half the linear trend.

    A season that statsmodels' test confirms is removed first, and restored in the forecasts.
    """
    season, horizon = training.season, training.horizon
    with _ignoring_warnings():
        fitted = ThetaModel(training.values, period=season, deseasonalize=season > 1).fit()
    parts = fitted.forecast_components(season)
    slope, alpha = fitted.params
    multiplies = season > 1 and fitted.model.method.startswith("mul")
    remove, restore = (np.divide, np.multiply) if multiplies else (np.subtract, np.add)
    factors = parts["seasonal"].to_numpy() if season > 1 else np.zeros(1)
    first_level = parts["ses"].iloc[0]

    def predict(later: Floats) -> Floats:
        """Forecasts, as (origin, step), with the smoothed level following the `later` values."""
        origins, steps = np.arange(len(later) + 1)[:, None], np.arange(horizon)
        adjusted = remove(later, np.resize(factors, len(later)))
        levels, _ = lfilter([alpha], [1, alpha - 1], adjusted, zi=[(1 - alpha) * first_level])
        seen = len(training.values) + origins
        trend = slope * (steps + (1 - (1 - alpha) ** seen) / alpha)
        forecast = np.append(first_level, levels)[:, None] + trend / 2
        return np.asarray(restore(forecast, factors[(origins + steps) % season]))

    return AllOrigins(predict)


@contextmanager
def _ignoring_warnings() -> Iterator[None]:
    """Silence warnings. A search tries poor models on purpose, and statsmodels warns of each."""
    with warnings.catch_warnings(action="ignore"):
        yield


def _fit_standardised(fit: Callable[[Training], Predict], training: Training) -> AllOrigins:
    """Call `fit` on the values divided by their standard deviation, and scale its forecasts back.

    The optimisers need values of that size. A season longer than `MAX_MODELLED_SEASON` is
    subtracted first, and added back to the forecasts.
    """
    scale = training.values.std() or 1.0
    values = training.values / scale
    count = len(values)
    season = training.season
    profile = np.zeros(1)  # what is subtracted at each step of the season
    if season > MAX_MODELLED_SEASON:
        profile = seasonal_decompose(values, period=season).seasonal[:season]
        season = 1
    with _ignoring_warnings():
        model = fit(replace(training, values=values - np.resize(profile, count), season=season))

    def predict(later: Floats) -> RollingForecast:
        """The model's forecasts and intervals. Both they and `later` are in the series' units."""
        times = count + np.arange(len(later) + 1)[:, None] + np.arange(training.horizon)
        seasonal = profile[times % len(profile)]
        with _ignoring_warnings():
            forecasts = model(later / scale - seasonal[:-1, 0])
        return RollingForecast(*((part + seasonal) * scale for part in forecasts))

    return AllOrigins(predict)


def best_ets(values: Floats, season: int) -> Any:
    """Fit the candidate ETS models, and return statsmodels' result with the lowest AICc.

    The trend is absent, additive or damped. Multiplicative errors need positive values, and a
    multiplicative season needs multiplicative errors. A `season` of 1 means none.
    """
    forms = [("add", None), ("add", "add"), ("mul", None), ("mul", "add"), ("mul", "mul")]
    # Each form is (error, season), and each trend is (trend, damped).
    trends = [(None, False), ("add", False), ("add", True)]
    fits = [
        ETSModel(values, error, trend, damped, seasonal, season).fit(disp=False)
        for (error, seasonal), (trend, damped) in product(forms, trends)
        if (error == "add" or values.min() > 0) and (seasonal is None or season > 1)
    ]
    return min(fits, key=lambda fit: np.nan_to_num(fit.aicc, nan=np.inf))


def _fit_ets(training: Training) -> Predict:
    """Choose and fit an ETS model, and return the function that forecasts with it.

    Intervals are simulated once, from the end of the training part. Every origin reuses their
    distances from the forecast, in proportion to its own forecast if errors are multiplicative.
    """
    count = len(training.values)
    season = training.season
    steps = np.arange(training.horizon)
    fitted = best_ets(training.values, season)
    form = fitted.model
    paths = fitted.simulate(len(steps), anchor="end", repetitions=2000, rng=0)
    tail = (1 - training.coverage) / 2
    bounds = np.quantile(paths, [tail, 1 - tail], axis=1)
    first = fitted.forecast(len(steps))
    damping = np.cumsum((fitted.damping_trend if form.damped_trend else 1.0) ** (steps + 1))

    def predict(later: Floats) -> RollingForecast:
        """Run the fitted model's states through `later`, and forecast from every origin."""
        values = np.concatenate([training.values, later])
        if form.seasonal == "mul":
            values = np.maximum(values, 1e-9)
        # The kind of error changes no state, and additive errors allow any value.
        model = ETSModel(values, "add", form.trend, form.damped_trend, form.seasonal, season)
        states = model.smooth(fitted.params)
        last = np.arange(count - 1, len(values))[:, None]
        forecast = states.level[last] + damping * (states.slope[last] if form.trend else 0.0)
        if form.seasonal:
            seasonal = states.season[last + 1 + steps % season - season]
            forecast = forecast * seasonal if form.seasonal == "mul" else forecast + seasonal
        size = np.abs(forecast / first) if form.error == "mul" else 1.0
        lower, upper = (forecast + (bound - first) * size for bound in bounds)
        return RollingForecast(forecast, lower, upper)

    return predict


class _Orders(NamedTuple):
    """The orders of a seasonal ARIMA model that the search varies. `constant` is 0 or 1."""

    ar: int
    ma: int
    seasonal_ar: int
    seasonal_ma: int
    constant: int


def best_arima(values: Floats, season: int) -> Any:
    """Search ARIMA orders stepwise by AICc, and return statsmodels' result for the best.

    The differences are chosen first: a seasonal one by the seasonal strength, and others by KPSS
    tests.
    """
    seasonal_differences = int(season > 1 and _seasonal_strength(values, season) > STRONG_SEASON)
    changes = diff(values, 0, seasonal_differences, season)
    differences = 0
    while differences < 2 and np.ptp(changes) > 0 and kpss(changes)[1] < 0.05:
        changes = np.diff(changes)
        differences += 1

    def model(orders: _Orders, **options: Any) -> Any:
        """The unfitted SARIMAX model with these orders."""
        seasonal = orders.seasonal_ar, seasonal_differences, orders.seasonal_ma, season
        return SARIMAX(
            values,
            order=(orders.ar, differences, orders.ma),
            seasonal_order=seasonal if season > 1 else None,
            trend="c" if orders.constant else "n",
            **options,
        )

    @cache
    def estimate(orders: _Orders) -> tuple[float, Any]:
        """Fit a model, and return its AICc and parameters. The AICc is infinite on failure."""
        try:
            fit = model(orders, simple_differencing=True).fit(disp=False, cov_type="none")
        except np.linalg.LinAlgError:
            return np.inf, None
        return np.nan_to_num(fit.aicc, nan=np.inf), fit.params

    max_seasonal = 1 if season > 1 else 0
    max_constant = 1 if differences + seasonal_differences < 2 else 0
    highest = _Orders(5, 5, max_seasonal, max_seasonal, max_constant)
    starts = [(2, 2, 1, 1, 1), (0, 0, 0, 0, 1), (1, 0, 1, 0, 1), (0, 1, 0, 1, 1), (0, 0, 0, 0, 0)]
    moves = [*np.eye(5, dtype=int), np.array([1, 1, 0, 0, 0]), np.array([0, 0, 1, 1, 0])]

    def best_of(candidates: Any) -> _Orders:
        """The candidate orders with the lowest AICc, after clipping each to the allowed range."""
        allowed = (_Orders(*orders) for orders in np.clip(candidates, 0, highest).tolist())
        return min(allowed, key=lambda orders: estimate(orders)[0])

    best, before = best_of(starts), None
    while best != before:
        neighbours = [best + sign * move for move in moves for sign in (1, -1)]
        before = best
        best = best_of([best, *neighbours])
    return model(best).filter(estimate(best)[1], cov_type="none")


def _seasonal_strength(values: Floats, season: int) -> float:
    """The fraction of the detrended variance that the season explains, by an STL decomposition."""
    parts = STL(values, period=season, seasonal=11).fit()
    return float(1 - parts.resid.var() / (parts.resid + parts.seasonal).var())


def _fit_arima(training: Training) -> Predict:
    """Choose and fit an ARIMA model, and return the function that forecasts with it.

    Every origin gets intervals as wide as those from the end of the training part.
    """
    count = len(training.values)
    fitted = best_arima(training.values, training.season)
    first = fitted.get_forecast(training.horizon)
    half_width = first.conf_int(alpha=1 - training.coverage)[:, 1] - first.predicted_mean

    def predict(later: Floats) -> RollingForecast:
        """Run the fitted model's Kalman filter through `later`, and forecast from every origin."""
        filtered = fitted.apply(np.concatenate([training.values, later])).filter_results
        states = filtered.predicted_state[:, count:]
        forecast = []
        for _ in range(training.horizon):
            forecast.append(filtered.design[0, :, 0] @ states)
            states = filtered.transition[:, :, 0] @ states + filtered.state_intercept[:, :1]
        mean = np.column_stack(forecast)
        return RollingForecast(mean, mean - half_width, mean + half_width)

    return predict
