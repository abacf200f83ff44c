"""`check_forecaster`, which tests that a forecasting method is repeatable and never looks ahead."""

from pathlib import Path
from typing import Any

import numpy as np

from fcmlab.forecast.methods.backtest import backtest
from fcmlab.forecast.methods.contract import Training
from fcmlab.forecast.methods.registry import resolve
from fcmlab.learners.algorithm import as_mapping

N_TRAINING, N_LATER, SEASON, HORIZON = 160, 30, 4, 6


def check_forecaster(method: Any, **parameters: Any) -> None:
    """Check that a forecasting method repeats itself and never looks ahead.

    It is run from rolling origins on an invented series, and again with the later values changed
    from some point on. No forecast or interval from before that point may move.

    Parameters
    ----------
    method : callable, str or dict
        A method, its name, or an entry as a study file would have it.
    **parameters
        The method's parameters.

    Raises
    ------
    AssertionError
        If the method fails the check.

    Examples
    --------
    >>> def last_mean(training, rng, window: int = 5):
    ...     return lambda past: np.full(training.horizon, past[-window:].mean())
    >>> check_forecaster(last_mean, window=3)
    """
    rng = np.random.default_rng(0)
    times = np.arange(N_TRAINING + N_LATER)
    values = 50 + times / 20 + 5 * np.sin(2 * np.pi * times / SEASON) + rng.normal(size=len(times))
    training = Training(values[:N_TRAINING], HORIZON, SEASON, evaluations=2000)
    later = values[N_TRAINING:]
    for variant in resolve(as_mapping(method) | parameters, Path.cwd()):
        usual = np.array(backtest(variant.function, training, later, seed=0))
        if (usual[1] > usual[2]).any():
            raise AssertionError(f"{variant.name} gives a lower bound above its upper bound")
        for n_same in (N_LATER, N_LATER // 2, 0):
            changed = np.concatenate([later[:n_same], 100 - 3 * later[n_same:]])
            again = np.array(backtest(variant.function, training, changed, seed=0))
            if np.allclose(again[:, : n_same + 1], usual[:, : n_same + 1], rtol=1e-9, atol=0):
                continue
            if n_same == N_LATER:
                remedy = "draw all random numbers from `rng`"
                raise AssertionError(f"{variant.name} does not repeat itself; {remedy}")
            raise AssertionError(
                f"{variant.name} looks ahead: changing the later values from position {n_same} on "
                "changed a forecast or an interval that was made before them"
            )
