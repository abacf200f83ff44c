"""Forecasts in a series' own units from a fuzzy cognitive map, in scikit-learn's manner."""

import logging
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from fcmlab.dtypes import Floats
from fcmlab.errors import InputError, check_choice, unknown
from fcmlab.forecast.history_tail import Ending
from fcmlab.forecast.model import Method
from fcmlab.forecast.saving import Fitted, read_fitted
from fcmlab.forecast.training import Choice, Plan, build, choose
from fcmlab.forecast.windows import unbroken_lengths
from fcmlab.maps.fuzzy_map import FuzzyMap
from fcmlab.tables.limits import check_count
from fcmlab.tables.observations import Observations
from fcmlab.tables.recording import as_observations
from fcmlab.validation import validated

MAX_HORIZON = 100_000


class NotFittedError(InputError, AttributeError):
    """Also an `AttributeError`, as in scikit-learn, so that `hasattr` works."""


class Forecaster:
    """Forecasts one series, or the columns of a table, with a map and a linear read-out.

    Whatever is left at None is chosen from the history alone: `map_size` and `dimensionality` of
    a series' concepts, the `lags` of the linear baseline, and `use_map`, which falls back on that
    baseline where validation finds that the map adds nothing. The rest goes to `fcmlab.learn`.
    """

    def __init__(
        self,
        map_size: int | None = None,
        dimensionality: int | None = None,
        *,
        lags: int | None = None,
        use_map: bool | None = None,
        algorithm: Any = "gauss_newton",
        evaluations: int = 20_000,
        seed: int = 0,
    ) -> None:
        self.map_size = map_size
        self.dimensionality = dimensionality
        self.lags = lags
        self.use_map = use_map
        self.algorithm = algorithm
        self.evaluations = evaluations
        self.seed = seed

    def fit(self, history: Any, y: None = None) -> Self:
        """Learn from an array, list, Series or DataFrame. NaN and calendar breaks are holes."""
        if y is not None:
            raise InputError("a Forecaster learns from the history alone; call fit(history)")
        plan = validated(Plan, self.get_params())
        rows = as_observations(history)
        self._build(history, rows, plan, choose(rows, plan))
        remarks = len(getattr(history, "attrs", {}).get("notes", ()))  # the reader has told these
        fell_back = plan.use_map is None and not self.uses_map_
        for note in (*rows.notes[remarks:], *[self.summary()] * fell_back):
            logging.getLogger(__name__).warning("note: %s", note)
        return self

    def refit(self, history: Any) -> Self:
        """Learn from another history, such as a longer one, with the choices already made."""
        fitted = self.fitted_
        return self._build(history, self._matched(history, False), fitted.plan, fitted.choice)

    def predict(self, horizon: int = 1, after: Any = None) -> Any:
        """The next `horizon` values: after the history, or `after` values that came since."""
        ending, model = self._ending(horizon, after), self.fitted_.model
        with np.errstate(over="ignore", invalid="ignore"):
            path = model.path(ending.window(model.depth), ending.overdue + horizon)
        return self._ahead(path[ending.overdue :], ending)

    def predict_interval(
        self, horizon: int = 1, coverage: float = 0.9, after: Any = None
    ) -> tuple[Any, Any]:
        """Lower and upper bounds that should hold each of those values with chance `coverage`."""
        if not 0 < coverage < 1:
            raise InputError(f"coverage must be between 0 and 1, such as 0.9; got {coverage}")
        ending, model = self._ending(horizon, after), self.fitted_.model
        window, steps = ending.window(model.depth), ending.overdue + horizon
        with np.errstate(over="ignore", invalid="ignore"):
            path, (lower, upper) = model.path(window, steps), model.band(window, steps, coverage)
        return (
            self._ahead(np.minimum(lower, path)[ending.overdue :], ending),
            self._ahead(np.maximum(upper, path)[ending.overdue :], ending),
        )

    def predict_one_step(self, later_values: Any, method: Method = "chosen") -> Any:
        """Predict each of the values that follow the history, from the values before it alone.

        Right after a hole that is the last known value, and at the start of a run NaN. `method`
        may be "linear" or "map", to see either whatever validation chose.
        """
        check_choice("method", method, Method)
        later = self._matched(later_values)
        rows = self.fitted_.ending.before(later)
        first, lengths = len(rows) - len(later), unbroken_lengths(rows)
        known = pd.DataFrame(rows.values).groupby(rows.run).ffill().to_numpy()
        predictions = np.where((np.diff(rows.run) == 0)[:, None], known[:-1], np.nan)
        onward = (lengths[:-1] > 0) & (np.diff(rows.run) == 0) & ~(rows.gaps | rows.repeats)[1:]
        ends = first - 1 + np.flatnonzero(onward[first - 1 :])
        predictions[ends] = self.fitted_.model.after(ends, rows.values, lengths, method)
        return self._wrapped(predictions[first - 1 :], later.index, _container(later_values, later))

    def score(self, later_values: Any, y: None = None) -> float:
        """Minus the one-step RMSE, averaged over the columns, so that higher is better."""
        later = self._matched(later_values)
        misses = (
            np.reshape(np.asarray(self.predict_one_step(later)), (len(later), -1)) - later.values
        )
        return -float(np.sqrt(np.nanmean(misses**2, axis=0)).mean())

    def summary(self) -> str:
        """What validation found, and what the forecasts therefore come from."""
        choice, labels = self.fitted_.choice, self.fitted_.labels
        if len(labels) > 1:
            used = [str(label) for label, uses in zip(labels, choice.uses_map, strict=True) if uses]
            if self.fitted_.plan.use_map is not None:
                return f"As asked, forecasts use {'the map' if used else 'the linear baselines'}."
            if not used:
                return "The map added nothing in validation, so forecasts use the linear baselines."
            rest = "; the other columns use their linear baselines" * (len(used) < len(labels))
            return f"The map beat the linear baseline in validation for {', '.join(used)}{rest}."
        gain, baseline = choice.gains[0], f"the linear baseline, {choice.forms[0]}"
        found = f"The map's validation error was {abs(gain):.1%} {'below' if gain > 0 else 'above'}"
        if self.fitted_.plan.use_map is not None:
            verdict = f"as asked, forecasts use the {'map' if choice.uses_map[0] else 'baseline'}"
        elif choice.uses_map[0]:
            verdict = "forecasts use the map"
        else:
            verdict = (
                f"it adds nothing{' beyond chance' * (gain > 0)}, so forecasts use the baseline"
            )
        return f"{found} that of {baseline}; {verdict}."

    def save(self, path: Path | str, overwrite: bool = False) -> None:
        """Write the model as JSON. A file that is not a model is replaced only on request."""
        self.fitted_.write(Path(path), overwrite)

    @classmethod
    def load(cls, path: Path | str) -> Self:
        fitted = read_fitted(Path(path))
        forecaster = cls(**dict(fitted.plan))
        forecaster._fitted = fitted
        return forecaster

    @property
    def fitted_(self) -> Fitted:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError("this Forecaster is not fitted yet; call fit(history) first")
        return self._fitted

    @property
    def map_(self) -> FuzzyMap:
        return self.fitted_.model.concepts.fuzzy_map

    @property
    def map_size_(self) -> int:
        return len(self.map_.concepts)

    @property
    def dimensionality_(self) -> int:
        return self.fitted_.model.concepts.dimensionality

    @property
    def uses_map_(self) -> bool:
        """Whether the forecast of any column comes from the map."""
        return any(self.fitted_.model.uses_map)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in Plan.model_fields}

    def set_params(self, **parameters: Any) -> Self:
        for name, value in parameters.items():
            if name not in Plan.model_fields:
                raise unknown("parameter", name, Plan.model_fields)
            setattr(self, name, value)
        return self

    def __repr__(self) -> str:
        changed = [
            (k, v) for k, v in self.get_params().items() if v != Plan.model_fields[k].default
        ]
        return f"Forecaster({', '.join(f'{name}={value!r}' for name, value in changed)})"

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_fitted")

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags  # only scikit-learn calls this

        inputs = InputTags(one_d_array=True, allow_nan=True)
        return Tags(None, TargetTags(required=False), input_tags=inputs)

    def _build(self, history: Any, rows: Observations, plan: Plan, choice: Choice) -> Self:
        model, container = build(rows, plan, choice), _container(history, rows)
        given = (
            [history.name] if isinstance(history, pd.Series) else getattr(history, "columns", [])
        )
        kept = {str(label): int(label) for label in given if isinstance(label, Integral)}
        labels = [None] if list(given) == [None] else [kept.get(n, n) for n in rows.columns]
        ending = Ending.of(rows, model.depth)
        self._fitted = Fitted(
            container=container, labels=labels, plan=plan, choice=choice, model=model, ending=ending
        )
        return self

    def _matched(self, values: Any, same_calendar: bool = True) -> Observations:
        """`values` with the history's columns, and with holes by the history's own calendar."""
        fitted, rows = self.fitted_, as_observations(values)
        last = fitted.ending.last
        if same_calendar and last and last.times_of(rows) is not None:
            rows = as_observations(values, last.calendar)
        wanted = tuple(map(str, fitted.labels))
        if isinstance(values, pd.DataFrame) and fitted.container in ("frame", "series"):
            absent = [name for name in wanted if name not in rows.columns]
            if not absent:
                order = [rows.columns.index(name) for name in wanted]
                return replace(rows, values=rows.values[:, order], columns=wanted)
            if len(wanted) > 1:
                raise InputError(f"the column {absent[0]!r} of the history is missing; add it")
        if len(rows.columns) != len(wanted):
            raise InputError(f"the history had {len(wanted)} column(s); got {len(rows.columns)}")
        return rows

    def _ending(self, horizon: int, after: Any) -> Ending:
        if not isinstance(horizon, Integral) or horizon < 1:
            raise InputError(
                f"horizon must be a whole number of steps, from 1; got {horizon!r:.40}"
            )
        ending = self.fitted_.ending
        if after is not None:
            ending = ending.moved(self._matched(after), self.fitted_.model.depth)
        check_count(horizon + ending.overdue, MAX_HORIZON, "steps", "use a shorter horizon")
        return ending

    def _ahead(self, rows: Floats, ending: Ending) -> Any:
        if not (finite := np.isfinite(rows).all(axis=1)).all():
            raise InputError(f"the forecast overflows at step {finite.argmin() + 1}; stop sooner")
        times = ending.last.following(len(rows)) if ending.last else None
        return self._wrapped(rows, times, self.fitted_.container)

    def _wrapped(self, rows: Floats, index: "pd.Index[Any] | None", container: str) -> Any:
        labels = self.fitted_.labels
        if container == "series":
            return pd.Series(rows[:, 0], index, name=labels[0])
        if container == "frame":
            return pd.DataFrame(rows, index, list(labels))
        return rows[:, 0] if container == "vector" else rows


def _container(given: Any, rows: Observations) -> Any:
    if isinstance(given, pd.Series | pd.DataFrame):
        return "series" if given.ndim == 1 else "frame"
    return "matrix" if given is rows or np.ndim(given) == 2 else "vector"
