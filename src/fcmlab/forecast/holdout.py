"""A forecaster's one-step error on the end of a series, beside that of the baselines."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fcmlab.dtypes import Floats
from fcmlab.errors import InputError
from fcmlab.forecast.forecaster import Forecaster
from fcmlab.forecast.model import tails
from fcmlab.forecast.read_out import Form, fit_linear
from fcmlab.forecast.windows import Windows, origins, unbroken_lengths
from fcmlab.tables.recording import as_observations, as_recording

ORDER = 3  # of the fixed autoregressive baseline


@dataclass(frozen=True, eq=False)
class Holdout:
    cut: int
    """The first row of the test part."""
    scored: int
    """The test rows with enough rows before them for every method."""
    errors: pd.DataFrame
    """RMSE, with a row per column of the data and a column per method."""
    predictions: Floats
    """The forecaster's, for every test row."""
    covered: float
    """The share of the scored values that fell inside their one-step interval."""

    def rows(self) -> list[list[Any]]:
        """The errors under a header."""
        return [["column", *self.errors.columns], *map(list, self.errors.itertuples())]


def hold_out(
    forecaster: Forecaster, values: Any, train_share: float = 0.7, coverage: float = 0.9
) -> Holdout:
    """Fit `forecaster` to the start of a pandas object in time order, and test it on the rest.

    Several runs are split between runs.
    """
    rows = as_observations(values)
    recording = as_recording(rows)
    complete = np.flatnonzero(rows.complete)
    cut = int(complete[int(len(complete) * train_share)])
    if len(starts := np.flatnonzero(np.diff(rows.run)) + 1):
        cut = int(starts[max(int(np.searchsorted(starts, cut, "right")) - 1, 0)])
    lengths = unbroken_lengths(rows)
    ends = origins(lengths, ORDER)
    ends = ends[ends + 1 >= cut]
    if not len(ends) or len(origins(lengths[:cut], ORDER)) <= ORDER + 1:
        raise InputError(
            f"{len(recording.values)} complete rows are too few to fit and to test: both parts "
            f"need stretches of more than {ORDER} rows"
        )
    forecaster.fit(values.iloc[:cut])
    later = values.iloc[cut:]
    chosen, linear, mapped = (
        forecaster.predict_one_step(later, method).to_numpy().reshape(len(later), -1)
        for method in ("chosen", "linear", "map")
    )
    fixed = fit_linear(rows.values[:cut], lengths[:cut], (Form(lags=ORDER),) * len(rows.columns))
    last, actual, at = rows.values[ends], rows.values[ends + 1], ends + 1 - cut
    methods = {
        "naive": last,
        f"AR({ORDER})": last + fixed.changes(Windows.ending_at(ends, rows.values, lengths, ORDER)),
        "linear": linear[at],
        "map": mapped[at],
        "forecast": chosen[at],
    }
    errors = {name: _root_mean_square(each - actual) for name, each in methods.items()}
    low, high = np.quantile(forecaster.fitted_.model.misses, tails(coverage), axis=0)
    covered = np.mean((chosen[at] + low <= actual) & (actual <= chosen[at] + high))
    return Holdout(cut, len(ends), pd.DataFrame(errors, list(rows.columns)), chosen, float(covered))


def _root_mean_square(misses: Floats) -> Floats:
    unit = np.abs(misses).max(axis=0) + 1e-300  # squares of huge values would overflow
    return np.asarray(unit * np.sqrt(np.mean((misses / unit) ** 2, axis=0)))
