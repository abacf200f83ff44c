"""Everything that is computed from a study's results, and its tables as CSV files."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from functools import cached_property
from math import isnan
from pathlib import Path
from typing import Any

import pandas as pd

from fcmlab.analysis import progress, summaries, tuning
from fcmlab.analysis.ranking import Ranking, conditions, rankings, rivals
from fcmlab.analysis.scores import chosen, scores_of
from fcmlab.analysis.verdicts import Verdict, judge
from fcmlab.kinds.protocol import Kind
from fcmlab.kinds.registry import built_in_kind
from fcmlab.plotting.figure_spec import TableSpec
from fcmlab.study.config.claims import Claim
from fcmlab.study.storage.results import Results
from fcmlab.tables.writing import csv_bytes, guarded
from fcmlab.validation import validated

PAIRS = (
    "Wins, ties and losses count problems. The effect runs from −1 (loses everywhere) to 1 (wins "
    "everywhere). The p-value is of Wilcoxon's signed-rank test, and Holm's correction runs over"
)
TITLES_AND_CAPTIONS = {
    "ranking": ("Ranking", "Mean ranks over problems; 1 is the best."),
    "friedman": ("Whether the algorithms differ", "Friedman's χ² test; its effect is Kendall's W."),
    "pairwise": ("Each pair of algorithms", f"{PAIRS} all pairs."),
    "rivals": ("One against each rival", f"{PAIRS} the rivals of one algorithm."),
    "conditions": ("Pairs under each condition", f"{PAIRS} the labels of one axis."),
    "summary": (
        "Medians",
        "Medians over problems of the median over seeds, with 95% bootstrap intervals.",
    ),
    "medians": ("Each problem", "Medians over seeds, with 95% bootstrap intervals."),
    "baselines": ("Baselines", "The errors of trivial predictors, and the best known error."),
    "targets": ("Targets", "The fraction of targets reached by each number of evaluations."),
    "claims": ("Claims", "The verdict on each claim."),
    "evidence": ("Evidence", "The test of each part of each claim."),
    "failures": ("Failures", "Each failed run, with its error."),
    "tuning_choices": (
        "Ranges and chosen values",
        "The correlation is Spearman's, of a parameter with the score over the trials.",
    ),
    "tuning_sensitivity": (
        "Sensitivity",
        "Scores on the tuning problems: of the default, of the chosen trial, and the quartiles of "
        "all trials. The farther apart these lie, the more the settings matter.",
    ),
    "tuning_gain": (
        "Tuned against default",
        f"On the study's own problems, which the tuning never saw. {PAIRS} the algorithms.",
    ),
}


class Analysis:
    """Of a whole study, or of some of its algorithms and data sets.

    `kind` adds tables and figures of its own. It need be given only if it is not built in.
    """

    def __init__(
        self,
        results: Results,
        kind: type[Kind] | None = None,
        algorithms: Sequence[str] = (),
        datasets: Sequence[str] = (),
    ) -> None:
        self.results, self.kind = results, kind or built_in_kind(results.runs.attrs["kind"])
        self.whole = scores_of(results)
        self.scores = chosen(self.whole, algorithms, datasets)
        self.is_partial = self.scores.runs["failed"].size < self.whole.runs["failed"].size
        self.tuning = tuning.tuned_trials(results.tuning, self.scores)

    @cached_property
    def rankings(self) -> list[Ranking]:
        return list(rankings(self.scores))

    @cached_property
    def verdicts(self) -> list[Verdict]:
        """Claims are fixed for the whole study, so a part of it has no verdicts."""
        claims = () if self.is_partial else self.results.study.get("claims", ())
        return [judge(validated(Claim, claim), self.whole) for claim in claims]

    def ranking(self, measure: str, scope: str = "", size: str = "all") -> Ranking | None:
        """The ranking of one group of problems, if they have the measure."""
        for one in self.rankings:
            if (one.measure, one.group.name, one.group.size) == (measure, scope, size):
                return one
        return None

    @cached_property
    def tables(self) -> dict[str, TableSpec]:
        """Those that have a row, by the name of their files."""
        general = [TableSpec(name, *TITLES_AND_CAPTIONS[name], data) for name, data in self._data()]
        own = self.kind.tables(self.scores) if self.kind else ()
        return {table.name: table for table in (*general, *own) if len(table.data)}

    def _data(self) -> Iterator[tuple[str, pd.DataFrame]]:
        scores, ranked = self.scores, self.rankings
        of_all_sizes = [one for one in ranked if one.group.size == "all"]
        tests = (
            _about(one) | (asdict(one.friedman) if one.friedman else {}) | {"note": one.note}
            for one in ranked
        )
        verdicts = (
            {"claim": n, "says": one.claim.says, "figure": one.quantity, "verdict": one.verdict}
            for n, one in enumerate(self.verdicts, 1)
        )
        yield "ranking", _stacked((_about(one), one.order) for one in ranked)
        yield "friedman", pd.DataFrame(tests)
        yield "pairwise", _stacked((_about(one), one.pairs) for one in ranked)
        yield "rivals", _stacked((_scope(one), rivals(one)) for one in of_all_sizes)
        yield "conditions", _stacked((_scope(one), conditions(one, scores)) for one in of_all_sizes)
        yield "summary", summaries.by_algorithm(scores)
        yield "medians", summaries.by_problem(scores)
        yield "baselines", summaries.baselines(scores)
        if "trace" in scores.runs:
            yield "targets", progress.targets_table(scores)
        yield "claims", pd.DataFrame(verdicts)
        yield "evidence", _stacked(({"claim": n}, v.parts) for n, v in enumerate(self.verdicts, 1))
        yield "failures", summaries.failures(scores)
        if self.tuning is not None:
            yield "tuning_choices", tuning.choices(self.tuning)
            yield "tuning_sensitivity", tuning.sensitivity(self.tuning)
            yield "tuning_gain", tuning.against_default(self.tuning, scores)


def _scope(ranking: Ranking) -> dict[str, Any]:
    return {"measure": ranking.measure, "scope": ranking.group.name}


def _about(ranking: Ranking) -> dict[str, Any]:
    return _scope(ranking) | {"size": ranking.group.size, "problems": ranking.problems}


def _stacked(parts: Iterable[tuple[dict[str, Any], pd.DataFrame]]) -> pd.DataFrame:
    """Tables one under another, each with its labels as its first columns."""
    labelled = [table.assign(**labels)[[*labels, *table]] for labels, table in parts if len(table)]
    return pd.concat(labelled, ignore_index=True) if labelled else pd.DataFrame()


def without_empty_scope(table: pd.DataFrame) -> pd.DataFrame:
    """A study that may be pooled as a whole has one scope, with no name."""
    return table.drop(columns="scope") if "scope" in table and not table["scope"].any() else table


def csv_files(analysis: Analysis) -> dict[str, bytes]:
    """The content of `tables/NAME.csv` for each table."""
    files = {}
    for name, table in analysis.tables.items():
        data = without_empty_scope(table.data)
        rows = [list(data), *zip(*(data[column].tolist() for column in data), strict=True)]
        files[f"tables/{name}.csv"] = csv_bytes([_cell(value) for value in row] for row in rows)
    return files


def write_tables(results: Results, folder: Path, kind: type[Kind] | None = None) -> None:
    """Write `tables/NAME.csv` in `folder`."""
    (Path(folder) / "tables").mkdir(parents=True, exist_ok=True)
    for name, content in csv_files(Analysis(results, kind)).items():
        (Path(folder) / name).write_bytes(content)


def _cell(value: object) -> str:
    """Numbers get four significant digits, which no difference between CPUs reaches."""
    if isinstance(value, float):
        return "" if isnan(value) else f"{value:z.4g}"
    return guarded(value) if isinstance(value, str) else str(value)
