"""The holdout test: fit to the start of a history, and compare forecasts of the rest.

The map is compared with the linear baseline and with simpler methods. The result is reported, and
decides whether forecasts use the map.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import stdtr

from fcmlab.dtypes import Flags, Floats, Integers
from fcmlab.encoding.splits import root_mean_square, training_rows
from fcmlab.errors import InputError
from fcmlab.forecast.autoregression import Form
from fcmlab.forecast.choosing import Choice, choose
from fcmlab.forecast.cross_validation import FoldFits
from fcmlab.forecast.history import check_history
from fcmlab.forecast.model import Model
from fcmlab.forecast.parameters import Parameters
from fcmlab.forecast.season import interpolate_short_holes
from fcmlab.forecast.training import OutOfFoldForecasts, train_models
from fcmlab.forecast.windows import Column, repeat_last_season, windows_of
from fcmlab.tables.recording import Recording
from fcmlab.validation import Settings

SIGNIFICANCE_LEVEL = 0.05  # of the test that the map beats the baseline, over all columns together
MIN_GAIN = 0.003  # a smaller fraction of the baseline's RMSE counts as no gain
LARGE_GAIN = 0.05  # with this gain at step 1, a series uses the map even if it is not significant
MIN_ORIGINS = 20  # that the test needs for a large gain to count
MAX_TESTED_STEPS = 1000
MAX_TESTED_FORECASTS = 2_000_000  # of each method
MAX_BLOCKS = 30  # of origins, in the t-test
FIXED_FORM = Form(lags=3)  # a reference for the reader, with nothing chosen from the data


class Verdict(Settings):
    """The result of the holdout test for one column: whether the map improved its forecasts."""

    steps: int
    """The test covers the steps from 1 to this one."""
    gain: float
    """The fraction of the baseline's RMSE that the map removed."""
    beats_baseline: bool
    """Whether the gain over the baseline is statistically significant."""
    significant: bool
    """Whether the map also significantly beat a read-out without concepts."""
    first_gain: float = 0.0
    """As `gain`, at step 1 alone."""
    promising: bool = False
    """Whether it gained overall, and by `LARGE_GAIN` over both rivals at step 1. Not a test."""


@dataclass(frozen=True, eq=False)
class Holdout:
    """Several methods' forecasts from each origin of the test part, and the actual values."""

    choice: Choice
    """The result of model selection on the training part."""
    n_training: int
    """The number of complete rows in the training part."""
    n_rows: int
    """The number of rows in the grid of both parts."""
    origins: Integers
    in_range: Flags
    """(origin, column): where it is False, the baseline stands in for the map."""
    actual: Floats
    """(origin, column, step)"""
    forecasts: dict[str, Floats]
    """For the name of each method, its forecasts as (origin, column, step)."""
    out_of_fold: list[OutOfFoldForecasts]
    """For each column, the forecasts within the training part that calibrate its intervals."""
    model: Model

    @classmethod
    def of(cls, grid: Recording, parameters: Parameters) -> Self:
        """Choose and fit a model on the first `train_share` of `grid`, and forecast the rest.

        Raises an `InputError` if either part is too short, or a column is constant in the first.
        """
        complete = np.flatnonzero(grid.complete)
        n_training = training_rows(grid.run[complete], parameters.train_share)
        cut = int(complete[min(n_training, len(complete) - 1)])
        training = grid[:cut]
        check_history(training, fewest=8)
        choice = choose(training, parameters)
        trained = train_models(training, parameters, choice, [parameters.gate, "none"])
        model, out_of_fold = trained[parameters.gate]
        ungated, _ = trained["none"]

        observed = Column.all_of(grid)
        columns = list(map(interpolate_short_holes, observed, choice.seasons))
        depth = max(model.depth, FIXED_FORM.depth, *(season or 1 for season in choice.seasons))
        lengths = np.min([column.known_lengths for column in columns], axis=0)
        origins = np.flatnonzero((lengths[:-1] >= model.depth) & grid.follows_previous[1:])
        origins = origins[origins >= cut - 1]
        if len(origins) < 4:
            raise InputError(f"too few test rows have {model.depth} rows before them")
        longest = np.bincount(grid.run[origins]).max()
        steps = int(np.clip(longest // 2, 1, min(parameters.horizon, MAX_TESTED_STEPS)))
        max_origins = max(MAX_TESTED_FORECASTS // (len(columns) * max(steps, depth)), 2 * steps)
        origins = origins[-max_origins:]

        windows = windows_of(columns, origins, depth)
        forecasts = {"naive": _seasonal_naive(windows, [1] * len(columns), steps)}
        if any(choice.seasons):
            forecasts["seasonal naive"] = _seasonal_naive(windows, choice.seasons, steps)
        forecasts[str(FIXED_FORM)] = _fixed_autoregression(Column.all_of(training), windows, steps)
        forecasts["linear"] = model.forecast(windows, steps, [False] * len(columns))
        forecasts["no concepts"] = ungated.forecast(windows, steps, [True] * len(columns))
        forecasts["map"] = model.forecast(windows, steps, [True] * len(columns))
        return cls(
            choice=choice,
            n_training=n_training,
            n_rows=len(grid),
            origins=origins,
            in_range=model.concepts.in_range(windows[:, :, 0]),
            actual=np.stack([column.following(origins, steps) for column in observed], axis=1),
            forecasts=forecasts,
            out_of_fold=out_of_fold,
            model=model,
        )

    @property
    def steps(self) -> int:
        """The number of steps ahead that were tested."""
        return int(self.actual.shape[2])

    def rmse(self, method: str) -> Floats:
        """The RMSE of one of the methods in `forecasts`, as (column, step)."""
        return root_mean_square(self.forecasts[method] - self.actual)

    def relative_rmse(self, method: str) -> Floats:
        """For each column, the root mean square over the steps of `rmse` over the baseline's."""
        return root_mean_square(self.rmse(method) / self._baseline_rmse, axis=1)

    @cached_property
    def _baseline_rmse(self) -> Floats:
        """The baseline's RMSE as (column, step), kept above rounding error to be a safe divisor."""
        units = np.array([column.scale.unit for column in self.model.columns])
        return np.asarray(np.maximum(self.rmse("linear"), 1e-7 * units[:, None]))

    def block_t_test(self, rival: str) -> Floats:
        """For each column, the one-sided p-value of a t-test that the map beats `rival`.

        `rival` is a key of `forecasts`. The loss at an origin is its squared error over the
        baseline's mean squared error, averaged over all steps. Neighbouring origins have correlated
        losses, so the test is on the mean differences of up to `MAX_BLOCKS` blocks of origins (the
        method of batch means). Forecast studies use the Diebold-Mariano test instead, which is for
        one horizon and sums autocovariances.
        """
        rival_losses = ((self.forecasts[rival] - self.actual) / self._baseline_rmse) ** 2
        map_losses = ((self.forecasts["map"] - self.actual) / self._baseline_rmse) ** 2
        differences = np.nanmean(rival_losses - map_losses, axis=2)
        count = int(np.clip(len(differences) // max(self.steps, 4), 2, MAX_BLOCKS))
        means = np.array([block.mean(axis=0) for block in np.array_split(differences, count)])
        standard_errors = means.std(axis=0, ddof=1) / np.sqrt(count)
        return np.asarray(stdtr(count - 1, -means.mean(axis=0) / (standard_errors + 1e-150)))

    def verdicts(self) -> list[Verdict]:
        """Each column's `Verdict` on the map, with Bonferroni's correction over the columns."""
        level = SIGNIFICANCE_LEVEL / len(self.choice.forms)
        gains = self.relative_rmse("linear") - self.relative_rmse("map")
        beats_baseline = (self.block_t_test("linear") < level) & (gains > MIN_GAIN)
        significant = beats_baseline & (self.block_t_test("no concepts") < level)
        linear, ungated, mapped = (
            self.rmse(method)[:, 0] / self._baseline_rmse[:, 0]
            for method in ("linear", "no concepts", "map")
        )
        promising = (mapped < (1 - LARGE_GAIN) * np.minimum(linear, ungated)) & (gains > MIN_GAIN)
        # Among a table's many columns, one would often look promising by chance.
        promising &= len(gains) == 1 and len(self.origins) >= MIN_ORIGINS
        return [
            Verdict(
                steps=self.steps,
                gain=gains[k],
                beats_baseline=beats_baseline[k],
                significant=significant[k],
                first_gain=linear[k] - mapped[k],
                promising=promising[k],
            )
            for k in range(len(gains))
        ]

    def chosen_forecasts(self, uses_map: tuple[bool, ...]) -> Floats:
        """(origin, column, step): the map's forecasts where `uses_map`, else the baseline's."""
        return np.where(
            np.array(uses_map)[:, None], self.forecasts["map"], self.forecasts["linear"]
        )

    def one_step_forecasts(self, uses_map: tuple[bool, ...], from_end: Integers) -> Floats:
        """The one-step forecasts of some rows, as (row, column); NaN for those not tested.

        `from_end` numbers the rows with -1 for the last, and may reach before the grid's start.
        """
        forecasts = np.full((max(self.n_rows, -from_end.min()), len(uses_map)), np.nan)
        forecasts[self.origins + 1 - self.n_rows] = self.chosen_forecasts(uses_map)[:, :, 0]
        return forecasts[from_end]

    def empirical_coverage(self, uses_map: tuple[bool, ...], coverage: float) -> Floats:
        """The fraction of test values inside their interval, as (column, step).

        `coverage` is the fraction that the intervals are meant to hold.
        """
        forecasts = self.chosen_forecasts(uses_map)
        fractions = []
        for k, column in enumerate(self.model.columns):
            actual = self.actual[:, k]
            variances = column.baseline.error_variances(self.steps)
            intervals = self.out_of_fold[k].intervals(uses_map[k])
            lower, upper = intervals.bounds(
                forecasts[:, k], coverage, actual[:, 0], variances, self.in_range[:, k]
            )
            held = (lower <= actual) & (actual <= upper)
            fractions.append(held.sum(axis=0) / np.maximum(np.isfinite(actual).sum(axis=0), 1))
        return np.array(fractions)


def _seasonal_naive(windows: Floats, seasons: Sequence[int | None], steps: int) -> Floats:
    """Seasonal naive forecasts, as (origin, column, step); NaN for a column without a season."""
    forecasts = np.full((*windows.shape[:2], steps), np.nan)
    for k, season in enumerate(seasons):
        if season:
            forecasts[:, k] = repeat_last_season(windows[:, k], season, steps)
    return forecasts


def _fixed_autoregression(columns: list[Column], windows: Floats, steps: int) -> Floats:
    """Fit `FIXED_FORM` to each of the training `columns`, and forecast from `windows`.

    The result is (origin, column, step), with NaN for a column that is too short to fit.
    """
    forecasts = np.full((*windows.shape[:2], steps), np.nan)
    for k, column in enumerate(columns):
        if len(column.origins(FIXED_FORM.depth)) > len(FIXED_FORM.terms):
            fits = FoldFits.of(column, FIXED_FORM, steps=1)
            scale = fits.samples.scale
            coefficients = fits.autoregression.multistep_coefficients(steps)
            changes = scale.terms(windows[:, k], FIXED_FORM.terms) @ coefficients
            forecasts[:, k] = windows[:, k, :1] + scale.unit * changes
    return forecasts
