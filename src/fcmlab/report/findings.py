"""The report's opening sentences, each made from the numbers."""

from collections.abc import Iterator

import numpy as np

from fcmlab.analysis.measures import MEASURES
from fcmlab.analysis.ranking import Ranking
from fcmlab.analysis.scores import Group, Scores
from fcmlab.analysis.statistics import ALPHA, LEAST_SAMPLE, tied
from fcmlab.analysis.tables import Analysis
from fcmlab.analysis.verdicts import CONTRADICTED, INCONCLUSIVE, SUPPORTED
from fcmlab.dtypes import Floats
from fcmlab.report.wording import counted, listed, number, opening, verb

TOLD = ("train_error", "test_error", "model_error", "auroc")


def best_of(algorithms: list[str], values: Floats, resolution: float = 0.0) -> list[str]:
    """Those tied for the lowest value."""
    lowest = tied(values, values.min(), resolution)
    return [name for name, best in zip(algorithms, lowest, strict=True) if best]


def record(scores: Scores, name: str, values: Floats) -> str:
    """The best of a value for each algorithm, and who has it: "0.01, from a and b"."""
    measure = scores.measure(name)
    losses = measure.sign * np.where(np.isnan(values), measure.worst, values)
    holders = best_of(scores.algorithms, losses, measure.resolution)
    return f"{number(measure.sign * losses.min())}, from {listed(holders)}"


def leaders(ranking: Ranking) -> list[str]:
    return best_of(ranking.order["algorithm"].tolist(), ranking.order["mean_rank"].to_numpy())


def ranking_tabs(ranking: Ranking) -> tuple[str, str]:
    return opening(MEASURES[ranking.measure].label), ranking.group.scope


def overall(analysis: Analysis) -> Iterator[str]:
    """What holds for the study as a whole."""
    scores = analysis.scores
    if failed := int(scores.failed.sum()):
        culprits = np.array(scores.algorithms)[scores.failed.any((0, 2))]
        yield (
            f"{failed:,} of {counted(scores.failed.size, 'run')} failed, from {listed(culprits)}. "
            "Each counts as the worst possible result."
        )
    if verdicts := [one.verdict for one in analysis.verdicts]:
        kinds = (SUPPORTED, CONTRADICTED, INCONCLUSIVE)
        tally = listed(f"{verdicts.count(kind)} {kind}" for kind in kinds if kind in verdicts)
        yield f"The study states {counted(len(verdicts), 'claim')}: {tally}."
    if (seeds := scores.failed.shape[-1]) < LEAST_SAMPLE:
        yield (
            f"With {counted(seeds, 'seed')}, no interval is given for a single problem; "
            f"that takes {LEAST_SAMPLE}."
        )


def of_scope(analysis: Analysis, scope: Group) -> Iterator[str]:
    """Who wins, on the problems that may be pooled."""
    notes = []
    for name in TOLD:
        if not (ranking := analysis.ranking(name, scope.scope)):
            continue
        label = MEASURES[name].label
        if len(ranking.order) == 1:
            ((algorithm, median),) = analysis.summary(name, scope.scope)["median"].items()
            yield f"The median {label} of {algorithm} is {number(median)}."
        else:
            yield f"By {label}, {_standing(ranking)}{_by_size(analysis, ranking)}"
        notes.append(ranking.note)
    yield from filter(None, dict.fromkeys(notes))
    yield from _reversals(analysis, scope)


def _standing(ranking: Ranking) -> str:
    order, first = ranking.order, leaders(ranking)
    if len(first) == len(order):
        return "all algorithms have the same mean rank."
    sentence = (
        f"{verb(first, 'ranks')} first (mean rank {number(order['mean_rank'].iloc[0])} of "
        f"{len(order)}, over {counted(ranking.problems, 'problem')}) and "
        f"{order['algorithm'].iloc[-1]} last."
    )
    if not ranking.tested:
        return sentence
    own = ranking.pairs[ranking.pairs["algorithm"] == first[0]]
    unbeaten = own["against"][~((own["p_holm"] < ALPHA) & (own["effect"] > 0))]
    if len(unbeaten):
        return f"{sentence} The tests do not put {first[0]} ahead of {listed(unbeaten, 5, 'or')}."
    return f"{sentence} The tests put {first[0]} ahead of every other."


def _by_size(analysis: Analysis, ranking: Ranking) -> str:
    apart = (analysis.ranking(ranking.measure, ranking.group.scope, s) for s in ("small", "large"))
    return "".join(
        f" On {one.group.size} maps {verb(leaders(one), 'ranks')} first."
        for one in apart
        if one and set(leaders(one)) != set(leaders(ranking))
    )


def _reversals(analysis: Analysis, scope: Group) -> Iterator[str]:
    """For each measure, the pair whose order most often turns significantly with the conditions."""
    if (table := analysis.tables.get("conditions")) is None:
        return
    table = table[(table["scope"] == scope.scope) & (table["p_holm"] < ALPHA)]
    for name, rows in table.groupby("measure", sort=False):
        turns = [
            (pair, own["condition"][own["effect"] > 0], own["condition"][own["effect"] < 0])
            for pair, own in rows.groupby(["algorithm", "against"], sort=False)
            if own["effect"].min() < 0 < own["effect"].max()
        ]
        if turns:
            (one, other), wins, losses = max(turns, key=lambda t: min(len(t[1]), len(t[2])))
            yield (
                f"By {MEASURES[str(name)].label}, the order of {counted(len(turns), 'pair')} turns "
                f"with the conditions: {one} beats {other} at {listed(wins)}, but loses at "
                f"{listed(losses)}."
            )
