"""Everything that is computed from a study's results, and its tables as CSV and LaTeX."""

from collections.abc import Iterable
from dataclasses import asdict
from functools import cached_property
from math import isnan
from pathlib import Path
from typing import Any

import pandas as pd

from fcmlab.analysis import summaries
from fcmlab.analysis.progress import Progress
from fcmlab.analysis.ranking import Ranking, conditions, rankings
from fcmlab.analysis.scores import Scores
from fcmlab.analysis.verdicts import judge
from fcmlab.study.config.claims import Claim
from fcmlab.study.storage.results import Results
from fcmlab.tables.writing import csv_bytes, guarded
from fcmlab.validation import validated

_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {mark: f"{{{mark}}}" for mark in "[*"}  # at the start of a row they would join the \\
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " ", "\r": " "}
)


class Analysis:
    def __init__(self, results: Results) -> None:
        self.scores = Scores(results)
        self.progress = Progress(self.scores)
        self.rankings = list(rankings(self.scores))
        claims = (validated(Claim, claim) for claim in results.study.get("claims", ()))
        self.verdicts = [judge(claim, self.progress) for claim in claims]

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Those that have a row, by the name of their files."""
        tables = {
            "ranking": _stacked((_about(one), one.order) for one in self.rankings),
            "friedman": pd.DataFrame(
                _about(one) | (asdict(one.friedman) if one.friedman else {}) | {"note": one.note}
                for one in self.rankings
            ),
            "pairwise": _stacked((_about(one), one.pairs) for one in self.rankings),
            "conditions": conditions(self.scores),
            "summary": summaries.by_algorithm(self.scores),
            "medians": summaries.by_problem(self.scores),
            "baselines": summaries.baselines(self.scores),
            "targets": self.progress.table(),
            "claims": pd.DataFrame(
                {"claim": n, "says": one.claim.says, "figure": one.figure, "verdict": one.verdict}
                for n, one in enumerate(self.verdicts, 1)
            ),
            "evidence": _stacked(
                ({"claim": n}, one.parts) for n, one in enumerate(self.verdicts, 1)
            ),
            "failures": summaries.failures(self.scores),
        }
        return {name: table for name, table in tables.items() if len(table)}

    def summary(self, measure: str, scope: str, size: str = "all") -> pd.DataFrame:
        """The rows of the summary table for one group, by algorithm; NaN where there is none."""
        table = self.tables["summary"]
        rows = (table["measure"] == measure) & (table["scope"] == scope) & (table["size"] == size)
        return table[rows].set_index("algorithm").reindex(self.scores.algorithms)

    def ranking(self, measure: str, scope: str, size: str = "all") -> Ranking | None:
        key = (measure, scope, size)
        return next(
            (r for r in self.rankings if (r.measure, r.group.scope, r.group.size) == key), None
        )


def _about(ranking: Ranking) -> dict[str, Any]:
    group = ranking.group
    return {
        "measure": ranking.measure,
        "scope": group.scope,
        "size": group.size,
        "problems": ranking.problems,
    }


def _stacked(parts: Iterable[tuple[dict[str, Any], pd.DataFrame]]) -> pd.DataFrame:
    """Tables one under another, each with its labels as its first columns."""
    labelled = [table.assign(**labels)[[*labels, *table]] for labels, table in parts]
    return pd.concat(labelled, ignore_index=True) if labelled else pd.DataFrame()


def write_tables(results: Results, folder: Path) -> None:
    """Write `tables/NAME.csv` and `tables/NAME.tex` in `folder`."""
    home = Path(folder) / "tables"
    home.mkdir(parents=True, exist_ok=True)
    for name, table in Analysis(results).tables.items():
        if "scope" in table and not table["scope"].any():
            table = table.drop(columns="scope")
        rows = [list(table), *zip(*(table[column].tolist() for column in table), strict=True)]
        cells = ([guarded(c) if isinstance(c, str) else _digits(c) for c in row] for row in rows)
        (home / f"{name}.csv").write_bytes(csv_bytes(cells))
        (home / f"{name}.tex").write_text(_latex(rows), encoding="utf-8", newline="")


def _digits(number: float) -> str:
    """Four significant digits, which no difference between CPUs reaches."""
    if isinstance(number, int):
        return str(number)
    return "" if isnan(number) else f"{number + 0.0:.4g}"


def _latex(rows: list[Any]) -> str:
    """For the packages booktabs and longtable."""
    head, *body = (
        "&".join(cell.translate(_LATEX) if isinstance(cell, str) else _digits(cell) for cell in row)
        + r"\\"
        for row in rows
    )
    columns = "".join("l" if isinstance(cell, str) else "r" for cell in rows[1])
    lines = [rf"\begin{{longtable}}{{{columns}}}", r"\toprule", head, r"\midrule", r"\endhead"]
    return "\n".join([*lines, *body, r"\bottomrule", r"\end{longtable}", ""])
