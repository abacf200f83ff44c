"""Rank the algorithms, and test which beat which.

Each problem is one observation of every test: an algorithm's median over its seeds.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, permutations

import numpy as np
import pandas as pd
import xarray as xr

from fcmlab.analysis import statistics
from fcmlab.analysis.scores import problem_groups
from fcmlab.analysis.statistics import MIN_BLOCKS
from fcmlab.kinds.descriptions import Measure
from fcmlab.kinds.figures.holm import holm
from fcmlab.kinds.figures.medians import ALPHA, loss_sign, ratio
from fcmlab.kinds.figures.scores import Scores

MAX_CONDITIONS = 12  # labels on an axis, beyond which they are too many to compare one by one


@dataclass(frozen=True, eq=False)
class Ranking:
    """The order of the algorithms by one measure on one group of problems, with its tests."""

    measure: str
    group: Scores
    """The problems that have the measure."""
    order: pd.DataFrame
    """A row for each algorithm, best first, with `mean_rank`, `first_on` and `failed_runs`.

    `first_on` counts the problems on which the algorithm is best, alone or in a tie.
    """
    pairs: pd.DataFrame
    """A row for each pair, the better ranked first. `p_holm` is NaN if they were not tested."""
    friedman: statistics.Friedman | None
    """None with under three algorithms, too few problems, or ties throughout."""
    note: str
    """Why a test was left out; empty if none was."""

    @property
    def problems(self) -> int:
        """How many problems were ranked."""
        return self.group.runs.sizes["problem"]

    @property
    def is_tested(self) -> bool:
        """Whether any pair of algorithms has a p-value."""
        return bool(self.pairs["p_holm"].notna().any())

    def tied_at(self, position: int) -> list[str]:
        """The algorithms that share the mean rank of row `position` of `order` (0 is best)."""
        mean_rank = self.order["mean_rank"]
        return list(self.order["algorithm"][mean_rank == mean_rank.iloc[position]])

    @property
    def cliques(self) -> list[list[str]]:
        """The maximal groups of algorithms, consecutive in `order`, of which no two differ.

        They are the bars of a critical-difference diagram: groups may overlap, and have at least
        two members. There are none if no pair was tested.
        """
        names = self.order["algorithm"].tolist()
        differ = np.zeros((len(names), len(names)), bool)
        differ[np.triu_indices(len(names), 1)] = self.pairs["p_holm"] < ALPHA
        found = statistics.cliques(differ) if self.is_tested else []
        return [names[first : last + 1] for first, last in found]


def rank_all(scores: Scores) -> Iterator[Ranking]:
    """A ranking for each ranked measure, on each group of problems that has the measure."""
    for name in scores.ranked_measures:
        for group in problem_groups(scores):
            if name in group.usable_measures:
                yield _rank(problems_with_measure(group, name), name)


def problems_with_measure(scores: Scores, name: str) -> Scores:
    """The scores of the problems on which every run has a value of the measure `name`."""
    return scores.filter_problems(scores.runs[name].notnull().all(["algorithm", "seed"]))


def _rank(group: Scores, name: str) -> Ranking:
    """Rank the algorithms by the measure `name`, which every problem of the group has."""
    measure = group.measures[name]
    medians = group.medians(name).reset_coords(drop=True)
    ranks = statistics.ranks(loss_sign(measure) * medians, "algorithm", measure.resolution).variable
    is_first = ranks == ranks.min("algorithm")
    problems, algorithms = ranks.sizes["problem"], ranks.sizes["algorithm"]
    order = pd.DataFrame(
        {
            "algorithm": group.algorithms,
            "mean_rank": ranks.sum("problem").data / problems,
            "first_on": is_first.sum("problem").data,
            "failed_runs": group.runs.variables["failed"].sum(["problem", "seed"]).data,
        }
    ).sort_values("mean_rank", kind="stable", ignore_index=True)
    names = list(combinations(order["algorithm"], 2))
    pairs = compare_pairs(medians, names, measure, family_size=len(names))

    friedman = None
    note = ""
    if algorithms == 1:
        note = "With one algorithm there is nothing to test."
    elif is_first.all():
        note = "The algorithms tie on every problem, so there is nothing to test."
        pairs["p"] = np.nan
    elif problems < MIN_BLOCKS:
        note = f"Too few problems for a test: {problems}, where {MIN_BLOCKS} are needed."
    else:
        if algorithms > 2:
            friedman = statistics.friedman(ranks.transpose("problem", "algorithm").data)
        needed = statistics.blocks_needed(len(pairs))
        if problems < needed:
            note = (
                f"Too few problems to test {len(pairs)} pairs: {problems}, "
                f"where {needed} are needed."
            )
    pairs["p_holm"] = holm(pairs["p"])
    return Ranking(name, group, order, pairs, friedman, note)


def compare_pairs(
    medians: xr.DataArray, pairs: Sequence[tuple[str, str]], measure: Measure, family_size: int
) -> pd.DataFrame:
    """A row for each pair of algorithms, with a signed-rank test of their `medians` by problem.

    `wins`, `ties` and `losses` count problems for the first of the pair, and a positive `effect`
    favours the first. `p` is not corrected. It is NaN if the two always tie, or if the problems are
    too few for a significant result after a correction for `family_size` tests.
    """
    firsts = [first for first, _ in pairs]
    seconds = [second for _, second in pairs]
    rows = medians.transpose("algorithm", "problem").data
    by_algorithm = dict(zip(medians.indexes["algorithm"], rows, strict=True))
    shape = len(pairs), medians.sizes["problem"]
    own = np.reshape([by_algorithm[name] for name in firsts], shape)
    other = np.reshape([by_algorithm[name] for name in seconds], shape)
    lead = loss_sign(measure) * statistics.relative_difference(other, own, measure.resolution)
    p, effect = statistics.signed_rank(lead)
    has_enough_problems = medians.sizes["problem"] >= statistics.blocks_needed(family_size)
    return pd.DataFrame(
        {
            "algorithm": firsts,
            "against": seconds,
            "wins": np.sum(lead > 0, axis=1),
            "ties": np.sum(lead == 0, axis=1),
            "losses": np.sum(lead < 0, axis=1),
            "median_ratio": np.median(ratio(own, other, measure.resolution), axis=1),
            "effect": effect,
            "p": np.where(has_enough_problems & lead.any(axis=1), p, np.nan),
        }
    )


def compare_with_rivals(ranking: Ranking) -> pd.DataFrame:
    """`compare_pairs` for every ordered pair, with `p_holm` corrected over the first's rivals."""
    group, names = ranking.group, ranking.order["algorithm"]
    medians, measure = group.medians(ranking.measure), group.measures[ranking.measure]
    table = compare_pairs(medians, list(permutations(names, 2)), measure, len(names) - 1)
    return table.assign(p_holm=table.groupby("algorithm")["p"].transform(holm))


def compare_by_condition(ranking: Ranking, study: Scores) -> pd.DataFrame:
    """`compare_pairs` on the problems of each *condition*, which is one label of one axis.

    `study` holds all the problems, and decides which axes count: not those marked `repeat` or
    `unpooled`, nor those with one label or over `MAX_CONDITIONS`. The table may be empty.
    """
    if len(study.algorithms) == 1:
        return pd.DataFrame()
    tables = []
    for name, axis in study.axes.items():
        conditions = len(study.labels(name))
        if not (axis.repeat or axis.unpooled) and 1 < conditions <= MAX_CONDITIONS:
            tables.append(_compare_along_axis(ranking, name, conditions))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def _compare_along_axis(ranking: Ranking, axis: str, family_size: int) -> pd.DataFrame:
    """A row for each label of `axis` and each pair, with `p_holm` corrected over the labels.

    `family_size` is as in `compare_pairs`.
    """
    group = ranking.group
    medians, measure = group.medians(ranking.measure), group.measures[ranking.measure]
    pairs = list(combinations(group.algorithms, 2))
    labels = group.labels(axis)
    tables = [
        compare_pairs(
            medians.isel(problem=medians[axis].data == label), pairs, measure, family_size
        )
        for label in labels
    ]
    table = pd.concat(tables, ignore_index=True)
    conditions = [group.describe({axis: label}) for label in labels]
    table.insert(0, "condition", np.repeat(conditions, len(pairs)))
    p = xr.DataArray(table.pop("p").to_numpy().reshape(len(labels), -1), dims=("label", "pair"))
    table["p_holm"] = statistics.holm_along(p, "label").data.ravel()
    return table
