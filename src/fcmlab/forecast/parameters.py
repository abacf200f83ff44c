"""The parameters of a `Forecaster`, and their limits."""

from typing import Annotated, Any

from pydantic import Field, PositiveInt

from fcmlab.encoding.options import MAX_DIMENSIONALITY
from fcmlab.errors import InputError, whole_number
from fcmlab.forecast.autoregression import MAX_LAGS
from fcmlab.forecast.concepts import Gate
from fcmlab.tables.limits import MAX_CONCEPTS, check_count
from fcmlab.validation import Count, Settings

MAX_HORIZON = 100_000
MAX_GIVEN_SEASON = 100_000  # the test holds a whole season of values for each origin
MAX_DIRECT_STEPS = 200  # steps that get their own coefficients and intervals


class Parameters(Settings):
    """The validated arguments of `Forecaster`, whose docstring explains each."""

    map_size: Annotated[int, Field(ge=2, le=MAX_CONCEPTS)] | None = None
    dimensionality: Annotated[int, Field(ge=1, le=MAX_DIMENSIONALITY)] | None = None
    horizon: Annotated[int, Field(ge=1, le=MAX_HORIZON)] = 12
    season: PositiveInt | None = None
    spacing: Annotated[int, Field(ge=1, le=100)] | None = None
    lags: Annotated[int, Field(ge=1, le=MAX_LAGS)] | None = None
    use_map: bool | None = None
    gate: Gate = "predicted"
    train_share: Annotated[float, Field(gt=0, lt=1)] = 0.7
    algorithm: Any = "gauss_newton"
    evaluations: Count = 20_000
    seed: int = 0

    def check_for_fit(self, n_columns: int) -> None:
        """Raise an `InputError` if a new model of `n_columns` columns cannot have these parameters.

        This is not part of validation, since a saved model may hold values that it refuses.
        """
        given = [name for name in ("map_size", "dimensionality", "spacing") if getattr(self, name)]
        if n_columns > 1 and given:
            raise InputError(f"a table's concepts are its columns; drop {' and '.join(given)}")
        check_count(self.season or 1, MAX_GIVEN_SEASON, "steps in a season", "give a shorter one")


def checked_horizon(horizon: object) -> int:
    """`horizon` as an int; an `InputError` unless it is a whole number from 1 to `MAX_HORIZON`."""
    steps = whole_number("horizon", horizon)
    if steps < 1:
        raise InputError(f"horizon must be at least 1 step; got {steps}")
    check_count(steps, MAX_HORIZON, "steps", "use a shorter horizon")
    return steps
