"""Tune an expert's map until chosen concepts settle within target ranges."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fcmlab.errors import InputError, at
from fcmlab.kernels.jit.compiling import Vector
from fcmlab.kernels.steady import Goal
from fcmlab.maps.fuzzy_map import FuzzyMap
from fcmlab.problems.priors import prior, signs_of
from fcmlab.problems.problem import Problem
from fcmlab.tables.names import Names


def control_problem(
    expert: FuzzyMap,
    start: Mapping[str, float] | Sequence[float],
    ranges: Mapping[str, tuple[float, float]],
    *,
    least_weight: float = 0.01,
    **inference: Any,
) -> Problem:
    """From the state `start`, each concept in `ranges` is to settle between its two values.

    The map keeps its edges and their signs, and no edge grows weaker than `least_weight`. `rule`,
    `transfer` and `steepness` override the map's own.
    """
    rule, size = replace(expert.inference, **inference), len(expert.concepts)
    low, high = np.full(size, -np.inf), np.full(size, np.inf)
    if not ranges:
        raise InputError("name at least one concept and its range", ("ranges",))
    with at("ranges"):
        places = Names(expert.concepts).positions(ranges)
    for place, (name, (least, most)) in zip(places, ranges.items(), strict=True):
        if not max(least, rule.floor) <= min(most, 1):
            remedy = f"give the lower value first, within [{rule.floor:g}, 1]"
            raise InputError(f"no state can lie in [{least}, {most}]; {remedy}", ("ranges", name))
        low[place], high[place] = least, most
    return Problem(
        inference=rule,
        loss="absolute",
        concepts=expert.concepts,
        train=Goal(_state(expert, start), low, high),
        **prior(size, rule, *signs_of(expert.weights, least_weight), expert.weights),
    )


def _state(expert: FuzzyMap, start: Mapping[str, float] | Sequence[float]) -> Vector:
    if isinstance(start, Mapping):
        with at("start"):
            places = Names(expert.concepts).positions(start)
        start = [value for _, value in sorted(zip(places, start.values(), strict=True))]
    state = np.array(start, np.float64)
    if state.shape != (len(expert.concepts),) or not np.isfinite(state).all():
        raise InputError(f"give a number for each of {', '.join(expert.concepts)}", ("start",))
    return state


def tank() -> tuple[FuzzyMap, list[float], dict[str, tuple[float, float]]]:
    """The experts' map of Ren's figure 2, its start state and its ranges."""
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
