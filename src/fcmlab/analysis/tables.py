"""`Analysis`, which computes a study's rankings, verdicts and tables, and the tables as CSV."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from functools import cached_property
from math import isnan
from pathlib import Path
from typing import Any

import pandas as pd

from fcmlab.analysis import progress, summaries, tuning
from fcmlab.analysis.ranking import Ranking, compare_by_condition, compare_with_rivals, rank_all
from fcmlab.analysis.scores import scores_of, select_runs
from fcmlab.analysis.verdicts import Verdict, judge
from fcmlab.kinds.protocol import Kind
from fcmlab.kinds.registry import built_in_kind
from fcmlab.plotting.figure_spec import TableSpec
from fcmlab.study.config.claims import Claim
from fcmlab.study.storage.results import Results
from fcmlab.tables.writing import csv_bytes, escape_formula
from fcmlab.validation import validated

PAIRS_CAPTION = (
    "Wins, ties and losses count problems. The effect runs from −1 (loses everywhere) to 1 (wins "
    "everywhere). The p-value is of Wilcoxon's signed-rank test, and Holm's correction runs over"
)
TITLES_AND_CAPTIONS = {
    "ranking": ("Ranking", "Mean ranks over problems; 1 is the best."),
    "friedman": ("Whether the algorithms differ", "Friedman's χ² test; its effect is Kendall's W."),
    "pairwise": ("Each pair of algorithms", f"{PAIRS_CAPTION} all pairs."),
    "rivals": ("One against each rival", f"{PAIRS_CAPTION} the rivals of one algorithm."),
    "conditions": ("Pairs under each condition", f"{PAIRS_CAPTION} the labels of one axis."),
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
        f"On the study's own problems, which the tuning never saw. {PAIRS_CAPTION} the algorithms.",
    ),
}


class Analysis:
    """The statistics of a study, each computed when it is first used.

    `algorithms` and `datasets` restrict it to a part of the study. `scores` then has that part,
    `all_scores` has everything, and `is_partial` is true. `kind` adds tables and figures of its
    own, and need be given only if it is not built in.
    """

    def __init__(
        self,
        results: Results,
        kind: type[Kind] | None = None,
        algorithms: Sequence[str] = (),
        datasets: Sequence[str] = (),
    ) -> None:
        self.results = results
        self.kind = kind or built_in_kind(results.runs.attrs["kind"])
        self.all_scores = scores_of(results)
        self.scores = select_runs(self.all_scores, algorithms, datasets)
        self.is_partial = self.scores.runs["failed"].size < self.all_scores.runs["failed"].size
        self.tuning = tuning.select_trials(results.tuning, self.scores)

    @cached_property
    def rankings(self) -> list[Ranking]:
        """A ranking for each ranked measure and group of problems, the main measure first."""
        return list(rank_all(self.scores))

    @cached_property
    def verdicts(self) -> list[Verdict]:
        """The verdict on each claim; none in a partial analysis, as claims are about the whole."""
        claims = () if self.is_partial else self.results.study.get("claims", ())
        return [judge(validated(Claim, claim), self.all_scores) for claim in claims]

    def ranking(self, measure: str, scope: str = "", size: str = "all") -> Ranking | None:
        """The ranking by `measure` in one group of problems; None if there is no such ranking.

        `scope` is the name of one of `scores.scopes`. `size` is "all", "small" or "large" maps.
        """
        for one in self.rankings:
            if (one.measure, one.group.name, one.group.size) == (measure, scope, size):
                return one
        return None

    @cached_property
    def tables(self) -> dict[str, TableSpec]:
        """Every table that has a row, the kind's own included, by its file name without `.csv`."""
        general = [
            TableSpec(name, *TITLES_AND_CAPTIONS[name], data)
            for name, data in self._general_tables()
        ]
        own = self.kind.tables(self.scores) if self.kind else ()
        return {table.name: table for table in (*general, *own) if len(table.data)}

    def _general_tables(self) -> Iterator[tuple[str, pd.DataFrame]]:
        """The name and the rows of each table that any kind of study may have."""
        scores, rankings = self.scores, self.rankings
        yield "ranking", _concat_labelled((_group_labels(one), one.order) for one in rankings)
        yield "friedman", pd.DataFrame(map(_friedman_row, rankings))
        yield "pairwise", _concat_labelled((_group_labels(one), one.pairs) for one in rankings)

        of_all_sizes = [one for one in rankings if one.group.size == "all"]
        rivals = ((_scope_labels(one), compare_with_rivals(one)) for one in of_all_sizes)
        yield "rivals", _concat_labelled(rivals)
        conditions = (
            (_scope_labels(one), compare_by_condition(one, scores)) for one in of_all_sizes
        )
        yield "conditions", _concat_labelled(conditions)

        yield "summary", summaries.medians_by_algorithm(scores)
        yield "medians", summaries.medians_by_problem(scores)
        yield "baselines", summaries.baselines(scores)
        if "trace" in scores.runs:
            yield "targets", progress.targets_table(scores)

        numbered = list(enumerate(self.verdicts, 1))
        yield "claims", pd.DataFrame(_claim_row(n, verdict) for n, verdict in numbered)
        yield "evidence", _concat_labelled(({"claim": n}, verdict.parts) for n, verdict in numbered)
        yield "failures", summaries.failures(scores)
        if self.tuning is not None:
            yield "tuning_choices", tuning.choices_table(self.tuning)
            yield "tuning_sensitivity", tuning.sensitivity_table(self.tuning)
            yield "tuning_gain", tuning.gain_table(self.tuning, scores)


def _scope_labels(ranking: Ranking) -> dict[str, Any]:
    """The columns that say which measure and scope a ranking is of."""
    return {"measure": ranking.measure, "scope": ranking.group.name}


def _group_labels(ranking: Ranking) -> dict[str, Any]:
    """`_scope_labels`, and the columns for the size of the maps and the number of problems."""
    return _scope_labels(ranking) | {"size": ranking.group.size, "problems": ranking.problems}


def _friedman_row(ranking: Ranking) -> dict[str, Any]:
    """A ranking's row in the table `friedman`, without numbers if the test was left out."""
    test = asdict(ranking.friedman) if ranking.friedman else {}
    return _group_labels(ranking) | test | {"note": ranking.note}


def _claim_row(number: int, verdict: Verdict) -> dict[str, Any]:
    """A claim's row in the table `claims`."""
    return {
        "claim": number,
        "says": verdict.claim.says,
        "figure": verdict.quantity,
        "verdict": verdict.verdict,
    }


def _concat_labelled(parts: Iterable[tuple[dict[str, Any], pd.DataFrame]]) -> pd.DataFrame:
    """Concatenate the tables of (labels, table) pairs, with the labels as the first columns."""
    filled = [(labels, table) for labels, table in parts if len(table)]
    if not filled:
        return pd.DataFrame()
    labels = pd.DataFrame([labels for labels, _ in filled])
    tables = [table for _, table in filled]
    repeated = labels.loc[labels.index.repeat([len(table) for table in tables])]
    return repeated.reset_index(drop=True).join(pd.concat(tables, ignore_index=True))


def without_empty_scope(table: pd.DataFrame) -> pd.DataFrame:
    """The table without its column `scope` if all its cells are empty, as with just one scope."""
    return table.drop(columns="scope") if "scope" in table and not table["scope"].any() else table


def csv_files(analysis: Analysis) -> dict[str, bytes]:
    """The bytes of each table as CSV, by its path, `tables/NAME.csv`."""
    files = {}
    for name, table in analysis.tables.items():
        data = without_empty_scope(table.data)
        header = [_csv_cell(column) for column in data]
        columns = [_csv_column(data[column]) for column in data]
        files[f"tables/{name}.csv"] = csv_bytes([header, *zip(*columns, strict=True)])
    return files


def write_tables(analysis: Analysis, folder: Path) -> None:
    """Write each table as `tables/NAME.csv` in `folder`."""
    (Path(folder) / "tables").mkdir(parents=True, exist_ok=True)
    for name, content in csv_files(analysis).items():
        (Path(folder) / name).write_bytes(content)


def _csv_column(column: "pd.Series[Any]") -> list[str]:
    """The text of each cell of a column. A value that is repeated is formatted once."""
    if column.dtype == object:  # its values may be equal and yet differ in type, as 1 and True do
        return [_csv_cell(value) for value in column]
    positions, distinct = column.factorize(use_na_sentinel=False)
    texts = [_csv_cell(value) for value in distinct.tolist()]
    return [texts[position] for position in positions.tolist()]


def _csv_cell(value: object) -> str:
    """A value as the text of a cell, with nothing for NaN.

    Floats get four significant digits, too few to show the differences between CPUs.
    """
    if isinstance(value, float):
        return "" if isnan(value) else f"{value:z.4g}"
    return escape_formula(value) if isinstance(value, str) else str(value)
