"""The report's sentences, each made from the numbers."""

from collections.abc import Iterator

from fcmlab.analysis.ranking import Ranking
from fcmlab.analysis.scores import distinct_runs
from fcmlab.analysis.tables import Analysis
from fcmlab.analysis.tuning import default_pairs
from fcmlab.analysis.verdicts import CONTRADICTED, INCONCLUSIVE, SUPPORTED, Verdict
from fcmlab.kinds.figures.medians import ALPHA, MIN_SAMPLE, sign
from fcmlab.kinds.figures.scores import Scores
from fcmlab.plotting.wording import counted, label_of, listed, number, with_verb


def extent(analysis: Analysis) -> str:
    """How many algorithms, problems and seeds the report is of."""
    scores, attributes = distinct_runs(analysis.scores), analysis.results.runs.attrs
    sizes = scores.runs.sizes
    varied = [scores.axis_label(axis) for axis in scores.axes if scores.labels(axis)[1:]]
    text = f"{counted(sizes['algorithm'], 'algorithm')} on {counted(sizes['problem'], 'problem')}"
    if varied:
        text += f" (by {listed(varied, len(varied))})"
    text += f", with {counted(sizes['seed'], 'seed')}"
    if "trace" in scores.runs:
        text += f" and a budget of {counted(int(attributes['budget']), 'evaluation')}"
    return f"{text}: {counted(scores.runs['failed'].size, 'run')}."


def warnings(analysis: Analysis) -> Iterator[str]:
    """What went wrong in the study."""
    failed = distinct_runs(analysis.scores).runs["failed"]
    if failed.any():
        by_algorithm = failed.any(["problem", "seed"]).to_series()
        yield (
            f"{int(failed.sum()):,} of {counted(failed.size, 'run')} failed, from "
            f"{listed(by_algorithm.index[by_algorithm])}. Each counts as the worst possible result."
        )
    searches = analysis.results.runs.get("best_known_failure")
    if searches is not None and (errors := [text for text in searches.data.flat if text]):
        yield (
            f"The search for the best known error failed on {counted(len(errors), 'problem')} "
            f"({errors[0][:200]}). There, the gaps are to the best run, and may be too small."
        )


def overall(analysis: Analysis) -> Iterator[str]:
    """What holds for the study as a whole."""
    scores, runs = analysis.scores, analysis.results.runs
    if analysis.is_partial:
        yield (
            "This report is of a part of the study. Ranks and tests are among its algorithms and "
            "problems alone; any claims are judged only in the report of the whole."
        )
    if verdicts := [one.verdict for one in analysis.verdicts]:
        kinds = (SUPPORTED, CONTRADICTED, INCONCLUSIVE)
        tally = listed(f"{verdicts.count(kind)} {kind}" for kind in kinds if kind in verdicts)
        yield f"The study states {counted(len(verdicts), 'claim')}: {tally}."
    if "origin" in runs:
        origins = runs["origin"].sel(algorithm=scores.algorithms).to_series()
        for origin, names in origins[origins != ""].groupby(origins):
            yield f"The runs of {listed(names.index)} are inherited from the study {origin}."
    if scores.machines[1:]:
        yield (
            "The runs were timed in different studies or on different machines, so their CPU times "
            "are neither shown nor compared. A report of the algorithms timed together has them."
        )
    yield from _who_was_tuned(analysis)
    if (seeds := scores.runs.sizes["seed"]) < MIN_SAMPLE:
        yield (
            f"With {counted(seeds, 'seed')}, a median on one problem gets no confidence interval; "
            f"that takes {MIN_SAMPLE} seeds."
        )


def _who_was_tuned(analysis: Analysis) -> Iterator[str]:
    """A tuned algorithm has an advantage over one that is not, which the reader must know of."""
    if analysis.tuning is None:
        return
    tuned, trials = analysis.tuning.indexes["algorithm"], analysis.tuning.sizes["trial"]
    twins = {name for pair in default_pairs(analysis.whole) for name in pair}
    rest = [name for name in analysis.scores.algorithms if name not in {*tuned, *twins}]
    text = f"This study tuned {listed(tuned, 8)} on other problems, with {trials} trials each."
    if twins & {*analysis.scores.algorithms} - {*tuned}:
        text += " A name with “(default)” is the untuned setting."
    yield text + (f" It did not tune {listed(rest, 8, 'or')}." if rest else "")


def of_scope(analysis: Analysis, scope: Scores) -> Iterator[str]:
    """Who wins, on the problems that may be pooled."""
    notes = []
    for name in scope.ranked:
        if (ranking := analysis.ranking(name, scope.name)) is None:
            continue
        measure = scope.measures[name]
        if len(scope.algorithms) > 1:
            remarks = [*_standing(ranking), *_chance(ranking), *_by_size(analysis, ranking)]
            yield f"By {measure.label}, {' '.join(remarks)}"
        elif not measure.own_units:
            yield f"The median {measure.label} is {scope.record(name)}."
        notes.append(ranking.note)
    yield from filter(None, dict.fromkeys(notes))
    yield from _reversal(analysis, scope)
    yield from _tuning(analysis, scope)


def _standing(ranking: Ranking) -> Iterator[str]:
    order, first = ranking.order, ranking.tied_at(0)
    if len(first) == len(order):
        yield "all algorithms have the same mean rank."
        return
    yield (
        f"{with_verb(first, 'rank')} first (mean rank {number(order['mean_rank'].iloc[0])} of "
        f"{len(order)}, over {counted(ranking.problems, 'problem')}), and "
        f"{listed(ranking.tied_at(-1))} last."
    )
    if ranking.tested:
        own = ranking.pairs[ranking.pairs["algorithm"] == first[0]]
        unbeaten = own["against"][~((own["p_holm"] < ALPHA) & (own["effect"] > 0))]
        if len(unbeaten) == len(own) > 1:
            yield f"The tests do not put {first[0]} ahead of any other."
        elif len(unbeaten):
            yield f"The tests do not put {first[0]} ahead of {listed(unbeaten, 5, 'or')}."
        else:
            yield f"The tests put {first[0]} ahead of every other."


def _chance(ranking: Ranking) -> Iterator[str]:
    """Being first is no success where guessing does as well."""
    measure, first = ranking.group.measures[ranking.measure], ranking.tied_at(0)[0]
    if measure.chance is None:
        return
    summary = ranking.group.summary(ranking.measure).set_index("algorithm").loc[first].to_dict()
    as_bad = {key: sign(measure) * (value - measure.chance) >= 0 for key, value in summary.items()}
    median, chance = f"The median of {first} is {number(summary['median'])}", number(measure.chance)
    if as_bad["median"]:
        yield f"{median}, which is no better than chance ({chance})."
    elif as_bad["low"] or as_bad["high"]:
        yield f"{median}, and its interval includes chance ({chance})."
    else:
        yield f"{median}, where chance gives {chance}."


def _by_size(analysis: Analysis, ranking: Ranking) -> Iterator[str]:
    for size in "small", "large":
        apart = analysis.ranking(ranking.measure, ranking.group.name, size)
        if apart and set(apart.tied_at(0)) != set(ranking.tied_at(0)):
            yield f"On {size} maps {with_verb(apart.tied_at(0), 'rank')} first."


def _reversal(analysis: Analysis, scope: Scores) -> Iterator[str]:
    """By the main measure, the pair whose order most often turns with the conditions."""
    if "conditions" not in analysis.tables or not scope.ranked:
        return
    table, name = analysis.tables["conditions"].data, scope.ranked[0]
    chosen = (table["measure"] == name) & (table["scope"] == scope.name) & (table["p_holm"] < ALPHA)
    turns = [
        (pair, own["condition"][own["effect"] > 0], own["condition"][own["effect"] < 0])
        for pair, own in table[chosen].groupby(["algorithm", "against"], sort=False)
        if own["effect"].min() < 0 < own["effect"].max()
    ]
    if turns:
        (one, other), wins, losses = max(turns, key=lambda turn: min(len(turn[1]), len(turn[2])))
        yield (
            f"By {scope.measures[name].label}, the order of {counted(len(turns), 'pair')} turns "
            f"with the conditions: {one} beats {other} at {listed(wins)}, but loses at "
            f"{listed(losses)}."
        )


def _tuning(analysis: Analysis, scope: Scores) -> Iterator[str]:
    if "tuning_gain" not in analysis.tables:
        return
    table = analysis.tables["tuning_gain"].data
    table = table[table["scope"] == scope.name]
    if table["p_holm"].isna().all():
        return
    sure = table["p_holm"] < ALPHA
    outcomes = {
        "improves": sure & (table["effect"] > 0),
        "worsens": sure & (table["effect"] < 0),
        "makes no significant difference to": ~sure,
    }
    told = (
        f"{verb} {listed(table['algorithm'][rows], 8)}"
        for verb, rows in outcomes.items()
        if rows.any()
    )
    yield f"On the study's own problems, tuning {'; it '.join(told)}."


def claim_test(verdict: Verdict) -> str:
    """Such as "the ratio of training error is below 1 on most problems"."""
    claim = verdict.claim
    limits = " and ".join(
        f"{'above' if side > 0 else 'below'} {number(limit)}" for limit, side in claim.limits
    )
    problems = "most problems" if claim.holds_for == "most" else f"{claim.holds_for} problem"
    kept = "; ".join(
        f"{axis.replace('_', ' ')}: {', '.join(map(label_of, labels))}"
        for axis, labels in claim.where.items()
    )
    return f"the {verdict.quantity} is {limits} on {problems}" + (f" ({kept})" if kept else "")
