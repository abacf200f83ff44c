"""`Forecaster` and its linear baseline, as methods of a study."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from fcmlab.dtypes import Floats
from fcmlab.forecast.forecaster import Forecaster
from fcmlab.forecast.methods.contract import AllOrigins, Forecasts, Training


def forecaster(
    training: Training,
    rng: np.random.Generator,
    map_size: Annotated[int, Field(ge=2)] | None = None,
    gate: Literal["predicted", "present"] = "predicted",
    use_map: bool | None = None,
    algorithm: Any = None,
) -> AllOrigins:
    """`fcmlab.Forecaster`, with its own choices unless a parameter overrules them."""
    settings = {"map_size": map_size, "gate": gate, "use_map": use_map, "algorithm": algorithm}
    return _fitted(training, seed=int(rng.integers(2**31)), **settings)


def autoregression(training: Training, rng: np.random.Generator) -> AllOrigins:
    """The linear model that `Forecaster` starts from."""
    return _fitted(training, use_map=False)


def _fitted(training: Training, **settings: Any) -> AllOrigins:
    model = Forecaster(
        horizon=training.horizon,
        season=training.season,
        evaluations=training.evaluations,
        **settings,
    ).fit(training.values)

    def predict(later: Floats) -> Forecasts:
        targets = np.append(later, np.nan)  # the last origin's target is not known yet
        return Forecasts(*model.predict_rolling(targets, training.horizon, training.coverage))

    return AllOrigins(predict)
