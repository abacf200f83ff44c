"""Which algorithms beat which. Problems are the blocks; seeds enter only through their median."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations, permutations
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from fcmlab.analysis import statistics
from fcmlab.analysis.scores import groups
from fcmlab.analysis.statistics import MIN_BLOCKS
from fcmlab.kinds.descriptions import Measure
from fcmlab.kinds.figures.holm import holm
from fcmlab.kinds.figures.medians import ALPHA, ratio, sign
from fcmlab.kinds.figures.scores import Scores

MAX_CONDITIONS = 12  # labels on an axis, beyond which they are too many to compare one by one


@dataclass(frozen=True, eq=False)
class Ranking:
    measure: str
    group: Scores
    """The problems that have the measure."""
    order: pd.DataFrame
    """A row for each algorithm, best first."""
    pairs: pd.DataFrame
    """A row for each pair, the better ranked first. `p_holm` is NaN if they were not tested."""
    friedman: statistics.Friedman | None
    note: str
    """Why a test was left out."""

    @property
    def problems(self) -> int:
        return self.group.runs.sizes["problem"]

    @property
    def tested(self) -> bool:
        return bool(self.pairs["p_holm"].notna().any())

    def tied_at(self, position: int) -> list[str]:
        """The algorithms that share the mean rank of the first (0) or of the last (-1)."""
        mean_rank = self.order["mean_rank"]
        return list(self.order["algorithm"][mean_rank == mean_rank.iloc[position]])

    @property
    def cliques(self) -> list[list[str]]:
        """Stretches of neighbours in `order` that no test tells apart."""
        names = self.order["algorithm"].tolist()
        differ = np.zeros((len(names), len(names)), bool)
        differ[np.triu_indices(len(names), 1)] = self.pairs["p_holm"] < ALPHA
        found = statistics.cliques(differ) if self.tested else []
        return [names[first : last + 1] for first, last in found]


def rankings(scores: Scores) -> Iterator[Ranking]:
    """One for each ranked measure and each group of problems that has it."""
    for name in scores.ranked:
        for group in groups(scores):
            if name in group.measured:
                yield _ranking(having(group, name), name)


def having(scores: Scores, name: str) -> Scores:
    """The problems that have a measure."""
    return scores.where(scores.runs[name].notnull().all(["algorithm", "seed"]))


def _ranking(group: Scores, name: str) -> Ranking:
    measure, medians = group.measures[name], group.medians(name)
    ranked = statistics.ranks(sign(measure) * medians, "algorithm", measure.resolution)
    problems, count = ranked.sizes["problem"], ranked.sizes["algorithm"]
    standing = {
        "mean_rank": ranked.sum("problem") / problems,
        "first_on": (ranked == ranked.min("algorithm")).sum("problem"),
        "failed_runs": group.runs["failed"].sum(["problem", "seed"]),
    }
    order = xr.Dataset(standing).to_dataframe().reset_index()
    order = order.sort_values("mean_rank", kind="stable", ignore_index=True)
    pairs = compare(medians, combinations(order["algorithm"], 2), measure)

    friedman, note = None, ""
    if count == 1:
        note = "With one algorithm there is nothing to test."
    elif (ranked == ranked.min("algorithm")).all():
        note = "The algorithms tie on every problem, so there is nothing to test."
    elif problems < MIN_BLOCKS:
        note = f"Too few problems for a test: {problems}, where {MIN_BLOCKS} are needed."
    else:
        friedman = statistics.friedman(ranked.to_numpy()) if count > 2 else None
        if problems < (needed := statistics.blocks_needed(len(pairs))):
            note = (
                f"Too few problems to test {len(pairs)} pairs: {problems}, "
                f"where {needed} are needed."
            )
    if note:
        pairs["p"] = np.nan
    return Ranking(name, group, order, pairs.assign(p_holm=holm(pairs["p"])), friedman, note)


def compare(
    medians: xr.DataArray, pairs: Iterable[tuple[str, str]], measure: Measure
) -> pd.DataFrame:
    """A signed-rank test of each pair of algorithms. A positive effect favours the first."""
    table = pd.DataFrame(list(pairs), columns=["algorithm", "against"])
    by_algorithm = medians.transpose("algorithm", "problem").to_pandas()
    own, other = (by_algorithm.loc[table[side]].to_numpy() for side in table)
    lead = sign(measure) * statistics.relative_difference(other, own, measure.resolution)
    p, effect = statistics.signed_rank(lead)
    return table.assign(
        wins=np.sum(lead > 0, axis=1),
        ties=np.sum(lead == 0, axis=1),
        losses=np.sum(lead < 0, axis=1),
        median_ratio=np.median(ratio(own, other, measure.resolution), axis=1),
        effect=effect,
        p=np.where(lead.any(axis=1), p, np.nan),
    )


def rivals(ranking: Ranking) -> pd.DataFrame:
    """Each algorithm against each rival, corrected over the rivals of that algorithm alone."""
    group, names = ranking.group, ranking.order["algorithm"]
    medians, measure = group.medians(ranking.measure), group.measures[ranking.measure]
    table = compare(medians, permutations(names, 2), measure)
    if ranking.problems < statistics.blocks_needed(len(names) - 1):
        table["p"] = np.nan
    return table.assign(p_holm=table.groupby("algorithm")["p"].transform(holm))


def conditions(ranking: Ranking, study: Scores) -> pd.DataFrame:
    """Each pair of algorithms at each label of each axis, corrected over the labels of an axis."""
    tables = [
        _along(ranking.group, ranking.measure, name, study.labels(name))
        for name, axis in study.axes.items()
        if not (axis.repeat or axis.unpooled) and 1 < len(study.labels(name)) <= MAX_CONDITIONS
    ]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def _along(group: Scores, name: str, axis: str, labels: list[Any]) -> pd.DataFrame:
    medians, tables = group.medians(name), []
    for label in group.labels(axis):
        own = medians.isel(problem=medians[axis].to_numpy() == label)
        table = compare(own, combinations(group.algorithms, 2), group.measures[name])
        if own.sizes["problem"] < statistics.blocks_needed(len(labels)):
            table["p"] = np.nan
        table.insert(0, "condition", group.describe({axis: label}))
        tables.append(table)
    p = np.array([table.pop("p") for table in tables])  # over (label, pair)
    adjusted = np.array([holm(family) for family in p.T])
    return pd.concat(tables).assign(p_holm=adjusted.T.ravel())
