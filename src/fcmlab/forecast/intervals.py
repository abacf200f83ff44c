"""Prediction intervals for any forecaster, calibrated for each step on the errors of a backtest.

An error is modelled as a draw from its step's distribution, times a scale. The scale has two
factors: a power of the forecast's level (its absolute value), and a function of the recent size,
which is a moving average of the absolute one-step errors. The backtest decides how much each factor
counts.
"""

from typing import Annotated, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import Field, model_validator
from scipy.special import ndtr, ndtri, stdtrit

from fcmlab.dtypes import Floats, Integers
from fcmlab.errors import InputError
from fcmlab.forecast.arrays import Array
from fcmlab.validation import NonNegative, Positive, Settings

NORMAL_SCORES = np.linspace(-3.5, 3.5, 29)  # quantiles are kept at the probabilities of these z
MAX_COVERAGE = 0.9995  # about what lies between the outermost of those quantiles
# The values that are tried for `Intervals.power`, `forgetting` and `responses`.
POWERS = (0.0, 0.5, 1.0)
FORGETTING = (0.01, 0.04, 0.15)
RESPONSES = (0.0, 0.3, 0.6, 0.8, 0.95)
LEVEL_FLOOR = 0.05  # of the usual level, so that a forecast of 0 still has errors
ONE_SIGNED = 0.999  # the mean value over the mean size, from which errors may follow the level
LEVEL_EVIDENCE = 1.92  # in log-likelihood at step 1: a likelihood-ratio test at 5%
SHAPE_ERRORS = 40  # independent errors at which their own shape counts as much as the normal one
MAX_ORIGINS = 5000  # calibration uses the latest origins, up to so many


class RollingForecast(NamedTuple):
    """Forecasts from consecutive origins, and the bounds of their intervals.

    Each array is (origin, step), or for a table (origin, step, column).
    """

    forecast: Floats
    lower: Floats
    upper: Floats


class Intervals(Settings):
    """The distribution of a forecaster's errors at each step ahead, which gives its intervals.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> actual = rng.normal(size=(4000, 1))
    >>> intervals = Intervals.fit(np.zeros((4000, 1)), actual)
    >>> lower, upper = intervals.bounds(np.zeros((1, 1)), coverage=0.9)
    >>> round(float(upper[0, 0] - lower[0, 0]))
    3
    """

    quantiles: Array
    """(normal score, step): the quantiles of the errors divided by their scale."""
    responses: Array
    """For each step, the fraction of the scale that is proportional to the recent size."""
    power: Annotated[float, Field(ge=0, le=1)] = 0.0
    """Errors are proportional to this power of the level."""
    usual_level: Positive = 1.0
    """The level that others are measured against: the backtest's mean absolute value."""
    lowest_level: NonNegative = 0.0
    """A lower level counts as this one, since the backtest held none so low."""
    floor: Positive = LEVEL_FLOOR
    """Added to every level, as a fraction of the usual one."""
    usual_size: Positive = 1.0
    """The mean absolute one-step error at the usual level."""
    forgetting: Annotated[float, Field(gt=0, le=1)] = 1.0
    """The weight of the newest error in the recent size."""
    recent_size: NonNegative = 1.0
    """The recent size after the last error seen, as a multiple of `usual_size`."""

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        """Require at least one step, and for each a response and a quantile per normal score."""
        if self.quantiles.shape != (len(NORMAL_SCORES), self.responses.size or -1):
            raise ValueError("its arrays do not fit each other")
        return self

    @classmethod
    def fit(cls, forecasts: ArrayLike, actual: ArrayLike, widening: float = 1.0) -> Self:
        """Calibrate on a backtest.

        Parameters
        ----------
        forecasts, actual : arrays of shape (n_origins, n_steps)
            For consecutive origins in time order, with NaN where unknown. The forecasts should be
            of values that the forecaster was not fitted to.
        widening : float
            A factor on the errors, if the backtest is known to flatter the forecaster.

        Returns
        -------
        Intervals
        """
        forecasts = np.asarray(forecasts, np.float64)[-MAX_ORIGINS:]
        actual = np.asarray(actual, np.float64)[-MAX_ORIGINS:]
        # Steps with too few errors are left out, and `bounds` extrapolates to them.
        steps = int(np.cumprod(np.isfinite(actual - forecasts).sum(axis=0) >= 2).sum())
        if not steps:
            raise InputError("the backtest has too few errors for an interval; use more origins")
        forecasts, actual = forecasts[:, :steps], actual[:, :steps]
        errors = actual - forecasts

        model = cls(quantiles=np.zeros((len(NORMAL_SCORES), steps)), responses=np.zeros(steps))
        model = model._fit_level_factor(forecasts, actual)
        errors = errors / model._level_factor(forecasts)
        model = model._with(usual_size=float(np.nanmean(np.abs(errors[:, 0]))) or 1e-300)

        fits = [model._with(forgetting=each)._fit_responses(errors) for each in FORGETTING]
        model, _ = min(fits, key=lambda fit: fit[1])
        sizes = model._recent_sizes(errors[:, 0])
        errors = errors / model._recent_size_factor(sizes[:-1], steps)
        quantiles = np.column_stack(
            [_estimate_quantiles(errors[:, k], k + 1) for k in range(steps)]
        )
        return model._with(quantiles=widening * quantiles, recent_size=float(sizes[-1]))

    def bounds(
        self,
        forecasts: ArrayLike,
        coverage: float = 0.9,
        actual: ArrayLike = (),
        variances: Floats | None = None,
    ) -> tuple[Floats, Floats]:
        """The intervals around forecasts from the origins that follow the backtest.

        Parameters
        ----------
        forecasts : array of shape (n_origins, n_steps)
        coverage : float
            The chance that an interval holds its value, up to 0.9995.
        actual : array of shape (n_origins,), optional
            The value one step after each origin. Its error adapts the later origins' intervals.
        variances : array of shape (n_steps,), optional
            The errors' relative variance at each step, by which intervals grow beyond the
            calibrated steps. By default it is proportional to the step.

        Returns
        -------
        lower, upper : arrays of shape (n_origins, n_steps)
        """
        if not 0 < coverage <= MAX_COVERAGE:
            raise InputError(
                f"coverage must be between 0 and {MAX_COVERAGE}, such as 0.9; got {coverage}"
            )
        forecasts = np.asarray(forecasts, np.float64)
        steps = forecasts.shape[1]
        calibrated = np.minimum(np.arange(steps), len(self.responses) - 1)
        variances = np.arange(1.0, steps + 1) if variances is None else variances
        sizes = self._recent_sizes_of_forecasts(forecasts[:, 0], actual)[: len(forecasts)]
        scales = self._level_factor(forecasts) * self._recent_size_factor(sizes, steps)
        scales *= np.sqrt(variances / variances[calibrated])
        score = ndtri((1 + coverage) / 2)
        low, high = np.transpose(
            [np.interp([-score, score], NORMAL_SCORES, errors) for errors in self.quantiles.T]
        )
        return (
            forecasts + scales * np.minimum(low, 0)[calibrated],
            forecasts + scales * np.maximum(high, 0)[calibrated],
        )

    def widening(self, delays: Integers, steps: int) -> Floats:
        """The interval's width at step + delay, divided by its width at step, as (delay, step).

        This is the cost of forecasting from a last known value that is `delay` steps old. Steps
        beyond the calibrated ones count as the last calibrated step.
        """
        middle = len(NORMAL_SCORES) // 2
        last = len(self.responses) - 1
        widths = self.quantiles[middle + 6] - self.quantiles[middle - 6] + 1e-300  # at z = ±1.5
        ahead = np.arange(steps)
        later = widths[np.minimum(ahead + delays[:, None], last)]
        return np.asarray(later / widths[np.minimum(ahead, last)])

    def updated(self, forecasts: Floats, actual: Floats) -> Self:
        """A copy whose `recent_size` takes in the errors of these one-step forecasts."""
        return self._with(recent_size=float(self._recent_sizes_of_forecasts(forecasts, actual)[-1]))

    def _with(self, **changes: object) -> Self:
        """A copy with these fields changed."""
        return self.model_copy(update=changes)

    def _fit_level_factor(self, forecasts: Floats, actual: Floats) -> Self:
        """A copy whose scale grows with the level as the backtest's errors do.

        The power stays 0 if the values have both signs, or a likelihood-ratio test finds no growth.
        """
        levels = np.abs(actual[~np.isnan(actual)])
        if not abs(np.nansum(actual)) > ONE_SIGNED * levels.sum():
            return self
        errors = actual - forecasts
        usual = float(levels.mean())
        model = self._with(usual_level=usual, lowest_level=float(levels.min()) / 2)
        # A series that spans orders of magnitude needs a floor far below its usual level.
        floors = LEVEL_FLOOR, min(float(levels[levels > 0].min()) / usual, LEVEL_FLOOR)
        trials = [model._with(power=power, floor=floor) for power in POWERS for floor in floors]
        costs = np.array([_laplace_cost(errors, each._level_factor(forecasts)) for each in trials])
        # The first trial ignores the level. A power that fits by chance fails at new levels.
        evidence = (costs[0, 0] - costs[:, 0].min()) * np.isfinite(errors[:, 0]).sum()
        if evidence > LEVEL_EVIDENCE:
            return trials[int(np.argmin([_total_cost(each) for each in costs]))]
        return model

    def _level_factor(self, forecasts: Floats) -> Floats:
        """The factor on the errors' scale for the level of each forecast."""
        levels = np.maximum(np.abs(forecasts), self.lowest_level) / self.usual_level + self.floor
        return np.asarray(levels**self.power)

    def _recent_size_factor(self, sizes: Floats, steps: int) -> Floats:
        """The factor on the errors' scale for each origin's recent size, as (origin, step)."""
        responses = self.responses[np.minimum(np.arange(steps), len(self.responses) - 1)]
        return np.asarray(1 + responses * (sizes[:, None] - 1))

    def _recent_sizes_of_forecasts(self, forecasts: Floats, actual: ArrayLike) -> Floats:
        """`_recent_sizes` of the errors of one-step forecasts, each divided by its level factor.

        If `actual` is shorter than `forecasts`, the remaining errors count as unknown.
        """
        known = np.full(len(forecasts), np.nan)
        actual = np.asarray(actual, np.float64)[: len(known)]
        known[: len(actual)] = actual
        return self._recent_sizes((known - forecasts) / self._level_factor(forecasts))

    def _recent_sizes(self, errors: Floats) -> Floats:
        """The recent size before each of these one-step errors, and once more after the last.

        It is an exponential moving average of |error| / `usual_size`, which starts from
        `recent_size` and skips NaN.
        """
        sizes = pd.Series(np.append(self.recent_size, np.abs(errors) / self.usual_size))
        return sizes.ewm(alpha=self.forgetting, adjust=False, ignore_na=True).mean().to_numpy()

    def _fit_responses(self, errors: Floats) -> tuple[Self, float]:
        """A copy whose `responses` best fit `errors`, (origin, step), and its `_total_cost`."""
        sizes = self._recent_sizes(errors[:, 0])[:-1, None]
        costs = np.array(
            [_laplace_cost(errors, 1 + response * (sizes - 1)) for response in RESPONSES]
        )
        responses = np.array(RESPONSES)[costs.argmin(axis=0)]
        return self._with(responses=responses), _total_cost(costs.min(axis=0))


def _laplace_cost(errors: Floats, scales: Floats) -> Floats:
    """For each step, the mean negative log-likelihood of the errors, up to a constant.

    The errors, (origin, step), are taken to be Laplace-distributed, with widths proportional to
    `scales`.
    """
    known = ~np.isnan(errors)
    sizes = np.mean(np.abs(errors) / scales, axis=0, where=known)
    log_scales = np.mean(np.broadcast_to(np.log(scales), errors.shape), axis=0, where=known)
    return np.asarray(np.log(sizes + 1e-300) + log_scales)


def _total_cost(costs: Floats) -> float:
    """Sum the costs, step k with weight 1/k, since later steps have fewer independent errors."""
    return float(np.sum(costs / np.arange(1, len(costs) + 1)))


def _estimate_quantiles(errors: Floats, step: int) -> Floats:
    """Estimate a future error's quantiles at `NORMAL_SCORES`, from past errors `step` steps ahead.

    Errors from origins under `step` rows apart are correlated, and so count as fewer independent
    errors. The fewer they count as, the more the empirical quantiles are blended with those of
    Student's t.
    """
    errors = errors[~np.isnan(errors)]
    unit = np.abs(errors).max()
    if unit == 0:
        return np.zeros(len(NORMAL_SCORES))
    errors = errors / unit
    total = errors @ errors
    correlations = np.array([errors[lag:] @ errors[:-lag] / total for lag in range(1, step)])
    independent = len(errors) / (1 + 2 * np.sum(correlations**2))
    # Halved, as a short backtest understates the correlations, and its scale was fitted too.
    freedom = max(independent / 2, 2.0)

    probabilities = ndtr(NORMAL_SCORES)
    deviation = np.sqrt(total / len(errors))
    own = np.quantile(errors, probabilities)
    # A sample says little about quantiles that few of its members lie beyond.
    support = independent * np.minimum(probabilities, 1 - probabilities) / 0.05
    trust = support / (support + SHAPE_ERRORS)
    student = deviation * stdtrit(freedom, probabilities)
    widening = stdtrit(freedom, 0.95) / ndtri(0.95)
    return np.asarray(unit * np.sort(trust * own * widening + (1 - trust) * student))
