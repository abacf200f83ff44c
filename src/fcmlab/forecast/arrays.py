"""Pydantic types for the arrays of a saved model: nested lists in JSON, float64 in memory."""

from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, PlainSerializer, PlainValidator

from fcmlab.dtypes import Floats


def _to_array(given: Any) -> Floats:
    """Convert nested lists to a float64 array, with None as NaN. Infinity is refused."""
    try:
        array = np.array(given, np.float64, order="C")
    except TypeError as error:
        raise ValueError(error) from None
    if np.isinf(array).any():
        raise ValueError("the numbers must be finite")
    return array


def _refuse_nan(array: Floats) -> Floats:
    """Return the array unchanged, or raise if it holds a NaN."""
    if np.isnan(array).any():
        raise ValueError("a number is missing")
    return array


def _to_lists(array: Floats) -> Any:
    """Convert an array to nested lists, with NaN as None."""
    return np.where(np.isnan(array), np.array(None), array).tolist()


ArrayWithHoles = Annotated[Floats, PlainValidator(_to_array), PlainSerializer(_to_lists)]
"""An array that may hold NaN, which is null in the file."""
Array = Annotated[ArrayWithHoles, AfterValidator(_refuse_nan)]
"""An array of finite numbers."""
