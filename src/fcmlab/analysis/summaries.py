"""Medians and their intervals: over seeds for each problem, then over problems."""

from typing import Any

import numpy as np
import pandas as pd

from fcmlab.analysis.measures import IN_OWN_UNITS, RANKED
from fcmlab.analysis.scores import Scores
from fcmlab.analysis.statistics import LEAST_SAMPLE, median_interval
from fcmlab.dtypes import Flags, Floats


def by_problem(scores: Scores) -> pd.DataFrame:
    """A row for each problem and algorithm."""
    table = scores.problems.merge(pd.DataFrame({"algorithm": scores.algorithms}), how="cross")
    table["failed_runs"] = scores.failed.sum(-1).ravel()
    for name in scores.measured:
        table[name] = scores.medians(name).ravel()
        if name in RANKED and scores.failed.shape[-1] >= LEAST_SAMPLE:
            _, low, high = median_interval(scores.values(name))
            table[f"{name}_low"], table[f"{name}_high"] = low.ravel(), high.ravel()
    return table


def by_algorithm(scores: Scores) -> pd.DataFrame:
    """A row for each group of problems, measure and algorithm."""
    rows = []
    for name in (name for name in scores.measured if name not in IN_OWN_UNITS):
        medians = scores.medians(name)
        for group in scores.groups:
            failed = scores.failed[group.members].sum((0, 2))
            for algorithm, own, lost in zip(
                scores.algorithms, medians[group.members].T, failed, strict=True
            ):
                if len(own := own[~np.isnan(own)]):
                    interval = map(float, (*median_interval(own), own.mean()))
                    rows.append(
                        (name, group.scope, group.size, algorithm, len(own), lost, *interval)
                    )
    columns = ["measure", "scope", "size", "algorithm", "problems", "failed_runs"]
    return pd.DataFrame(rows, columns=[*columns, "median", "low", "high", "mean"])


def along(scores: Scores, name: str, members: Flags, labels: Any) -> tuple[list[Any], Floats]:
    """The distinct labels of these problems, and the medians over (algorithm, label)."""
    medians, labels = scores.medians(name)[members], np.asarray(labels)[members]
    distinct = np.unique(labels).tolist()
    return distinct, np.array([np.median(medians[labels == label], 0) for label in distinct]).T


def baselines(scores: Scores) -> pd.DataFrame:
    """What is known of each problem without any run."""
    facts = [
        str(name)
        for name, variable in scores.runs.data_vars.items()
        if set(variable.dims) == set(scores.axes) and name != "problem"
    ]
    return scores.problems.assign(**{name: scores.stored(name) for name in sorted(facts)})


def failures(scores: Scores) -> pd.DataFrame:
    """A row for each failed run."""
    problem, algorithm, seed = np.nonzero(scores.failed)
    return scores.problems.iloc[problem].assign(
        algorithm=np.array(scores.algorithms)[algorithm],
        seed=np.array(scores.labels["seed"])[seed],
        failure=scores.stored("failure")[scores.failed],
    )
