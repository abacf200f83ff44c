"""Fitting a forecaster's map, baselines and read-outs, once model selection has made a `Choice`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fcmlab.dtypes import Floats
from fcmlab.forecast.choosing import Choice, local_inputs
from fcmlab.forecast.column_intervals import ColumnIntervals
from fcmlab.forecast.concepts import Concepts, Gate
from fcmlab.forecast.cross_validation import CrossValidatedBaseline
from fcmlab.forecast.intervals import MAX_ORIGINS, Intervals
from fcmlab.forecast.model import ColumnModel, Model
from fcmlab.forecast.parameters import MAX_DIRECT_STEPS, Parameters
from fcmlab.forecast.read_out import ReadOut, fit_read_out
from fcmlab.forecast.season import interpolate_short_holes
from fcmlab.forecast.windows import Column, windows_of
from fcmlab.tables.recording import Recording

MIN_DIRECT_STEPS = 24  # steps that get their own coefficients and intervals, whatever the horizon
KEPT_ERRORS = 2_000_000  # errors kept for calibrating intervals, over all columns and steps


@dataclass(frozen=True, eq=False)
class OutOfFoldForecasts:
    """One column's forecasts from cross-validation, and the actual values; all (origin, step)."""

    actual: Floats
    linear: Floats
    with_map: Floats
    optimism: float
    """The factor by which new errors will be larger, as the terms were chosen on all folds."""

    def intervals(self, uses_map: bool) -> ColumnIntervals:
        """Calibrate the column's prediction intervals on these forecasts' errors.

        With `uses_map` they are the map's, with the baseline's as the fallback; otherwise they are
        the baseline's alone.
        """
        linear = Intervals.fit(self.linear, self.actual, self.optimism)
        if not uses_map:
            return ColumnIntervals(chosen=linear)
        with_map = Intervals.fit(self.with_map, self.actual, self.optimism)
        return ColumnIntervals(chosen=with_map, fallback=linear)


def fit_first_baseline(
    grid: Recording, parameters: Parameters, choice: Choice
) -> CrossValidatedBaseline:
    """The baseline that `train_models` fits to the first column. `choice` needs no layout yet."""
    column = interpolate_short_holes(Column.all_of(grid)[0], choice.seasons[0])
    steps = _direct_steps(grid, parameters.horizon)
    return CrossValidatedBaseline.fit(column, choice.forms[0], steps)


def train_models(
    grid: Recording,
    parameters: Parameters,
    choice: Choice,
    gates: Sequence[Gate],
    first_baseline: CrossValidatedBaseline | None = None,
) -> dict[Gate, tuple[Model, list[OutOfFoldForecasts]]]:
    """Learn the map, and fit each column's baseline and read-out.

    Returns, for each kind of gate in `gates`, a model and its columns' out-of-fold forecasts. The
    models differ in their read-outs alone, so the rest is fitted once. `first_baseline` is the
    result of `fit_first_baseline`, if that is at hand.
    """
    observed = Column.all_of(grid)
    columns = list(map(interpolate_short_holes, observed, choice.seasons))
    concepts = _learn_concepts(grid, columns[0], parameters, choice)
    steps = _direct_steps(grid, parameters.horizon)
    windows = windows_of(columns, np.arange(len(grid)), concepts.coordinates.span)
    gate_values = {gate: concepts.gates(windows, gate) for gate in gates}
    kept = slice(-int(np.clip(KEPT_ERRORS // (len(columns) * steps), 300, MAX_ORIGINS)), None)

    models: dict[Gate, list[ColumnModel]] = {gate: [] for gate in gates}
    out_of_fold: dict[Gate, list[OutOfFoldForecasts]] = {gate: [] for gate in gates}
    for k, (column, form) in enumerate(zip(columns, choice.forms, strict=True)):
        if k == 0 and first_baseline:
            baseline = first_baseline
        else:
            baseline = CrossValidatedBaseline.fit(column, form, steps)
        samples = baseline.samples
        actual = observed[k].following(samples.origins[kept], steps)
        actual[np.isnan(observed[k].values[samples.origins[kept]])] = np.nan  # interpolated origins
        linear = samples.forecasts(baseline.errors)[kept]
        optimism = 1 + len(form.terms) / len(samples.origins)
        local = local_inputs(choice.layout, form, min(parameters.horizon, steps))
        for gate, values in gate_values.items():
            read_out, errors = fit_read_out(baseline, values[samples.origins, k], local)
            models[gate].append(_column_model(column, baseline, read_out))
            with_map = samples.forecasts(errors)[kept]
            out_of_fold[gate].append(OutOfFoldForecasts(actual, linear, with_map, optimism))
    return {
        gate: (
            Model(concepts=concepts, gate=gate, steps=steps, columns=models[gate]),
            out_of_fold[gate],
        )
        for gate in gates
    }


def _learn_concepts(
    grid: Recording, series: Column, parameters: Parameters, choice: Choice
) -> Concepts:
    """Learn a map on clusters of `series` if `choice` has a layout, else on the grid's columns."""
    learning = {name: getattr(parameters, name) for name in ("algorithm", "seed", "evaluations")}
    if choice.layout is None:
        return Concepts.of_table(grid, **learning)
    return Concepts.of_series(series, choice.layout, **learning)


def _column_model(
    column: Column, baseline: CrossValidatedBaseline, read_out: ReadOut
) -> ColumnModel:
    """Combine a column's baseline and read-out into the model that is saved."""
    changes = baseline.samples.changes[:, 0]
    errors = baseline.errors[:, 0]
    return ColumnModel(
        scale=baseline.samples.scale,
        baseline=baseline.autoregression,
        read_out=read_out,
        nonnegative=_has_floor_at_zero(column.values),
        roughness=min(changes @ changes / (errors @ errors + 1e-20), 1e4),
    )


def _direct_steps(grid: Recording, horizon: int) -> int:
    """The number of steps that get their own coefficients and intervals.

    It is the horizon, kept from `MIN_DIRECT_STEPS` to `MAX_DIRECT_STEPS`, and then cut to a quarter
    of the complete rows in the longest run.
    """
    longest_run = int(np.bincount(grid.run[grid.complete]).max())
    return max(1, min(max(horizon, MIN_DIRECT_STEPS), MAX_DIRECT_STEPS, longest_run // 4))


def _has_floor_at_zero(values: Floats) -> bool:
    """Whether the values are never negative, and come near 0 in their first half.

    A series that only nears 0 towards its end may be a falling trend, which is allowed to cross it.
    """
    known = values[~np.isnan(values)]
    return bool(known.min() >= 0 and known[: len(known) // 2].min() <= 0.05 * known.max())
