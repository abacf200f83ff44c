"""One map from the maps of several experts."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

import numpy as np

from fcmlab.dtypes import Floats
from fcmlab.errors import InputError, check_choice
from fcmlab.kernels.inference import Inference
from fcmlab.maps.base import check_size
from fcmlab.maps.fuzzy_map import FuzzyMap
from fcmlab.tables.limits import MAX_CELLS, check_count
from fcmlab.tables.names import Names

Method = Literal["mean", "median"]
Among = Literal["all", "concepts", "edge"]


def combine_maps(
    maps: Mapping[str, FuzzyMap] | Iterable[FuzzyMap],
    method: Method = "mean",
    among: Among = "all",
    credibility: Mapping[str, float] | Sequence[float] | None = None,
    inference: Inference | None = None,
) -> FuzzyMap:
    """Average each edge over the experts, on the union of their concepts, matched by name.

    `among` says who has a say on an edge: `all` experts (leaving it out is a vote for 0), those
    whose maps have both `concepts`, or those who drew the `edge`. `credibility` weighs the experts,
    in order or by name (others count 1).
    """
    check_choice("method", method, Method)
    check_choice("value of among", among, Among)
    named = maps if isinstance(maps, Mapping) else {str(n): m for n, m in enumerate(maps, 1)}
    if not named:
        raise InputError("there are no maps to combine")
    rules = {each.inference for each in named.values()}
    if inference is None and len(rules) > 1:
        raise InputError(
            "the maps differ in their inference; give the rule, transfer and steepness"
        )
    concepts, places = _union(named.values())
    shape = (len(named), len(concepts), len(concepts))
    check_count(int(np.prod(shape)), MAX_CELLS, "weights to combine", "combine them in groups")
    weights, say = np.zeros(shape), np.full(shape, float(among == "all"))
    for expert, (each, place) in enumerate(zip(named.values(), places, strict=True)):
        block = np.ix_(place, place)
        weights[expert][block] = each.weights
        say[expert][block] = each.weights != 0 if among == "edge" else 1
    say *= _credibilities(credibility, list(named))[:, None, None]
    combined = _mean(weights, say) if method == "mean" else _median(weights, say)
    return FuzzyMap(combined, concepts, inference or rules.pop())


def _union(maps: Iterable[FuzzyMap]) -> tuple[list[str], list[list[int]]]:
    """All concepts in the order of first mention, and the positions of each map's among them."""
    concepts: list[str] = []
    places = []
    for each in maps:
        known, own, place = Names(concepts), Names(each.concepts), []
        for index, name in enumerate(each.concepts):
            position = known.find(name)
            if position is None or own.find(concepts[position]) != index:
                position = len(concepts)
                concepts.append(name)
            place.append(position)
        check_size(len(concepts))
        places.append(place)
    return concepts, places


def _credibilities(
    given: Mapping[str, float] | Sequence[float] | None, experts: list[str]
) -> Floats:
    values = np.ones(len(experts))
    if isinstance(given, Mapping):
        names = Names(experts)
        values[[names.position(name, "expert") for name in given]] = list(given.values())
    elif given is not None:
        values = np.array(given, dtype=np.float64)
    if values.shape != (len(experts),) or values.min() < 0 or not 0 < values.sum() < np.inf:
        raise InputError(f"credibility needs {len(experts)} numbers, none negative and not all 0")
    return values


def _mean(weights: Floats, say: Floats) -> Floats:
    total, votes = (weights * say).sum(axis=0), say.sum(axis=0)
    # Opinions that cancel leave no edge, whatever the rounding of their sum.
    remains = np.abs(total) > 1e-12 * (np.abs(weights) * say).sum(axis=0)
    return np.asarray(np.divide(total, votes, out=np.zeros_like(total), where=remains))


def _median(weights: Floats, say: Floats) -> Floats:
    """The weighted median; where the say splits evenly, midway between the two middle weights."""
    order = np.argsort(weights, axis=0)
    ranked = np.take_along_axis(weights, order, axis=0)
    below = np.take_along_axis(say, order, axis=0).cumsum(axis=0)
    middles = [
        np.take_along_axis(ranked, (below > share * below[-1]).argmax(axis=0)[None], axis=0)[0]
        for share in (0.5 - 1e-12, 0.5 + 1e-12)
    ]
    return np.where(below[-1] > 0, np.mean(middles, axis=0), 0)
