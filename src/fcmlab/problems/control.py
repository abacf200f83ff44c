"""Tune an expert's map until chosen concepts settle within target ranges."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fcmlab.errors import InputError, errors_under_keys
from fcmlab.kernels.inference import Rule, SmoothTransfer
from fcmlab.kernels.jit.compiling import Vector
from fcmlab.kernels.steady import Goal
from fcmlab.maps.fuzzy_map import FuzzyMap
from fcmlab.problems.priors import prior, sign_bounds
from fcmlab.problems.problem import Problem
from fcmlab.tables.names import Names


def control_problem(
    expert: FuzzyMap,
    start: Mapping[str, float] | Sequence[float],
    ranges: Mapping[str, tuple[float, float]],
    *,
    least_change: bool = True,
    least_weight: float = 0.01,
    rule: Rule | None = None,
    transfer: SmoothTransfer | None = None,
    steepness: float | None = None,
) -> Problem:
    """Build the problem of tuning a map's weights so that chosen concepts settle in their ranges.

    The map keeps its edges and their signs.

    Parameters
    ----------
    expert : FuzzyMap
    start : dict, Series or list
        The state to start from: a value for each concept, by name or in order.
    ranges : dict, Series or DataFrame
        The lowest and the highest level of some concepts, by name. A frame has a row for each,
        or else a column.
    least_change : bool
        If true, a map that meets the ranges has as its error the root mean square change of the
        edges, which is below 1, and any other has 1 plus its summed distance outside them. If
        false, the error is that distance alone, so every map that meets the ranges has 0.
    least_weight : float
        No edge is made weaker than this.
    rule, transfer, steepness : optional
        By default the map's own.

    Returns
    -------
    Problem

    Examples
    --------
    >>> import fcmlab
    >>> farm = fcmlab.FuzzyMap([[0, 0.4], [0, 0]], ["Rain", "Crop"])
    >>> tuned = fcmlab.learn(control_problem(farm, [1, 1], {"Crop": (0.75, 0.9)})).map
    >>> tuned.changes_from(farm).round(2)
      source target  before  after  change
    0   Rain   Crop     0.4   0.53    0.13
    """
    inference = expert.using(rule, transfer, steepness).inference
    if expert.order > 1 or expert.bias.any() or inference.normalize:
        raise InputError(
            "a map with a bias, earlier states or states that sum to 1 cannot be tuned; "
            "give one without"
        )
    with errors_under_keys("ranges"):
        low, high = _parse_ranges(expert.concepts, ranges, inference.floor)
    with errors_under_keys("start"):
        state = _parse_start(expert.concepts, start)
    weights = expert.weights.copy()
    return Problem(
        inference=inference,
        loss="absolute",
        concepts=expert.concepts,
        train=Goal(state, low, high, weights if least_change else None),
        **prior(len(weights), inference, *sign_bounds(weights, least_weight), weights),
    )


def _parse_ranges(concepts: tuple[str, ...], ranges: Any, floor: float) -> tuple[Vector, Vector]:
    """The lowest and the highest level of every concept, from the user's `ranges`, checked.

    A concept without a range gets -inf and inf. `floor` is the lowest state that the transfer
    gives.
    """
    if hasattr(ranges, "columns"):
        by_column = all(Names(concepts).find(label) is not None for label in ranges.columns)
        ranges = ranges if by_column else ranges.T
    pairs = list(ranges.items()) if hasattr(ranges, "items") else []
    if not pairs:
        raise InputError("name at least one concept and its range")
    low, high = np.full(len(concepts), -np.inf), np.full(len(concepts), np.inf)
    places = Names(concepts).positions(name for name, _ in pairs)
    for place, (name, ends) in zip(places, pairs, strict=True):
        try:
            low[place], high[place] = ends
        except (TypeError, ValueError):
            raise InputError("give two numbers, the lower one first", (name,)) from None
        if not max(low[place], floor) <= min(high[place], 1):
            remedy = f"give the lower value first, within [{floor:g}, 1]"
            raise InputError(
                f"no state can lie in [{low[place]}, {high[place]}]; {remedy}", (name,)
            )
    return low, high


def _parse_start(concepts: tuple[str, ...], start: Any) -> Vector:
    """The user's `start` as a vector of finite numbers, in the order of the concepts.

    A dict or a Series is matched by name, unless its labels are just 0, 1, 2 and so on.
    """
    names = Names(concepts)
    if hasattr(start, "items"):
        labels = [label for label, _ in start.items()]
        start = [value for _, value in start.items()]
        is_numbered = labels == list(range(len(labels))) and names.find(0) is None
        if not is_numbered:
            start = [start[row] for row in np.argsort(names.positions(labels))]
    try:
        state = np.array(start, np.float64).reshape(len(concepts))
    except (TypeError, ValueError):
        state = np.array(np.nan)
    if not np.isfinite(state).all():
        raise InputError(f"give a number for each of {', '.join(concepts)}")
    return state


def tank() -> tuple[FuzzyMap, list[float], dict[str, tuple[float, float]]]:
    """The tank example of Ren's figure 2, as (expert, start, ranges) for `control_problem`."""
    weights = [
        [0, -0.4, -0.25, 0, 0.3],
        [0.36, 0, 0, 0, 0],
        [0.45, 0, 0, 0, 0],
        [-0.9, 0, 0, 0, 0],
        [0, 0.6, 0, 0.3, 0],
    ]
    expert = FuzzyMap(weights, ["height", "valve 1", "valve 2", "valve 3", "gravity"])
    ranges = {"height": (0.68, 0.74), "gravity": (0.74, 0.80)}
    return expert, [0.4, 0.7077, 0.612, 0.717, 0.3], ranges
