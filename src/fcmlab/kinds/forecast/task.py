"""A run of a forecast study: fit one method to the training part, and forecast the rest."""

import time
from dataclasses import dataclass

import numpy as np

from fcmlab.dtypes import Floats
from fcmlab.fingerprints import digest
from fcmlab.forecast.intervals import RollingForecast
from fcmlab.forecast.methods.backtest import backtest, targets_of
from fcmlab.forecast.methods.contract import Training
from fcmlab.forecast.methods.registry import ForecastMethod
from fcmlab.kernels.jit.compiling import uncounted_seconds
from fcmlab.kinds.task import Layout, Outputs, Task


@dataclass(frozen=True, eq=False)
class ForecastTask(Task):
    """Fit a method to `training`, then forecast from the origin before each `later` value.

    Neither part has a missing value.
    """

    training: Floats
    later: Floats
    horizons: tuple[int, ...]
    season: int
    coverage: float
    relative: bool
    """Whether to store forecasts and bounds minus the actual values, which hides the series."""

    @property
    def digest(self) -> str:
        """A hash of every field: both parts of the series, and the settings."""
        return digest(vars(self))

    @property
    def group(self) -> str:
        """`forecasts/N`, which is shared by the series that have N values to forecast."""
        return f"forecasts/{len(self.later)}"

    def outputs(self, evaluations: int) -> Layout:
        """The CPU time, and the forecasts and their intervals' bounds as (origin, horizon)."""
        shape = {"origin": len(self.later), "horizon": len(self.horizons)}
        return {"cpu_seconds": {}} | dict.fromkeys(RollingForecast._fields, shape)

    def run(self, method: ForecastMethod, seed: int, evaluations: int) -> Outputs:
        """Fit `method` once, and return its forecasts, their intervals and the CPU time."""
        function = method.function  # imports its library, which is not timed
        horizon = max(self.horizons)
        steps = np.array(self.horizons) - 1
        training = Training(self.training, horizon, self.season, self.coverage, evaluations)
        start = time.process_time() - uncounted_seconds[0]
        forecasts = backtest(function, training, self.later, seed)
        seconds = time.process_time() - uncounted_seconds[0] - start
        zero = targets_of(self.later, horizon) if self.relative else 0.0
        scored = {name: (part - zero)[:, steps] for name, part in forecasts._asdict().items()}
        return scored | {"cpu_seconds": seconds}

    def cost(self, method: ForecastMethod, evaluations: int) -> float:
        """Rough seconds for a run, from the method and the training length but not the budget."""
        seconds = method.built_in.seconds if method.built_in else 1.0
        return seconds * (1 + len(self.training) / 1000)

    def uses_seed(self, method: ForecastMethod) -> bool:
        """Whether the method may draw random numbers: if it learns a map, or is not built in."""
        return method.uses_seed
