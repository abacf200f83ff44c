"""Arrays as fields of a saved model: nested lists in the file, float64 in memory."""

from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, PlainSerializer, PlainValidator

from fcmlab.dtypes import Floats


def _numbers(given: Any) -> Floats:
    try:
        array = np.array(given, np.float64, order="C")
    except TypeError as error:
        raise ValueError(error) from None
    if np.isinf(array).any():
        raise ValueError("the numbers must be finite")
    return array


def _without_holes(array: Floats) -> Floats:
    if np.isnan(array).any():
        raise ValueError("a number is missing")
    return array


def _as_lists(array: Floats) -> Any:
    return np.where(np.isnan(array), np.array(None), array).tolist()


ArrayWithHoles = Annotated[Floats, PlainValidator(_numbers), PlainSerializer(_as_lists)]
"""NaN in memory is null in the file."""
Array = Annotated[ArrayWithHoles, AfterValidator(_without_holes)]
