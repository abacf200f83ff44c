"""The sentences that state a report's findings, each generated from the analysis.

A *scope* is a set of problems that statistics may pool; most studies have just one.
"""

from collections.abc import Iterator

from fcmlab.analysis.ranking import Ranking
from fcmlab.analysis.scores import distinct_runs
from fcmlab.analysis.tables import Analysis
from fcmlab.analysis.tuning import default_pairs
from fcmlab.analysis.verdicts import CONTRADICTED, INCONCLUSIVE, SUPPORTED, Verdict
from fcmlab.kinds.figures.medians import ALPHA, MIN_SAMPLE, loss_sign
from fcmlab.kinds.figures.scores import Scores
from fcmlab.plotting.wording import counted, join_words, label_text, number, with_verb


def describe_size(analysis: Analysis) -> str:
    """The size of the study in words, such as "2 algorithms on 1 problem, with 5 seeds: 10 runs."

    The axes that vary and the budget are named too, where the study has them.
    """
    scores = distinct_runs(analysis.scores)
    sizes = scores.runs.sizes
    varied = [scores.axis_label(axis) for axis in scores.varying_axes(scores.axes)]
    text = f"{counted(sizes['algorithm'], 'algorithm')} on {counted(sizes['problem'], 'problem')}"
    if varied:
        text += f" (by {join_words(varied, len(varied))})"
    text += f", with {counted(sizes['seed'], 'seed')}"
    if "trace" in scores.runs:
        budget = int(analysis.results.runs.attrs["budget"])
        text += f" and a budget of {counted(budget, 'evaluation')}"
    return f"{text}: {counted(scores.runs['failed'].size, 'run')}."


def failure_warnings(analysis: Analysis) -> Iterator[str]:
    """A sentence on failed runs, and one on failed searches for the best known error, if any."""
    failed = distinct_runs(analysis.scores).runs["failed"]
    if failed.any():
        by_algorithm = failed.any(["problem", "seed"]).to_series()
        yield (
            f"{int(failed.sum()):,} of {counted(failed.size, 'run')} failed, from "
            f"{join_words(by_algorithm.index[by_algorithm])}. "
            "Each counts as the worst possible result."
        )
    searches = analysis.results.runs.get("best_known_failure")
    errors = [] if searches is None else [text for text in searches.data.flat if text]
    if errors:
        yield (
            f"The search for the best known error failed on {counted(len(errors), 'problem')} "
            f"({errors[0][:200]}). There, the gaps are to the best run, and may be too small."
        )


def study_findings(analysis: Analysis) -> Iterator[str]:
    """Sentences on the study as a whole: its claims, its tuning, and limits on what it shows."""
    scores, runs = analysis.scores, analysis.results.runs
    if analysis.is_partial:
        yield (
            "This report is of a part of the study. Ranks and tests are among its algorithms and "
            "problems alone; any claims are judged only in the report of the whole."
        )
    if verdicts := [one.verdict for one in analysis.verdicts]:
        kinds = (SUPPORTED, CONTRADICTED, INCONCLUSIVE)
        tally = join_words(f"{verdicts.count(kind)} {kind}" for kind in kinds if kind in verdicts)
        yield f"The study states {counted(len(verdicts), 'claim')}: {tally}."
    if "origin" in runs:
        origins = runs["origin"].sel(algorithm=scores.algorithms).to_series()
        for origin, names in origins[origins != ""].groupby(origins):
            yield f"The runs of {join_words(names.index)} are inherited from the study {origin}."
    if len(scores.machines) > 1:
        yield (
            "The runs were timed in different studies or on different machines, so their CPU times "
            "are neither shown nor compared. A report of the algorithms timed together has them."
        )
    yield from _tuned_and_untuned(analysis)
    seeds = scores.runs.sizes["seed"]
    if seeds < MIN_SAMPLE:
        yield (
            f"With {counted(seeds, 'seed')}, a median on one problem gets no confidence interval; "
            f"that takes {MIN_SAMPLE} seeds."
        )


def _tuned_and_untuned(analysis: Analysis) -> Iterator[str]:
    """Sentences that name the tuned and the untuned algorithms; nothing in an untuned study."""
    if analysis.tuning is None:
        return
    tuned, trials = analysis.tuning.indexes["algorithm"], analysis.tuning.sizes["trial"]
    twins = {name for pair in default_pairs(analysis.all_scores) for name in pair}
    rest = [name for name in analysis.scores.algorithms if name not in {*tuned, *twins}]
    text = f"This study tuned {join_words(tuned, 8)} on other problems, with {trials} trials each."
    if any(name in twins and name not in tuned for name in analysis.scores.algorithms):
        text += " A name with “(default)” is the untuned setting."
    yield text + (f" It did not tune {join_words(rest, 8, 'or')}." if rest else "")


def scope_findings(analysis: Analysis, scope: Scores) -> Iterator[str]:
    """Sentences on one scope: who ranks first by each measure, and what tuning gains.

    They also give the rankings' notes, and any pair of algorithms whose order depends on the
    problems. With just one algorithm, its medians take the place of the ranks.
    """
    notes = []
    for name in scope.ranked_measures:
        ranking = analysis.ranking(name, scope.name)
        if ranking is None:
            continue
        measure = scope.measures[name]
        if len(scope.algorithms) > 1:
            remarks = [
                *_first_and_last(ranking),
                *_first_against_chance(ranking),
                *_first_by_map_size(analysis, ranking),
            ]
            yield f"By {measure.label}, {' '.join(remarks)}"
        elif not measure.own_units:
            yield f"The median {measure.label} is {scope.record(name)}."
        notes.append(ranking.note)
    yield from filter(None, dict.fromkeys(notes))
    yield from _order_reversal(analysis, scope)
    yield from _tuning_gain(analysis, scope)


def _first_and_last(ranking: Ranking) -> Iterator[str]:
    """Sentences on who ranks first and last, and on whom the winner does not significantly beat.

    The first of them continues a sentence that begins "By MEASURE,".
    """
    order, first = ranking.order, ranking.tied_at(0)
    if len(first) == len(order):
        yield "all algorithms have the same mean rank."
        return
    yield (
        f"{with_verb(first, 'rank')} first (mean rank {number(order['mean_rank'].iloc[0])} of "
        f"{len(order)}, over {counted(ranking.problems, 'problem')}), and "
        f"{join_words(ranking.tied_at(-1))} last."
    )
    if ranking.is_tested:
        own = ranking.pairs[ranking.pairs["algorithm"] == first[0]]
        unbeaten = own["against"][~((own["p_holm"] < ALPHA) & (own["effect"] > 0))]
        if len(unbeaten) == len(own) > 1:
            yield f"The tests do not put {first[0]} ahead of any other."
        elif len(unbeaten):
            yield f"The tests do not put {first[0]} ahead of {join_words(unbeaten, 5, 'or')}."
        else:
            yield f"The tests put {first[0]} ahead of every other."


def _first_against_chance(ranking: Ranking) -> Iterator[str]:
    """A sentence that compares the winner's median with the score of guessing, if that is known."""
    measure, first = ranking.group.measures[ranking.measure], ranking.tied_at(0)[0]
    if measure.chance is None:
        return
    summary = ranking.group.summary(ranking.measure).set_index("algorithm").loc[first].to_dict()
    sign = loss_sign(measure)
    as_bad = {key: sign * (value - measure.chance) >= 0 for key, value in summary.items()}
    median = f"The median of {first} is {number(summary['median'])}"
    chance = number(measure.chance)
    if as_bad["median"]:
        yield f"{median}, which is no better than chance ({chance})."
    elif as_bad["low"] or as_bad["high"]:
        yield f"{median}, and its interval includes chance ({chance})."
    else:
        yield f"{median}, where chance gives {chance}."


def _first_by_map_size(analysis: Analysis, ranking: Ranking) -> Iterator[str]:
    """A sentence each for small and large maps, if their winner is not that of `ranking`."""
    for size in "small", "large":
        apart = analysis.ranking(ranking.measure, ranking.group.name, size)
        if apart and set(apart.tied_at(0)) != set(ranking.tied_at(0)):
            yield f"On {size} maps {with_verb(apart.tied_at(0), 'rank')} first."


def _order_reversal(analysis: Analysis, scope: Scores) -> Iterator[str]:
    """A sentence on pairs of algorithms in which each beats the other under some condition.

    A *condition* is one label of one axis, and a win is a significant one by the main measure. The
    sentence counts the pairs, and describes the one whose rarer winner wins most often. Yields
    nothing if there is no such pair.
    """
    if "conditions" not in analysis.tables or not scope.ranked_measures:
        return
    table, name = analysis.tables["conditions"].data, scope.ranked_measures[0]
    chosen = (table["measure"] == name) & (table["scope"] == scope.name) & (table["p_holm"] < ALPHA)
    turns = []
    for pair, rows in table[chosen].groupby(["algorithm", "against"], sort=False):
        if rows["effect"].min() < 0 < rows["effect"].max():
            wins = rows["condition"][rows["effect"] > 0]
            losses = rows["condition"][rows["effect"] < 0]
            turns.append((pair, wins, losses))
    if turns:
        (one, other), wins, losses = max(turns, key=lambda turn: min(len(turn[1]), len(turn[2])))
        yield (
            f"By {scope.measures[name].label}, the order of {counted(len(turns), 'pair')} turns "
            f"with the conditions: {one} beats {other} at {join_words(wins)}, but loses at "
            f"{join_words(losses)}."
        )


def _tuning_gain(analysis: Analysis, scope: Scores) -> Iterator[str]:
    """A sentence on which algorithms tuning significantly improves or worsens, if tested."""
    if "tuning_gain" not in analysis.tables:
        return
    table = analysis.tables["tuning_gain"].data
    table = table[table["scope"] == scope.name]
    if table["p_holm"].isna().all():
        return
    significant = table["p_holm"] < ALPHA
    outcomes = {
        "improves": significant & (table["effect"] > 0),
        "worsens": significant & (table["effect"] < 0),
        "makes no significant difference to": ~significant,
    }
    clauses = (
        f"{verb} {join_words(table['algorithm'][rows], 8)}"
        for verb, rows in outcomes.items()
        if rows.any()
    )
    yield f"On the study's own problems, tuning {'; it '.join(clauses)}."


def describe_claim(verdict: Verdict) -> str:
    """What a claim tests, such as "the ratio of training error is below 1 on most problems"."""
    claim = verdict.claim
    limits = " and ".join(
        f"{'above' if side > 0 else 'below'} {number(limit)}" for limit, side in claim.limits
    )
    problems = "most problems" if claim.holds_for == "most" else f"{claim.holds_for} problem"
    kept = "; ".join(
        f"{axis.replace('_', ' ')}: {', '.join(map(label_text, labels))}"
        for axis, labels in claim.where.items()
    )
    return f"the {verdict.quantity} is {limits} on {problems}" + (f" ({kept})" if kept else "")
