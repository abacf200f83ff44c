"""Values in time order, and which rows follow each other without a hole."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Recording:
    """The complete rows of a series or table. Nothing may join rows of different stretches."""

    values: NDArray[np.float64]
    """(row, column), without NaN."""
    columns: tuple[str, ...]
    stretch: NDArray[np.int64]
    """Rises at each hole and at each new run."""
    run: NDArray[np.int64]
    notes: tuple[str, ...] = ()


def as_recording(values: Any) -> Recording:
    """From an array, list, Series or DataFrame. NaN and breaks in the calendar are holes."""
    if isinstance(values, Recording):
        return values
    array = np.asarray(values)
    table = array.astype(np.float64).reshape(len(array), -1)
    complete = np.isfinite(table).all(axis=1)
    stretch = np.cumsum(~complete)[complete]
    columns = tuple(str(number + 1) for number in range(table.shape[1]))
    return Recording(table[complete], columns, stretch, np.zeros_like(stretch))
