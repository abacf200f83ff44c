"""What the tuning of a study chose, how much the choice matters, and whether it paid."""

import numpy as np
import pandas as pd
import xarray as xr

from fcmlab.analysis import statistics
from fcmlab.analysis.ranking import compare, having
from fcmlab.kinds.figures.holm import holm
from fcmlab.kinds.figures.medians import where
from fcmlab.kinds.figures.scores import Scores

DEFAULT_TRIAL = 0


def tuned_trials(tuning: xr.Dataset | None, scores: Scores) -> xr.Dataset | None:
    """The trials of those of these algorithms that were tuned, if any was."""
    if tuning is None:
        return None
    tuned = [name for name in scores.algorithms if name in tuning.indexes["algorithm"]]
    return tuning.sel(algorithm=tuned) if tuned else None


def trials(tuning: xr.Dataset) -> pd.DataFrame:
    """A row for each algorithm, trial and parameter, with the trial's score."""
    table = tuning[["value", "score"]].to_dataframe(["algorithm", "trial", "parameter"])
    return table.dropna(subset="value").reset_index()


def choices(tuning: xr.Dataset) -> pd.DataFrame:
    """A row for each parameter of each algorithm: its range, its default and its chosen value."""
    value = tuning["value"]
    columns = {
        "low": tuning["low"],
        "high": tuning["high"],
        "scale": where(tuning["log"] == 1, "log", "linear"),
        "default": value.sel(trial=DEFAULT_TRIAL, drop=True),
        "chosen": value.sel(trial=tuning["chosen"]).drop_vars("trial"),
    }
    table = xr.Dataset(columns).to_dataframe(["algorithm", "parameter"]).dropna(subset="low")
    scored = trials(tuning).groupby(["algorithm", "parameter"])[["value", "score"]]
    return table.assign(correlation=scored.apply(_rank_correlation)).reset_index()


def _rank_correlation(table: pd.DataFrame) -> float:
    both = table.dropna().reset_index(drop=True).rank().to_xarray()
    return float(statistics.spearman(both["value"], both["score"], "index"))


def sensitivity(tuning: xr.Dataset) -> pd.DataFrame:
    """A row for each algorithm: the scores of its default, its chosen trial and all its trials."""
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
    """Each algorithm that also ran untuned, with that twin. Both may be inherited."""
    pairs = [(name, f"{name} (default)") for name in scores.algorithms]
    return [pair for pair in pairs if pair[1] in scores.algorithms]


def against_default(tuning: xr.Dataset, scores: Scores) -> pd.DataFrame:
    """Each tuned algorithm against its default setting, on the problems of the study itself."""
    name = str(tuning.attrs["measure"])
    pairs, tables = default_pairs(scores), []
    for scope in scores.scopes:
        if pairs and name in scope.measured:
            medians = having(scope, name).medians(name)
            table = compare(medians, pairs, scope.measures[name])
            if medians.sizes["problem"] < statistics.blocks_needed(len(pairs)):
                table["p"] = np.nan
            table.insert(0, "scope", scope.name)
            tables.append(table.drop(columns="against").assign(p_holm=holm(table["p"])))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
