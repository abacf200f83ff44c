"""Arrays as fields of a saved model: nested lists in the file, float64 in memory."""

from typing import Annotated, Any

import numpy as np
from pydantic import PlainSerializer, PlainValidator

from fcmlab.dtypes import Floats


def _finite(given: Any) -> Floats:
    try:
        array = np.array(given, np.float64, order="C")
    except TypeError as error:
        raise ValueError(error) from None
    if not np.isfinite(array).all():
        raise ValueError("the numbers must be finite")
    return array


Array = Annotated[Floats, PlainValidator(_finite), PlainSerializer(np.ndarray.tolist)]
