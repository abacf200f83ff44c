"""What a forecasting method is given, and what it returns.

A method is a function `method(training, rng, **parameters)`. It sees the training part alone, and
returns a function `predict(past)` that forecasts the `training.horizon` values after `past`.
"""

from collections.abc import Callable
from dataclasses import dataclass

from fcmlab.dtypes import Floats
from fcmlab.forecast.intervals import RollingForecast


@dataclass(frozen=True, eq=False)
class Training:
    """All that a forecasting method may fit to.

    Attributes
    ----------
    values : ndarray
        The training part of the series, with no missing value.
    horizon : int
        How many steps each forecast covers.
    season : int
        The number of steps in a season, or 1 if there is none.
    coverage : float
        The fraction of values that an interval should hold.
    evaluations : int
        The budget of each map that the method learns.
    """

    values: Floats
    horizon: int
    season: int = 1
    coverage: float = 0.9
    evaluations: int = 20_000


@dataclass(frozen=True)
class AllOrigins:
    """What a method returns in place of `predict(past)` to forecast from all origins in one call.

    `predict(later)` gets the values after the training part. It returns `len(later) + 1` rows, of
    which row i may depend on `later[:i]` alone.
    """

    predict: Callable[[Floats], Floats | RollingForecast]
