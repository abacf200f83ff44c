"""Tables about the tuning of a study: what it chose, how much that matters, and what it gained.

The argument `tuning` is `Results.tuning`: each trial's parameter values and score, over
`algorithm`, `trial` and `parameter`.
"""

import pandas as pd
import xarray as xr

from fcmlab.analysis import statistics
from fcmlab.analysis.ranking import compare_pairs, problems_with_measure
from fcmlab.kinds.figures.holm import holm
from fcmlab.kinds.figures.medians import where
from fcmlab.kinds.figures.scores import Scores

DEFAULT_TRIAL = 0  # the trial with each learner's default parameters


def select_trials(tuning: xr.Dataset | None, scores: Scores) -> xr.Dataset | None:
    """The trials of the algorithms in `scores`; None if none of these was tuned."""
    if tuning is None:
        return None
    tuned = [name for name in scores.algorithms if name in tuning.indexes["algorithm"]]
    return tuning.sel(algorithm=tuned) if tuned else None


def trials_table(tuning: xr.Dataset) -> pd.DataFrame:
    """A row for each algorithm, trial and tuned parameter, with its value and the trial's score."""
    table = tuning[["value", "score"]].to_dataframe(["algorithm", "trial", "parameter"])
    return table.dropna(subset="value").reset_index()


def choices_table(tuning: xr.Dataset) -> pd.DataFrame:
    """A row for each tuned parameter of each algorithm: its range, default and chosen value.

    `correlation` is Spearman's, between the parameter and the score over the trials.
    """
    value = tuning["value"]
    columns = {
        "low": tuning["low"],
        "high": tuning["high"],
        "scale": where(tuning["log"] == 1, "log", "linear"),
        "default": value.sel(trial=DEFAULT_TRIAL, drop=True),
        "chosen": value.sel(trial=tuning["chosen"]).drop_vars("trial"),
    }
    table = xr.Dataset(columns).to_dataframe(["algorithm", "parameter"]).dropna(subset="low")
    scored = trials_table(tuning).groupby(["algorithm", "parameter"])[["value", "score"]]
    return table.assign(correlation=scored.apply(_rank_correlation)).reset_index()


def _rank_correlation(table: pd.DataFrame) -> float:
    """Spearman's correlation of the columns `value` and `score`, over the rows that have both."""
    both = table.dropna().reset_index(drop=True).rank().to_xarray()
    return float(statistics.spearman(both["value"], both["score"], "index"))


def sensitivity_table(tuning: xr.Dataset) -> pd.DataFrame:
    """A row for each algorithm, with the scores of its default and chosen trials.

    The other columns are the number of scored trials and the quartiles of their scores.
    """
    score = tuning["score"]
    low, median, high = score.quantile([0.25, 0.5, 0.75], "trial", method="inverted_cdf")
    columns = {
        "trials": score.count("trial"),
        "default": score.sel(trial=DEFAULT_TRIAL),
        "chosen": score.sel(trial=tuning["chosen"]),
        "lower_quartile": low,
        "median": median,
        "upper_quartile": high,
    }
    return pd.DataFrame({name: one.to_series() for name, one in columns.items()}).reset_index()


def default_pairs(scores: Scores) -> list[tuple[str, str]]:
    """The pairs of names (`NAME`, `NAME (default)`), of algorithms that ran tuned and untuned."""
    pairs = [(name, f"{name} (default)") for name in scores.algorithms]
    return [pair for pair in pairs if pair[1] in scores.algorithms]


def gain_table(tuning: xr.Dataset, scores: Scores) -> pd.DataFrame:
    """Compare each tuned algorithm with its untuned version: a row for each scope and pair.

    It compares medians of the measure that was tuned for, on the study's own problems. Wins and a
    positive effect favour the tuned algorithm, and `p_holm` is corrected within each scope. Scopes
    that cannot use the measure are left out, so the table may be empty.
    """
    name = str(tuning.attrs["measure"])
    pairs = default_pairs(scores)
    tables = []
    for scope in scores.scopes:
        if pairs and name in scope.usable_measures:
            medians = problems_with_measure(scope, name).medians(name)
            table = compare_pairs(medians, pairs, scope.measures[name], family_size=len(pairs))
            table.insert(0, "scope", scope.name)
            tables.append(table.drop(columns="against").assign(p_holm=holm(table["p"])))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
