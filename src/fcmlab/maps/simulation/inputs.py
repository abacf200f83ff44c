"""Check the starts and clamps that users give, and turn them into arrays over the concepts."""

import logging
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from fcmlab.dtypes import Floats
from fcmlab.errors import InputError
from fcmlab.maps.base import BaseMap
from fcmlab.tables.names import Names

Start: TypeAlias = Mapping[str, float] | ArrayLike | None
Clamp: TypeAlias = Mapping[str, float] | str | None
"""Values by concept, or the name of a scenario that was saved with the map."""


def start_array(fuzzy_map: BaseMap, given: Any) -> Floats:
    """The given starts as an array over (start, lag, concept).

    `given` is one number for all concepts, an array, or values by name (the others are 0). None
    sets every concept to 1, or to 1/n if the n states sum to 1. There is one lag unless `given` has
    three axes.
    """
    size = len(fuzzy_map.concepts)
    if given is None:
        given = 1 / size if fuzzy_map.inference.normalize else 1.0
    starts: Floats
    if hasattr(given, "keys"):
        positions, values = _positions_and_values(fuzzy_map, given)
        starts = np.zeros((len(np.atleast_2d(values)), size))
        starts[:, positions] = values
    else:
        starts = _checked_values(given)
    if starts.ndim == 0:
        starts = np.full(size, starts)
    if starts.ndim < 3:
        starts = np.atleast_2d(starts)[:, None]
    shapes: list[tuple[int, ...]] = [(1, size), (fuzzy_map.order, size)]
    if starts.shape[1:] not in shapes or not len(starts):
        raise InputError(
            f"a start needs {size} values, one for each concept; got shape {np.shape(given)}"
        )
    return starts


def single_start(fuzzy_map: BaseMap, given: Start) -> Floats:
    """The result of `start_array`, with an error if it holds more than one start."""
    starts = start_array(fuzzy_map, given)
    if len(starts) > 1:
        raise InputError("this takes one start; give several to simulate_many")
    return starts


def clamp_array(fuzzy_map: BaseMap, given: Clamp) -> Floats:
    """The value at which `given` holds each concept, with NaN where a concept is free.

    A string names one of the map's saved scenarios. A value below the transfer's range is kept,
    with a logged warning.
    """
    if isinstance(given, str):
        saved = fuzzy_map.scenarios
        if not saved:
            raise InputError("this map has no saved scenarios; give the concepts' values")
        given = list(saved.values())[Names(saved).position(given, "saved scenario")]
    if given is not None and not hasattr(given, "keys"):
        raise InputError(f"a clamp is a value by concept, as in {{'Rain': 1}}; got {given!r:.60}")
    positions, values = _positions_and_values(fuzzy_map, {} if given is None else given)
    if values.ndim != 1:
        raise InputError("a clamp holds each concept at one number")
    inference = fuzzy_map.inference
    if inference.normalize and values.sum() > 1 + 1e-9:
        raise InputError(f"this map's states sum to 1, but the clamps sum to {values.sum():g}")
    for position, value in zip(positions, values, strict=True):
        if value < inference.floor:  # not refused, since Mental Modeler's scenarios do it
            logging.getLogger(__name__).warning(
                "%r is held at %g, outside the range of the transfer %s (0 to 1), so its edges act "
                "in reverse; a clamp of 0 switches it off",
                fuzzy_map.concepts[position],
                value,
                inference.transfer,
            )
    clamps = np.full(len(fuzzy_map.concepts), np.nan)
    clamps[positions] = values
    return clamps


def _positions_and_values(fuzzy_map: BaseMap, given: Any) -> tuple[list[int], Floats]:
    """The positions and the values of the concepts that a dict, a series or a frame names.

    The values are checked. Their last axis runs over the named concepts, in the order given.
    """
    labels = list(given.keys())
    positions = Names(fuzzy_map.concepts).positions(labels)
    return positions, _checked_values([given[label] for label in labels]).T


def _checked_values(given: Any) -> Floats:
    """`given` as an array of concepts' values, each checked to lie from -1 to 1."""
    try:
        values = np.array(given, dtype=np.float64)
    except (TypeError, ValueError) as fault:
        raise InputError(f"the values of concepts must be numbers: {fault}") from None
    inside = np.abs(values) <= 1
    if not inside.all():
        raise InputError(f"a concept's value must be from -1 to 1; got {values[~inside][0]:g}")
    return values
