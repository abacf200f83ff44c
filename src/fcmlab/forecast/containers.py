"""Converting between a user's lists, arrays or pandas objects and the forecaster's own arrays."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from fcmlab.dtypes import Floats
from fcmlab.errors import InputError
from fcmlab.forecast.fitted import Container, Fitted
from fcmlab.tables.names import Names
from fcmlab.tables.recording import Recording, as_recording_with_missing


def labels_of(history: Any, rows: Recording) -> list[str | int | None]:
    """The labels of the columns of `rows`, which were read from the user's `history`.

    A label that pandas had as an integer stays one, and a Series without a name gets None.
    """
    given = [history.name] if isinstance(history, pd.Series) else getattr(history, "columns", [])
    if list(given) == [None]:
        return [None]
    numbers = {str(label): int(label) for label in given if isinstance(label, Integral)}
    return [numbers.get(name, name) for name in rows.columns]


def container_of(given: Any) -> Container:
    """The kind of `given`: "series" or "frame" for pandas, otherwise "vector" or "matrix"."""
    if isinstance(given, pd.Series | pd.DataFrame):
        return "series" if given.ndim == 1 else "frame"
    return "matrix" if isinstance(given, Recording) or np.ndim(given) == 2 else "vector"


def align_with_history(fitted: Fitted, values: Any, same_calendar: bool = True) -> Recording:
    """Read newer `values` as a recording whose columns match those of the fitted history.

    If the history came from pandas, a DataFrame's columns are picked by name and the rest dropped;
    a history of one column also accepts a lone column of another name. Otherwise columns go by
    position. With `same_calendar`, gaps in time are judged by the history's calendar.
    """
    rows = as_recording_with_missing(values)
    last = fitted.tail.last
    if same_calendar and last and last.times_of(rows) is not None:
        rows = as_recording_with_missing(values, last.calendar)
    wanted = tuple(map(str, fitted.labels))
    if isinstance(values, pd.DataFrame) and fitted.container in ("frame", "series"):
        given = Names(rows.columns)
        absent = [name for name in wanted if given.find(name) is None]
        if not absent:
            order = [given.position(name) for name in wanted]
            return replace(rows, values=rows.values[:, order], columns=wanted)
        if len(wanted) > 1:
            raise InputError(f"the column {absent[0]!r} of the history is missing; add it")
    if len(rows.columns) != len(wanted):
        raise InputError(f"the history had {len(wanted)} column(s); got {len(rows.columns)}")
    return rows


def to_container(
    fitted: Fitted, rows: Floats, index: "pd.Index[Any] | None", container: Container
) -> Any:
    """`rows`, (row, column), as a `container`; for pandas, with `index` and the fitted labels."""
    if container == "series":
        return pd.Series(rows[:, 0], index, name=fitted.labels[0])
    if container == "frame":
        return pd.DataFrame(rows, index, list(fitted.labels))
    return rows[:, 0] if container == "vector" else rows
