"""`Forecaster`, the public interface to forecasting, which follows scikit-learn's conventions."""

import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self

import numpy as np
from threadpoolctl import threadpool_limits

from fcmlab.encoding.splits import root_mean_square
from fcmlab.errors import InputError, check_choice, unknown_word_error
from fcmlab.forecast.choosing import Choice, choose_baselines, with_layout
from fcmlab.forecast.concepts import Gate
from fcmlab.forecast.containers import align_with_history, container_of, labels_of, to_container
from fcmlab.forecast.cross_validation import CrossValidatedBaseline, threads_for_regression
from fcmlab.forecast.fitted import Fitted, Predictor
from fcmlab.forecast.history import training_grid, without_spikes
from fcmlab.forecast.holdout import Holdout
from fcmlab.forecast.intervals import RollingForecast
from fcmlab.forecast.lag_selection import MAX_CHOSEN_LAGS
from fcmlab.forecast.parameters import Parameters, checked_horizon
from fcmlab.forecast.saving import read_model, write_model
from fcmlab.forecast.season import interpolation_notes
from fcmlab.forecast.summary import summarize
from fcmlab.forecast.training import fit_first_baseline
from fcmlab.maps.fuzzy_map import FuzzyMap
from fcmlab.tables.limits import check_count
from fcmlab.tables.recording import Recording, as_recording_with_missing
from fcmlab.validation import validated

MAX_FORECASTS = 100_000_000  # origins × steps × columns


class NotFittedError(InputError, AttributeError):
    """Raised on using a forecaster before `fit`. As an `AttributeError`, it suits `hasattr`."""


class Forecaster:
    """Forecast one series, or the columns of a table, with a fuzzy cognitive map.

    An autoregression is the baseline. The map predicts the next state of its concepts, and each
    concept weighs a local linear model that corrects the baseline. Parameters left at None are
    chosen from the history.

    Parameters
    ----------
    map_size, dimensionality, spacing : int, optional
        A series' concepts: how many there are, how many values make up a point, and how many
        steps apart those lie.
    horizon : int, default=12
        Choices are made, and the map is tested, for the steps up to this one.
    season : int, optional
        The steps in a season; 1 for none.
    lags : int, optional
        Fixes the baseline as AR(lags).
    use_map : bool, optional
        By default, forecasts use the map if its gain in a test is significant, or large.
    gate : {"predicted", "present", "none"}, default="predicted"
        What weighs the local models: the states that the map predicts; the present states, so that
        no edge plays a part; or nothing, which leaves a single linear correction.
    train_share : float, default=0.7
        The fraction of the history that is fitted for that test.
    algorithm, evaluations, seed
        As for `fcmlab.learn`.

    Attributes
    ----------
    map_ : FuzzyMap
    uses_map_ : bool
    map_size_, dimensionality_ : int
    season_ : int or None

    Examples
    --------
    >>> model = Forecaster().fit([10 + t + 5 * (t % 4 == 0) for t in range(60)])
    >>> model.predict(horizon=3).round(1).tolist()
    [75.0, 71.0, 72.0]
    """

    def __init__(
        self,
        map_size: int | None = None,
        dimensionality: int | None = None,
        *,
        horizon: int = 12,
        season: int | None = None,
        spacing: int | None = None,
        lags: int | None = None,
        use_map: bool | None = None,
        gate: Gate = "predicted",
        train_share: float = 0.7,
        algorithm: Any = "gauss_newton",
        evaluations: int = 20_000,
        seed: int = 0,
    ) -> None:
        self.map_size = map_size
        self.dimensionality = dimensionality
        self.horizon = horizon
        self.season = season
        self.spacing = spacing
        self.lags = lags
        self.use_map = use_map
        self.gate = gate
        self.train_share = train_share
        self.algorithm = algorithm
        self.evaluations = evaluations
        self.seed = seed

    # On systems this small, BLAS threads cost more than they save, and would change the last bits.
    @threadpool_limits.wrap(1, "blas")  # type: ignore[untyped-decorator]
    def fit(self, history: Any, y: None = None) -> Self:
        """Choose a model, test it on the end of the history, and then fit it to the whole.

        A history too short to split is not tested. Lone extreme outliers are treated as missing,
        and only the last 30,000 complete rows are fitted.

        Parameters
        ----------
        history : array, list, Series or DataFrame
            In time order. NaN and breaks in the calendar are holes.

        Returns
        -------
        self
        """
        if y is not None:
            raise InputError("a Forecaster learns from the history alone; call fit(history)")
        parameters = validated(Parameters, self.get_params())
        given = as_recording_with_missing(history)
        rows = without_spikes(given)
        grid = training_grid(rows)
        parameters.check_for_fit(len(grid.columns))
        holdout, choice, first_baseline = _test_and_choose(grid, parameters)
        verdicts = holdout.verdicts() if holdout else []
        container, labels = container_of(history), labels_of(history, rows)
        self._fitted = Fitted.train(
            rows, parameters, choice, verdicts, container, labels, first_baseline
        )
        self.holdout_ = holdout

        n_shown = len(getattr(history, "attrs", {}).get("notes", ()))  # when the file was read
        notes = list(given.notes[n_shown:])
        if parameters.use_map is None and not self.uses_map_:
            notes.append(self.summary())
        for note in notes:
            logging.getLogger(__name__).warning("note: %s", note)
        # On another logger, since `fcmlab fit` silences the one above and must show these.
        for note in [*rows.notes[len(given.notes) :], *interpolation_notes(grid, choice.seasons)]:
            logging.getLogger("fcmlab.forecast.history").warning("note: %s", note)
        return self

    @threadpool_limits.wrap(1, "blas")  # type: ignore[untyped-decorator]
    def refit(self, history: Any) -> Self:
        """Fit to another history, such as a longer one, without choosing or testing again.

        The seasons, the baselines' terms, the number of concepts and whether the map is used all
        stay as the last `fit` left them. Returns self.
        """
        fitted = self.fitted_
        rows = without_spikes(align_with_history(fitted, history, same_calendar=False))
        container, labels = container_of(history), labels_of(history, rows)
        self._fitted = Fitted.train(
            rows, fitted.parameters, fitted.choice, fitted.verdicts, container, labels
        )
        return self

    def predict(self, horizon: int = 1, after: Any = None) -> Any:
        """Forecast the next values.

        Parameters
        ----------
        horizon : int, default=1
            The number of steps.
        after : array, list, Series or DataFrame, optional
            Newer values, from whose end the forecast starts. They may overlap the history if both
            have times. The forecaster does not keep them.

        Returns
        -------
        array, Series or DataFrame
            Like the history, with the next times as its index.
        """
        return self._predict_with_bounds(horizon, None, after)[0]

    def predict_interval(
        self, horizon: int = 1, coverage: float = 0.9, after: Any = None
    ) -> tuple[Any, Any]:
        """Bounds that should hold each of the next values with the chance `coverage`.

        Parameters
        ----------
        horizon, after
            As for `predict`.
        coverage : float, default=0.9
            At most 0.9995.

        Returns
        -------
        lower, upper
            Each like the result of `predict`.
        """
        _, lower, upper = self._predict_with_bounds(horizon, coverage, after)
        return lower, upper

    def predict_rolling(
        self, later_values: Any, horizon: int = 1, coverage: float = 0.9
    ) -> RollingForecast:
        """Forecast from just before each of the values that follow the history, without refitting.

        Parameters
        ----------
        later_values : array, list, Series or DataFrame
        horizon : int, default=1
        coverage : float, default=0.9

        Returns
        -------
        forecast, lower, upper : arrays of shape (n_later, horizon)
            Row i has seen the history and the first i later values, so `[i, h]` is a forecast of
            `later_values[i + h]`. Steps are steps in time, so a gap in the times shifts that match.
            With several columns, the arrays have a third axis for the columns.
        """
        later = align_with_history(self.fitted_, later_values)
        horizon = checked_horizon(horizon)
        check_count(later.values.size * horizon, MAX_FORECASTS, "forecasts", "ask for fewer")
        parts = self.fitted_.forecast_rolling(later, horizon, coverage)
        return RollingForecast(*(parts[..., 0] if len(later.columns) == 1 else parts))

    def predict_one_step(self, later_values: Any, method: Predictor = "chosen") -> Any:
        """Predict each of the values that follow the history, from the values before it alone.

        The result has the type and the index of `later_values`, in time order, and the first value
        of a new run gets NaN. `method` may be "linear" or "map" to force that model, whichever the
        test chose.
        """
        check_choice("method", method, Predictor)
        later = align_with_history(self.fitted_, later_values)
        forecasts = self.fitted_.forecast_rolling(later, 1, None, method)[0, :, 0]
        return to_container(self.fitted_, forecasts, later.index, container_of(later_values))

    def score(self, later_values: Any, y: None = None) -> float:
        """Minus the one-step RMSE on values that follow the history, averaged over the columns."""
        later = align_with_history(self.fitted_, later_values)
        residuals = self.fitted_.forecast_rolling(later, 1, None)[0, :, 0] - later.values
        return -float(root_mean_square(residuals).mean())

    def summary(self) -> str:
        """A few sentences on how the map did in the test, and whether forecasts use it."""
        return summarize(self.fitted_)

    def save(self, path: Path | str, overwrite: bool = False) -> None:
        """Write the model as JSON. Replacing a file that is not a model needs `overwrite`."""
        write_model(self.fitted_, Path(path), overwrite)

    @classmethod
    def load(cls, path: Path | str) -> Self:
        """Read a model that `save` or `fcmlab fit` wrote, in this or an earlier release."""
        fitted = read_model(Path(path))
        forecaster = cls(**dict(fitted.parameters))
        forecaster._fitted = fitted
        return forecaster

    @property
    def fitted_(self) -> Fitted:
        """The fitted state, which is what `save` writes. Raises `NotFittedError` before `fit`."""
        if not self.__sklearn_is_fitted__():
            raise NotFittedError("this Forecaster is not fitted yet; call fit(history) first")
        return self._fitted

    @property
    def map_(self) -> FuzzyMap:
        """The map, which is learned whether or not the forecasts use it."""
        return self.fitted_.model.concepts.fuzzy_map

    @property
    def map_size_(self) -> int:
        """The number of concepts in the map."""
        return len(self.map_.concepts)

    @property
    def dimensionality_(self) -> int:
        """The number of values that make up one point of a series; 1 for a table."""
        return self.fitted_.model.concepts.coordinates.dimensionality

    @property
    def season_(self) -> int | None:
        """The number of steps in the first column's season, or None if it has no season."""
        return self.fitted_.choice.seasons[0]

    @property
    def uses_map_(self) -> bool:
        """Whether the forecast of any column comes from the map."""
        return any(self.fitted_.uses_map)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments by name. `deep` is scikit-learn's, and changes nothing."""
        return {name: getattr(self, name) for name in Parameters.model_fields}

    def set_params(self, **parameters: Any) -> Self:
        """Change constructor arguments for the next `fit`, and return self."""
        for name, value in parameters.items():
            if name not in Parameters.model_fields:
                raise unknown_word_error("parameter", name, Parameters.model_fields)
            setattr(self, name, value)
        return self

    def __repr__(self) -> str:
        """The constructor call, with only the arguments that differ from their defaults."""
        changed = [
            f"{name}={value!r}"
            for name, value in self.get_params().items()
            if value != Parameters.model_fields[name].default
        ]
        return f"Forecaster({', '.join(changed)})"

    def __sklearn_is_fitted__(self) -> bool:
        """Whether the forecaster has been fitted or loaded."""
        return hasattr(self, "_fitted")

    def __sklearn_tags__(self) -> Any:
        """Tell scikit-learn that the input may be 1-D and hold NaN, and that there is no target."""
        from sklearn.utils import InputTags, Tags, TargetTags  # only scikit-learn calls this

        inputs = InputTags(one_d_array=True, allow_nan=True)
        return Tags(None, TargetTags(required=False), input_tags=inputs)

    def _predict_with_bounds(self, horizon: int, coverage: float | None, after: Any) -> list[Any]:
        """[forecast], or with a `coverage` [forecast, lower, upper], in the history's type."""
        fitted = self.fitted_
        horizon = checked_horizon(horizon)
        with np.errstate(over="ignore", invalid="ignore"):
            if after is not None:
                fitted = fitted.after(align_with_history(fitted, after))
            parts = fitted.forecast(horizon, coverage)
        finite = np.isfinite(parts).all(axis=(0, 2))
        if not finite.all():
            raise InputError(f"the forecast overflows at step {finite.argmin() + 1}; stop sooner")
        times = fitted.tail.last.following(horizon) if fitted.tail.last else None
        return [to_container(fitted, part, times, fitted.container) for part in parts]


def _test_and_choose(
    grid: Recording, parameters: Parameters
) -> tuple[Holdout | None, Choice, CrossValidatedBaseline]:
    """The holdout test, if the grid can be split; the whole grid's choice; and its first baseline.

    The choice keeps the test's layout. The baselines do not depend on the test, so for a long
    history another thread works on them meanwhile.
    """

    def baselines() -> tuple[Choice, CrossValidatedBaseline]:
        """Choose every baseline, but fit only the first, as each takes much memory."""
        choice = choose_baselines(grid, parameters)
        return choice, fit_first_baseline(grid, parameters, choice)

    is_threaded = threads_for_regression(len(grid), MAX_CHOSEN_LAGS) > 1
    with ThreadPoolExecutor(1) as pool:
        pending = pool.submit(baselines) if is_threaded else None
        try:
            holdout = Holdout.of(grid, parameters)
        except InputError:  # too short to be split; any other fault shows again on the whole
            holdout = None
    choice, first_baseline = pending.result() if pending else baselines()
    layout = holdout.choice.layout if holdout else None
    return holdout, with_layout(choice, grid, parameters, layout), first_baseline
