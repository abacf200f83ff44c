"""`Forecaster` and its linear baseline, as methods of a study."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from fcmlab.dtypes import Floats
from fcmlab.forecast.forecaster import Forecaster
from fcmlab.forecast.intervals import RollingForecast
from fcmlab.forecast.methods.contract import AllOrigins, Training


def forecaster(
    training: Training,
    rng: np.random.Generator,
    map_size: Annotated[int, Field(ge=2)] | None = None,
    gate: Literal["predicted", "present"] = "predicted",
    use_map: bool | None = None,
    algorithm: Any = None,
) -> AllOrigins:
    """Forecast with `fcmlab.Forecaster`, which takes these parameters and the study's season."""
    settings = {"map_size": map_size, "gate": gate, "use_map": use_map, "algorithm": algorithm}
    return _fit_forecaster(training, seed=int(rng.integers(2**31)), **settings)


def autoregression(training: Training, rng: np.random.Generator) -> AllOrigins:
    """The linear baseline of `fcmlab.Forecaster`, without the map's correction."""
    return _fit_forecaster(training, use_map=False)


def _fit_forecaster(training: Training, **settings: Any) -> AllOrigins:
    """Fit a `Forecaster` with these arguments, and wrap its `predict_rolling` as `AllOrigins`."""
    model: Forecaster = Forecaster(
        horizon=training.horizon,
        season=training.season,
        evaluations=training.evaluations,
        **settings,
    ).fit(training.values)

    def predict(later: Floats) -> RollingForecast:
        """Forecasts and intervals from the end of training, and after each of `later`."""
        targets = np.append(later, np.nan)  # the last origin's target is not known yet
        return model.predict_rolling(targets, training.horizon, training.coverage)

    return AllOrigins(predict)
