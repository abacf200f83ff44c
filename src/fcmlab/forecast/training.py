"""Choosing a model on a validation part of the history, and fitting it to the whole."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import Field
from threadpoolctl import threadpool_limits

from fcmlab.dtypes import Flags, Floats, Integers
from fcmlab.errors import InputError
from fcmlab.forecast import read_out
from fcmlab.forecast.concepts import Concepts
from fcmlab.forecast.model import Model
from fcmlab.forecast.read_out import FITTED_ROWS, MAX_LAGS, Form, ReadOut
from fcmlab.forecast.windows import Windows, origins
from fcmlab.tables.limits import MAX_CONCEPTS
from fcmlab.tables.observations import Observations
from fcmlab.tables.recording import Recording, as_recording
from fcmlab.validation import Count, Settings

Function = TypeVar("Function", bound=Callable[..., Any])

MAP_SIZES = (4, 8, 16, 27)
DIMENSIONALITIES = (2, 3)
RIDGES = [10.0, 0.3, 0.01]
TRANSITIONS_PER_CONCEPT = 25
FEWEST_TRANSITIONS = 12
VALIDATION_SHARE = 0.3
CHOOSING_ROWS = 20_000  # the latest
SHORTER_LAGS = (1, 3, 8, 20)
EVIDENCE = 1.645  # standard errors by which the map must win: a one-sided test at 5%
LEAST_GAIN = 0.005  # of the linear baseline's squared error


# On systems this small, threads cost more than they save, and their number would change the bits.
_one_blas_thread: Callable[[Function], Function] = threadpool_limits.wrap(1, "blas")


class Plan(Settings):
    """The parameters of a `Forecaster`."""

    map_size: Annotated[int, Field(ge=2, le=MAX_CONCEPTS)] | None = None
    dimensionality: Annotated[int, Field(ge=1, le=MAX_LAGS)] | None = None
    lags: Annotated[int, Field(ge=1, le=MAX_LAGS)] | None = None
    use_map: bool | None = None
    algorithm: Any = "gauss_newton"
    evaluations: Count = 20_000
    seed: int = 0


class Choice(Settings):
    """What validation decided."""

    shape: tuple[int, int] | None
    """The map size and the dimensionality; None for a table."""
    ridge: float
    forms: tuple[Form, ...]
    uses_map: tuple[bool, ...]
    gains: tuple[float, ...]
    """For each column, the share of the linear baseline's validation RMSE that the map removed."""


@dataclass(frozen=True, eq=False)
class _History:
    """Complete rows, each with the length of the unbroken stretch up to it."""

    recording: Recording

    @property
    def values(self) -> Floats:
        return self.recording.values

    @property
    def lengths(self) -> Integers:
        stretch = self.recording.stretch
        return np.arange(1, len(stretch) + 1) - np.searchsorted(stretch, stretch)

    def __getitem__(self, rows: slice) -> "_History":
        return _History(self.recording[rows])

    def windows(self, ends: Integers, depth: int) -> Windows:
        return Windows.ending_at(ends, self.values, self.lengths, depth)


@_one_blas_thread
def choose(rows: Observations, plan: Plan) -> Choice:
    """Fit each candidate to the start of the history, and judge it on the rest."""
    history = _History(as_recording(rows))
    _check(history, plan)
    lags = read_out.longest_lags(history[-CHOOSING_ROWS:].lengths)
    forms = read_out.choose_forms(history.values, history.lengths, lags)
    if plan.lags:
        forms = (Form(lags=plan.lags),) * len(forms)
    history = history[-CHOOSING_ROWS:]
    shapes = _shapes(history, plan)
    depth = max(*(form.lags for form in forms), *(shape[1] if shape else 1 for shape in shapes))
    ends = origins(history.lengths, depth)
    if len(ends) < depth + 4:
        raise InputError(
            f"too few rows have {depth} rows before them; use fewer lags or dimensions"
        )
    ends = ends[int(len(ends) * (1 - VALIDATION_SHARE)) :]
    start, windows = history[: ends[0] + 1], history.windows(ends, depth)
    changes = history.values[ends + 1] - history.values[ends]
    unit = np.ptp(rows.values[rows.complete], axis=0)  # squares of huge values would overflow
    linear = read_out.fit_linear(start.values, start.lengths, forms)
    plain = linear.changes(windows)
    baseline = ((plain - changes) / unit) ** 2 + 1e-18

    trials = {
        key: ((np.where(known, predicted, plain) - changes) / unit) ** 2 + 1e-18
        for key, predicted, known in _trials(start, windows, shapes, forms, plan)
    }
    trials = trials or {(shapes[0], RIDGES[0]): baseline}
    ratios = {key: errors.mean(axis=0) / baseline.mean(axis=0) for key, errors in trials.items()}
    scores = {
        key: np.minimum(ratio, 1 if len(forms) > 1 else np.inf).mean()
        for key, ratio in ratios.items()
    }
    best = next(key for key in scores if scores[key] <= min(scores.values()) * (1 + LEAST_GAIN))
    saved = baseline - trials[best]
    doubt = EVIDENCE * saved.std(axis=0) / np.sqrt(len(saved))
    wins = (saved.mean(axis=0) > doubt) & (ratios[best] < 1 - LEAST_GAIN)
    return Choice(
        shape=best[0],
        ridge=best[1],
        forms=forms,
        uses_map=wins.tolist() if plan.use_map is None else (plan.use_map,) * len(forms),
        gains=(1 - np.sqrt(ratios[best])).tolist(),
    )


@_one_blas_thread
def build(rows: Observations, plan: Plan, choice: Choice) -> Model:
    history = _History(as_recording(rows))
    _check(history, plan)
    values, lengths = history.values, history.lengths
    concepts, (with_map,) = _fit_map(history, choice.shape, choice.forms, [choice.ridge], plan)
    most_lags = max(form.lags for form in choice.forms)
    shorter = [read_out.choose_forms(values, lengths, n) for n in SHORTER_LAGS if n < most_lags]
    model = Model(
        concepts=concepts,
        with_map=with_map,
        linear=read_out.fit_linear(values, lengths, choice.forms),
        shorter=[read_out.fit_linear(values, lengths, forms) for forms in shorter],
        uses_map=choice.uses_map,
        floored=_rests_on_zero(values),
        misses=values[:1],
    )
    ends = origins(lengths, model.depth)
    # A fit meets its own rows more closely than new ones: Akaike's final prediction error.
    terms = np.minimum(
        model.linear.lags
        + 1
        + (len(concepts.names) if choice.shape else 1) * np.array(choice.uses_map),
        len(ends) / 2,
    )
    widening = np.sqrt((len(ends) + terms) / (len(ends) - terms))
    most = int(np.clip(200_000 // values.shape[1], 200, 2000))
    ends = ends[-int(np.clip(len(ends) // 2, 60, most)) :]
    misses = values[ends + 1] - model.after(ends, values, lengths)
    return model.model_copy(update={"misses": (misses - misses.mean(axis=0)) * widening})


def _rests_on_zero(values: Floats) -> list[bool]:
    """The columns that came near 0 early on and never crossed it, so that no trend leads there."""
    early = values[: len(values) // 2].min(axis=0)
    return list(map(bool, (values.min(axis=0) >= 0) & (early <= 0.05 * values.max(axis=0))))


def _check(history: _History, plan: Plan) -> None:
    if (count := np.count_nonzero(history.lengths > 1)) < FEWEST_TRANSITIONS:
        raise InputError(
            f"the history is too short: it has {count} transitions, and needs {FEWEST_TRANSITIONS}"
        )
    for column in np.flatnonzero(np.ptp(history.values, axis=0) == 0):
        name = history.recording.columns[column]
        raise InputError(f"column {name!r} is constant where it is fitted; choose another")
    if len(set(names := history.recording.columns)) < len(names):
        raise InputError("two columns have the same name; rename one")
    if history.values.shape[1] > 1 and (plan.map_size or plan.dimensionality):
        raise InputError("a table's concepts are its columns; drop map_size and dimensionality")


def _shapes(history: _History, plan: Plan) -> list[tuple[int, int] | None]:
    """The candidates, simplest first."""
    if history.values.shape[1] > 1:
        return [None]
    lengths = history.lengths
    room = int(np.count_nonzero(lengths > 1)) // TRANSITIONS_PER_CONCEPT
    distinct = len(np.unique(history.values))
    sizes = [size for size in MAP_SIZES if size <= room] or [2 + (room > 1)]
    sizes = sizes if distinct >= sizes[0] else [max(distinct, 2), *sizes]
    depths = [d for d in DIMENSIONALITIES if d <= read_out.longest_lags(lengths)] or [1]
    return list(
        product(
            [plan.map_size] if plan.map_size else sizes,
            [plan.dimensionality] if plan.dimensionality else depths,
        )
    )


def _trials(
    start: _History,
    windows: Windows,
    shapes: list[tuple[int, int] | None],
    forms: tuple[Form, ...],
    plan: Plan,
) -> Iterator[tuple[tuple[tuple[int, int] | None, float], Floats, Flags]]:
    """The changes that each candidate predicts after `windows`, and where its map applies."""
    for shape in shapes:
        try:
            concepts, read_outs = _fit_map(start, shape, forms, RIDGES, plan)
        except InputError:  # too few distinct points; `build` tells if that is so of the whole
            continue
        predicted = concepts.predicted(windows)
        for ridge, candidate in zip(RIDGES, read_outs, strict=True):
            yield (shape, ridge), candidate.changes(windows, predicted), concepts.knows(windows)


def _fit_map(
    history: _History,
    shape: tuple[int, int] | None,
    forms: tuple[Form, ...],
    ridges: list[float],
    plan: Plan,
) -> tuple[Concepts, list[ReadOut]]:
    learning = {"algorithm": plan.algorithm, "seed": plan.seed, "evaluations": plan.evaluations}
    concepts = Concepts.learn(history.recording, shape, **learning)
    depth = concepts.dimensionality
    ends = origins(history.lengths, max(depth, *(form.lags for form in forms)))[-FITTED_ROWS:]
    predicted = concepts.predicted(history.windows(ends, depth))
    # The map's features need a constant; a column's own concept also needs its level beside it.
    forms = tuple(Form(lags=form.lags, level=form.level or not shape) for form in forms)
    return concepts, read_out.fit_mapped(history.values, ends, forms, predicted, ridges)
