"""Which algorithms beat which. Problems are the blocks; seeds enter only through their median."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from fcmlab.analysis import statistics
from fcmlab.analysis.measures import COMPARED_BY_CONDITION, RANKED, REPEATS, Measure, point_name
from fcmlab.analysis.scores import Group, Scores
from fcmlab.analysis.statistics import ALPHA, LEAST_BLOCKS
from fcmlab.dtypes import Flags, Floats

MOST_CONDITIONS = 12  # labels on an axis, beyond which they are too many to compare one by one


@dataclass(frozen=True, eq=False)
class Ranking:
    measure: str
    group: Group
    problems: int
    order: pd.DataFrame
    """A row for each algorithm, best first."""
    pairs: pd.DataFrame
    """A row for each pair, the better ranked first. `p_holm` is NaN if they were not tested."""
    friedman: statistics.Friedman | None
    cliques: list[tuple[int, int]]
    """Runs of rows of `order` that no test tells apart."""
    note: str
    """Why a test was left out."""

    @property
    def tested(self) -> bool:
        return bool(self.pairs["p_holm"].notna().any())


def rankings(scores: Scores) -> Iterator[Ranking]:
    for name in RANKED:
        for group in scores.groups:
            if (members := _measured(scores, name, group.members)).any():
                yield _ranking(scores, name, group, members)


def _measured(scores: Scores, name: str, members: Flags) -> Flags:
    return np.asarray(members & ~np.isnan(scores.values(name)).any((1, 2)))


def _ranking(scores: Scores, name: str, group: Group, members: Flags) -> Ranking:
    measure, medians = scores.measure(name), scores.medians(name)[members]
    ranked = statistics.ranks(measure.sign * medians, measure.resolution)
    best_first = np.argsort(ranked.sum(0), kind="stable")
    problems, count = ranked.shape
    order = pd.DataFrame(
        {
            "algorithm": scores.algorithms,
            "mean_rank": ranked.sum(0) / problems,
            "first_on": np.sum(ranked == ranked.min(1, keepdims=True), 0),
            "failed_runs": scores.failed[members].sum((0, 2)),
        }
    ).iloc[best_first]
    pairs = _pairs(medians[:, best_first], order["algorithm"].tolist(), measure)

    friedman, note = None, ""
    if count == 1:
        note = "With one algorithm there is nothing to test."
    elif (ranked == ranked[:, :1]).all():
        note = "The algorithms tie on every problem, so there is nothing to test."
    elif problems < LEAST_BLOCKS:
        note = f"Too few problems for a test: {problems}, where {LEAST_BLOCKS} are needed."
    else:
        friedman = statistics.friedman(ranked) if count > 2 else None
        if problems < (needed := statistics.least_blocks(len(pairs))):
            note = (
                f"Too few problems to test {len(pairs)} pairs: {problems}, "
                f"where {needed} are needed."
            )
    if note:
        pairs["p"] = np.nan
    pairs["p_holm"] = statistics.holm(pairs["p"].to_numpy())
    differ = np.zeros((count, count), bool)
    differ[np.triu_indices(count, 1)] = pairs["p_holm"] < ALPHA
    cliques = [] if note else statistics.cliques(differ)
    return Ranking(name, group, problems, order, pairs, friedman, cliques, note)


def _pairs(medians: Floats, algorithms: list[str], measure: Measure) -> pd.DataFrame:
    """Each algorithm against each later one. A positive effect favours the first."""
    first, second = np.triu_indices(len(algorithms), 1)
    own, other = medians.T[first], medians.T[second]
    lead = measure.sign * statistics.contrast(other, own, measure.resolution)
    p, effect = statistics.signed_rank(lead)
    return pd.DataFrame(
        {
            "algorithm": np.array(algorithms)[first],
            "against": np.array(algorithms)[second],
            "wins": np.sum(lead > 0, 1),
            "ties": np.sum(lead == 0, 1),
            "losses": np.sum(lead < 0, 1),
            "median_ratio": np.median(statistics.ratio(own, other, measure.resolution), 1),
            "effect": effect,
            "p": np.where(lead.any(1), p, np.nan),
        }
    )


def conditions(scores: Scores) -> pd.DataFrame:
    """Each pair of algorithms at each label of each axis, corrected over the labels of an axis."""
    axes = [
        axis
        for axis in scores.axes
        if axis not in (*REPEATS, *scores.unpooled)
        and 1 < len(scores.labels[axis]) <= MOST_CONDITIONS
    ]
    tables = [
        table
        for name, scope, axis in product(COMPARED_BY_CONDITION, scores.scopes, axes)
        for table in _along(scores, name, scope, axis)
    ]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def _along(scores: Scores, name: str, scope: Group, axis: str) -> Iterator[pd.DataFrame]:
    medians, family = scores.medians(name), {}
    for label in scores.labels[axis]:
        members = _measured(scores, name, scope.members & scores.where(**{axis: label}))
        if members.any():
            pairs = _pairs(medians[members], scores.algorithms, scores.measure(name))
            if members.sum() < statistics.least_blocks(len(scores.labels[axis])):
                pairs["p"] = np.nan
            family[point_name({axis: label})] = pairs
    adjusted = statistics.holm(np.array([pairs.pop("p") for pairs in family.values()]).T)
    for (condition, pairs), p in zip(family.items(), adjusted.T, strict=True):
        labels = {"measure": name, "scope": scope.scope, "condition": condition}
        yield pd.DataFrame(labels | dict(pairs) | {"p_holm": p})
