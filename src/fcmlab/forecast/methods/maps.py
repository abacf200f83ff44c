"""Forecasts that come from a fuzzy cognitive map alone. Each takes any learner as `algorithm`."""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from fcmlab.dtypes import Floats
from fcmlab.encoding.splits import root_mean_square
from fcmlab.errors import InputError
from fcmlab.forecast.methods.contract import AllOrigins, Training
from fcmlab.learners.learning import Fit, learn
from fcmlab.problems.measured import measured_problem
from fcmlab.problems.series import series_problem
from fcmlab.validation import Count

RIDGE_REGRESSION = {"use": "least_squares", "ridge": 1e-9}  # the lags of Haar levels are collinear


def defuzzified_map(
    training: Training,
    rng: np.random.Generator,
    map_size: Annotated[int, Field(ge=2)] = 12,
    dimensionality: Count = 2,
    algorithm: Any = None,
) -> AllOrigins:
    """Forecast by iterating a map of fuzzy clusters on its own predictions.

    Each predicted state becomes a value as the mean of the clusters' centres, weighted by
    membership.
    """
    problem = series_problem(training.values, map_size, dimensionality, train_share=1, bias=True)
    fit = learn(problem, algorithm, int(rng.integers(2**31)), training.evaluations)
    encoder = problem.encoder

    def predict(later: Floats) -> Floats:
        """Forecasts, as (origin, step), from the end of training and after each of `later`."""
        values = np.concatenate([training.values[-encoder.coordinates.span :], later])
        points, _ = encoder.coordinates.embed(values, np.zeros(len(values), np.int64))
        states = encoder.transform(points)
        forecast = []
        for _ in range(training.horizon):
            states = fit.map.free_run(states, 1)[:, -1]
            states /= states.sum(axis=1, keepdims=True)
            forecast.append(states @ encoder.clusters.centres[:, 0])
        return np.column_stack(forecast)

    return AllOrigins(predict)


def wavelet_map(
    training: Training,
    rng: np.random.Generator,
    map_size: Annotated[int, Field(ge=2, le=20)] | None = None,
    order: Count | None = None,
    algorithm: Any = None,
) -> AllOrigins:
    """A high-order map whose concepts are the levels of a Haar transform, after Yang and Liu.

    Unless they are given, the size (2 to 7) and the order (2 to 8) are those with the lowest
    one-step error on the last fifth of the training part.
    """
    values = training.values
    seed = int(rng.integers(2**31))
    learner = partial(
        learn, algorithm=algorithm or RIDGE_REGRESSION, seed=seed, evaluations=training.evaluations
    )
    earlier, held_out = np.split(values, [len(values) * 4 // 5])
    shapes = product([map_size] if map_size else range(2, 8), [order] if order else range(2, 9))
    candidates = [
        (size, lags) for size, lags in shapes if 2 * _window_depth(size, lags) < len(earlier)
    ]
    if not candidates:
        raise InputError("the training part is too short for this map; lower map_size or order")

    def validation_error(shape: tuple[int, int]) -> float:
        """The one-step RMSE on the held-out values, for a map of this (size, order)."""
        forecast = _fit_wavelet_map(earlier, *shape, 1, learner)(held_out[:-1])
        return float(root_mean_square(forecast[:, 0] - held_out))

    best = min(candidates, key=validation_error) if len(candidates) > 1 else candidates[0]
    return AllOrigins(_fit_wavelet_map(values, *best, training.horizon, learner))


def haar_levels(values: Floats, count: int) -> Floats:
    """The undecimated Haar transform of a series, as (time, level), with `count` levels.

    The levels are the details at scales 1, 2, 4, ..., and last the smooth remainder. Each row sums
    to the series' value and depends on no later one, so the first 2 ** (count - 1) - 1 times have
    no row.
    """
    smooth, details = values, []
    for level in range(count - 1):
        shift = 2**level
        smoother = (smooth[shift:] + smooth[:-shift]) / 2
        details.append(smooth[shift:] - smoother)
        smooth = smoother
    return np.column_stack([part[-len(smooth) :] for part in (*details, smooth)])


def _window_depth(map_size: int, order: int) -> int:
    """The number of past values that one step of a wavelet map depends on."""
    return int(2 ** (map_size - 1)) - 1 + order


def _fit_wavelet_map(
    values: Floats, map_size: int, order: int, horizon: int, learner: Callable[..., Fit]
) -> Callable[[Floats], Floats]:
    """Learn a wavelet map of one size and order, and return a `predict` for `AllOrigins`.

    `learner` is called with a problem alone, and returns the fit.
    """
    # The training range becomes [-0.5, 0.5], which leaves later values room under tanh's limits.
    middle, spread = (values.max() + values.min()) / 2, np.ptp(values)
    levels = haar_levels((values - middle) / spread, map_size)
    problem = measured_problem(
        levels, train_share=1, scaling="none", transfer="tanh", order=order, bias=True
    )
    fuzzy_map = learner(problem).map

    def predict(later: Floats) -> Floats:
        """The sums of the predicted Haar levels, as (origin, step), in the series' units."""
        recent = np.concatenate([values[-_window_depth(map_size, order) :], later])
        levels = haar_levels((recent - middle) / spread, map_size)
        latest = np.arange(order - 1, len(levels))
        starts = levels[latest[:, None] - np.arange(order)].clip(-1, 1)
        return np.asarray(middle + spread * fuzzy_map.free_run(starts, horizon)[:, 1:].sum(axis=2))

    return predict
