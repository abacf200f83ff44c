"""The tables of a folder of version 1, which differ from today's in a few known ways.

Every number in them is recomputed, except the tests of the claims that were then tested otherwise.
"""

import math
import re
from collections.abc import Mapping
from pathlib import Path

from fcmlab.analysis.tables import Analysis
from fcmlab.audit.findings import Findings

# The columns that tell the rows of each table apart, where it has them. Other tables came later.
LABELS = {"measure", "scope", "size", "condition", "algorithm", "against", "claim", "part", "seed"}
TABLES = (
    "ranking",
    "friedman",
    "pairwise",
    "conditions",
    "summary",
    "medians",
    "baselines",
    "targets",
    "claims",
    "evidence",
    "failures",
)
COMPARED_BY_CONDITION = ("train_error", "model_error", "auroc")
TEST_COLUMNS = ("effect", "p", "p_holm", "verdict")

Rows = list[list[str]]
Row = dict[str, str]


def check_latex(
    folder: Path, listed: list[str], stored: Mapping[str, Rows], findings: Findings
) -> list[str]:
    """Check each LaTeX table against its CSV file, and give the other files that are listed."""
    twins = {name.replace(".csv", ".tex"): rows for name, rows in stored.items()}
    checked = [name for name in listed if name in twins and (folder / name).is_file()]
    for name in checked:
        body = (folder / name).read_text("utf-8", "replace").partition(r"\toprule")[2]
        commands = r"\\(text[a-z]+\{\}|midrule|endhead|bottomrule|end\{longtable\})"
        if _words(re.sub(commands, "", body)) != _words(",".join(map(",".join, twins[name]))):
            findings.mismatches.append(f"{name} differs from its CSV file")
    findings.coverage.append(f"{len(checked)} LaTeX tables, against their CSV files")
    return [name for name in listed if name not in checked]


def _words(text: str) -> str:
    """The text without its spaces and punctuation."""
    return re.sub(r"[^\w.+-]", "", text)


def as_they_were(
    expected: Mapping[str, Rows], stored: Mapping[str, Rows], analysis: Analysis, findings: Findings
) -> dict[str, Rows]:
    """Today's tables, with the rows and columns of version 1, in the order of the stored ones."""
    keys, retested = LABELS | set(analysis.scores.axes), _retested_claims(analysis)
    differing: set[str] = set()
    tables = {}
    for name in expected.keys() & {f"tables/{table}.csv" for table in TABLES}:
        head, old = _records(stored.get(name) or expected[name])
        _, new = _records(expected[name])
        if name == "tables/conditions.csv":
            new = [row for row in new if row["measure"] in COMPARED_BY_CONDITION]
        labels = [column for column in head if column in keys]
        by_labels = {tuple(map(row.get, labels)): row for row in new}
        rows = []
        for then in old:
            now = by_labels.pop(tuple(map(then.get, labels)), {})
            kept = [column for column in now if _differs_harmlessly(column, then, now)]
            if then.get("claim") in retested:
                tests = [column for column in TEST_COLUMNS if then.get(column) != now.get(column)]
                if tests:
                    differing.add(then["claim"])
                kept += tests
            rows.append(now | {column: then.get(column, "") for column in kept})
        rows += by_labels.values()
        tables[name] = [head, *([row.get(column, "") for column in head] for row in rows)]
    for claim in sorted(differing, key=int):
        findings.add_gap(
            f"the p-values and verdict of claim {claim}, which version 1 tested by signs alone; "
            f"by today's signed-rank test it is {analysis.verdicts[int(claim) - 1].verdict}"
        )
    return dict(sorted(tables.items()))


def _records(rows: Rows) -> tuple[list[str], list[Row]]:
    """A table's header, and each later row as a mapping by column."""
    return rows[0], [dict(zip(rows[0], row, strict=False)) for row in rows[1:]]


def _retested_claims(analysis: Analysis) -> set[str]:
    """The claims with a threshold of 0 or with negative numbers, whose sizes version 1 ignored."""
    return {
        str(number)
        for number, verdict in enumerate(analysis.verdicts, 1)
        if verdict.claim.holds_for == "most"
        and (verdict.claim.limits[0][0] <= 0 or (verdict.parts["least"] < 0).any())
    }


def _differs_harmlessly(column: str, then: Row, now: Row) -> bool:
    """Whether a cell differs from today's for a harmless reason, or not at all."""
    if column == "figure":  # words, which have changed
        return True
    if column == "mean" and now[column] and then.get(column):
        # A sum in another order may round otherwise.
        return math.isclose(float(then[column]), float(now[column]), rel_tol=1e-3)
    # An interval of no width is now left blank.
    end = re.fullmatch("(?:(.*)_)?(?:low|high)", column)
    if not end or now[column] or not then.get(column):
        return False
    return math.isclose(float(then[column]), float(now[end[1] or "median"]), rel_tol=1e-3)
