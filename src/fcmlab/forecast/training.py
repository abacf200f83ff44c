"""Fitting a model to a history, once its forms and its layout are chosen."""

from dataclasses import dataclass

import numpy as np

from fcmlab.dtypes import Floats
from fcmlab.forecast.choosing import Choice, local_inputs
from fcmlab.forecast.column_intervals import ColumnIntervals
from fcmlab.forecast.concepts import Concepts
from fcmlab.forecast.intervals import MAX_ORIGINS, Intervals
from fcmlab.forecast.model import ColumnModel, Model
from fcmlab.forecast.parameters import MOST_STEPS, Parameters
from fcmlab.forecast.read_out import Backtest, fit_read_out
from fcmlab.forecast.season import bridged
from fcmlab.forecast.windows import Column, windows_of
from fcmlab.tables.recording import Recording

FEWEST_STEPS = 24  # that get their own coefficients and intervals
KEPT_ERRORS = 2_000_000  # over all columns and steps, for the intervals


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """One column's forecasts by models that did not see their block; all (origin, step)."""

    actual: Floats
    linear: Floats
    with_map: Floats
    optimism: float
    """How much larger new errors will be, since the baseline's terms were chosen on every block."""

    def intervals(self, uses_map: bool) -> ColumnIntervals:
        """Calibrated on the errors of the map, or of the baseline."""
        linear = Intervals.fit(self.linear, self.actual, self.optimism)
        if not uses_map:
            return ColumnIntervals(chosen=linear)
        with_map = Intervals.fit(self.with_map, self.actual, self.optimism)
        return ColumnIntervals(chosen=with_map, fallback=linear)


def learn_concepts(grid: Recording, parameters: Parameters, choice: Choice) -> Concepts:
    """Learn the map of a series or of a table."""
    learning = {name: getattr(parameters, name) for name in ("algorithm", "seed", "evaluations")}
    if choice.layout is None:
        return Concepts.of_table(grid, **learning)
    return Concepts.of_series(
        bridged(Column.all_of(grid)[0], choice.seasons[0]), choice.layout, **learning
    )


def build(
    grid: Recording, parameters: Parameters, choice: Choice, concepts: Concepts
) -> tuple[Model, list[CrossValidation]]:
    """Fit each column's baseline and read-out."""
    known = Column.all_of(grid)
    columns = list(map(bridged, known, choice.seasons))
    span, steps = concepts.coordinates.span, _steps(grid, parameters.horizon)
    gates = concepts.gates(windows_of(columns, np.arange(len(grid)), span), parameters.gate)

    kept = slice(-int(np.clip(KEPT_ERRORS // (len(columns) * steps), 300, MAX_ORIGINS)), None)
    models, validations = [], []
    for k, (column, form) in enumerate(zip(columns, choice.forms, strict=True)):
        local = local_inputs(choice.layout, form, min(parameters.horizon, steps))
        backtest = Backtest.of(column, form, max(1, *local.terms), steps)
        samples = backtest.samples
        read_out, errors = fit_read_out(backtest, gates[samples.origins, k], local)
        actual = known[k].following(samples.origins[kept], steps)
        actual[np.isnan(known[k].values[samples.origins[kept]])] = np.nan
        linear, with_map = (samples.forecasts(each)[kept] for each in (backtest.errors, errors))
        optimism = 1 + len(form.terms) / len(samples.origins)
        validations.append(CrossValidation(actual, linear, with_map, optimism))
        changes, residuals = samples.changes[:, 0], backtest.errors[:, 0]
        models.append(
            ColumnModel(
                scale=samples.scale,
                baseline=backtest.baseline,
                read_out=read_out,
                nonnegative=_rests_on_zero(column.values),
                roughness=min(changes @ changes / (residuals @ residuals + 1e-20), 1e4),
            )
        )
    return Model(concepts=concepts, gate=parameters.gate, steps=steps, columns=models), validations


def _steps(grid: Recording, horizon: int) -> int:
    """How many steps ahead the runs are long enough to learn, and to calibrate."""
    longest_run = int(np.bincount(grid.run[grid.complete]).max())
    return max(1, min(max(horizon, FEWEST_STEPS), MOST_STEPS, longest_run // 4))


def _rests_on_zero(values: Floats) -> bool:
    """Whether a column came near 0 early on and never crossed it, so that no trend leads there."""
    known = values[~np.isnan(values)]
    return bool(known.min() >= 0 and known[: len(known) // 2].min() <= 0.05 * known.max())
