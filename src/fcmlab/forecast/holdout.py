"""The test of a forecaster on the end of its history, after fitting it to the start alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtr

from fcmlab.dtypes import Flags, Floats, Integers
from fcmlab.encoding.splits import root_mean_square, training_rows
from fcmlab.errors import InputError
from fcmlab.forecast.autoregression import Form
from fcmlab.forecast.choosing import Choice, choose
from fcmlab.forecast.history import check_history
from fcmlab.forecast.model import Model
from fcmlab.forecast.parameters import Parameters
from fcmlab.forecast.read_out import Backtest
from fcmlab.forecast.season import bridged
from fcmlab.forecast.training import CrossValidation, build, learn_concepts
from fcmlab.forecast.windows import Column, windows_of
from fcmlab.tables.recording import Recording
from fcmlab.validation import Settings

LEVEL = 0.05  # of the test that the map beats the baseline, over all columns together
LEAST_GAIN = 0.003  # of the baseline's RMSE
LARGE_GAIN = 0.05  # at step 1, from which a series uses the map without a significant gain
FEWEST_ORIGINS = 20  # from which such a gain counts
MOST_STEPS = 1000
MOST_FORECASTS = 2_000_000  # of each method
MOST_BLOCKS = 30
FIXED_FORM = Form(lags=3)


class Verdict(Settings):
    """What the test found of one column's map."""

    steps: int
    """The test covers the steps from 1 to this one."""
    gain: float
    """The fraction of the baseline's RMSE that the map removed."""
    beats_baseline: bool
    """Whether that is beyond chance."""
    significant: bool
    """Whether it also beat a read-out without concepts, so that the gain is the map's."""
    first_gain: float = 0.0
    """As `gain`, at step 1 alone."""
    promising: bool = False
    """Whether it gained overall, and much at step 1 over both rivals. This proves nothing."""


@dataclass(frozen=True, eq=False)
class Holdout:
    """Forecasts from each origin of the test part. Arrays are (origin, column, step)."""

    choice: Choice
    n_training: int
    """The rows that were fitted."""
    n_rows: int
    """Of the whole history, on its grid."""
    origins: Integers
    in_range: Flags
    """(origin, column): where it is False, the baseline stands in for the map."""
    actual: Floats
    forecasts: dict[str, Floats]
    """By method."""
    cross_validations: list[CrossValidation]
    model: Model

    @classmethod
    def of(cls, grid: Recording, parameters: Parameters) -> Self:
        """Fit to the start of `grid` and forecast the rest; an `InputError` if one is too short."""
        complete = np.flatnonzero(grid.complete)
        n_training = training_rows(grid.run[complete], parameters.train_share)
        cut = int(complete[min(n_training, len(complete) - 1)])
        check_history(grid[:cut], fewest=8)
        choice = choose(grid[:cut], parameters)
        concepts = learn_concepts(grid[:cut], parameters, choice)
        model, cross_validations = build(grid[:cut], parameters, choice, concepts)
        ungated, _ = build(
            grid[:cut], parameters.model_copy(update={"gate": "none"}), choice, concepts
        )

        known = Column.all_of(grid)
        columns = list(map(bridged, known, choice.seasons))
        depth = max(model.depth, FIXED_FORM.depth, *(season or 1 for season in choice.seasons))
        lengths = np.min([column.lengths for column in columns], axis=0)
        origins = np.flatnonzero((lengths[:-1] >= model.depth) & grid.joined[1:])
        origins = origins[origins >= cut - 1]
        if len(origins) < 4:
            raise InputError(f"too few test rows have {model.depth} rows before them")
        longest = np.bincount(grid.run[origins]).max()
        steps = int(np.clip(longest // 2, 1, min(parameters.horizon, MOST_STEPS)))
        origins = origins[-max(MOST_FORECASTS // (len(columns) * max(steps, depth)), 2 * steps) :]

        windows = windows_of(columns, origins, depth)
        starts = Column.all_of(grid[:cut])
        forecasts = {"naive": _repeated(windows, [1] * len(columns), steps)}
        if any(choice.seasons):
            forecasts["seasonal naive"] = _repeated(windows, choice.seasons, steps)
        forecasts[str(FIXED_FORM)] = _fixed_autoregression(starts, windows, steps)
        forecasts["linear"] = model.forecast(windows, steps, [False] * len(columns))
        forecasts["no concepts"] = ungated.forecast(windows, steps, [True] * len(columns))
        forecasts["map"] = model.forecast(windows, steps, [True] * len(columns))
        actual = np.stack([column.following(origins, steps) for column in known], axis=1)
        in_range = concepts.in_range(windows[:, :, 0])
        return cls(
            choice,
            n_training,
            len(grid),
            origins,
            in_range,
            actual,
            forecasts,
            cross_validations,
            model,
        )

    @property
    def steps(self) -> int:
        return int(self.actual.shape[2])

    def errors(self, method: str) -> Floats:
        """(column, step): the RMSE."""
        return root_mean_square(self.forecasts[method] - self.actual)

    def against_linear(self, method: str) -> Floats:
        """For each column, the RMSE over the linear baseline's, with every step counting alike."""
        return root_mean_square(self.errors(method) / self._yardstick(), axis=1)

    def _yardstick(self) -> Floats:
        """The baseline's RMSE, or the rounding error of the column if that is more."""
        units = np.array([column.scale.unit for column in self.model.columns])
        return np.asarray(np.maximum(self.errors("linear"), 1e-7 * units[:, None]))

    def p_values(self, rival: str) -> Floats:
        """For each column, a one-sided Diebold-Mariano test that the map beats `rival`.

        Errors overlap, so the test is on the means of blocks of origins.
        """
        theirs, ours = (
            ((self.forecasts[method] - self.actual) / self._yardstick()) ** 2
            for method in (rival, "map")
        )
        saved = np.nanmean(theirs - ours, axis=2)
        count = int(np.clip(len(saved) // max(self.steps, 4), 2, MOST_BLOCKS))
        means = np.array([block.mean(axis=0) for block in np.array_split(saved, count)])
        standard_errors = means.std(axis=0, ddof=1) / np.sqrt(count)
        return np.asarray(stdtr(count - 1, -means.mean(axis=0) / (standard_errors + 1e-150)))

    def verdicts(self) -> list[Verdict]:
        """What the map gained for each column. Bonferroni's correction shares the test's level."""
        level = LEVEL / len(self.choice.forms)
        gains = self.against_linear("linear") - self.against_linear("map")
        beats_baseline = (self.p_values("linear") < level) & (gains > LEAST_GAIN)
        significant = beats_baseline & (self.p_values("no concepts") < level)
        linear, ungated, mapped = (
            self.errors(method)[:, 0] / self._yardstick()[:, 0]
            for method in ("linear", "no concepts", "map")
        )
        promising = (mapped < (1 - LARGE_GAIN) * np.minimum(linear, ungated)) & (gains > LEAST_GAIN)
        # Among a table's many columns, one would often look promising by chance.
        promising &= len(gains) == 1 and len(self.origins) >= FEWEST_ORIGINS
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

    def chosen(self, uses_map: tuple[bool, ...]) -> Floats:
        """Each column's forecasts by the map or by the baseline."""
        return np.where(
            np.array(uses_map)[:, None], self.forecasts["map"], self.forecasts["linear"]
        )

    def one_step(self, uses_map: tuple[bool, ...]) -> Floats:
        """(row, column): the forecast of each row of the history, or NaN if it was not tested."""
        forecasts = np.full((self.n_rows, len(uses_map)), np.nan)
        forecasts[self.origins + 1] = self.chosen(uses_map)[:, :, 0]
        return forecasts

    def covered(self, uses_map: tuple[bool, ...], coverage: float) -> Floats:
        """(column, step): the fraction of the test values that their intervals held."""
        fractions, forecasts = [], self.chosen(uses_map)
        for k, column in enumerate(self.model.columns):
            actual, variances = self.actual[:, k], column.baseline.error_variances(self.steps)
            intervals = self.cross_validations[k].intervals(uses_map[k])
            lower, upper = intervals.bounds(
                forecasts[:, k], coverage, actual[:, 0], variances, self.in_range[:, k]
            )
            held = (lower <= actual) & (actual <= upper)
            fractions.append(held.sum(axis=0) / np.maximum(np.isfinite(actual).sum(axis=0), 1))
        return np.array(fractions)


def _repeated(windows: Floats, seasons: Sequence[int | None], steps: int) -> Floats:
    """The seasonal naive forecast, which repeats the last season; NaN where there is none."""
    forecasts = np.full((*windows.shape[:2], steps), np.nan)
    for k, season in enumerate(seasons):
        if season:
            forecasts[:, k] = windows[:, k, season - 1 - np.arange(steps) % season]
    return forecasts


def _fixed_autoregression(columns: list[Column], windows: Floats, steps: int) -> Floats:
    """The forecasts of a short autoregression with nothing chosen, as a yardstick."""
    forecasts = np.full((*windows.shape[:2], steps), np.nan)
    for k, column in enumerate(columns):
        if len(column.origins(FIXED_FORM.depth)) > len(FIXED_FORM.terms):
            backtest = Backtest.of(column, FIXED_FORM, 1, 1)
            scale, coefficients = backtest.samples.scale, backtest.baseline.ahead(steps)
            changes = scale.terms(windows[:, k], FIXED_FORM.terms) @ coefficients
            forecasts[:, k] = windows[:, k, :1] + scale.unit * changes
    return forecasts
