"""Arrays as fields of a saved model: nested lists in the file, float64 in memory."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import PlainSerializer, PlainValidator


def _finite(given: Any) -> NDArray[np.float64]:
    try:
        array = np.array(given, np.float64, order="C")
    except TypeError as error:
        raise ValueError(error) from None
    if not np.isfinite(array).all():
        raise ValueError("the numbers must be finite")
    return array


Array = Annotated[NDArray[np.float64], PlainValidator(_finite), PlainSerializer(np.ndarray.tolist)]
