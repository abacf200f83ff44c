"""Checking the tables in a folder of format 1, which differ from format 2's in known ways.

Every number in them is recomputed, except the tests of the claims that version 1 tested by signs
alone.
"""

import math
import re
from collections.abc import Mapping
from pathlib import Path

from fcmlab.analysis.tables import Analysis
from fcmlab.audit.findings import Findings

# The columns that tell the rows of a table apart, where it has them.
LABELS = {"measure", "scope", "size", "condition", "algorithm", "against", "claim", "part", "seed"}
# The tables of format 1.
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
    """Add a mismatch to `findings` for each LaTeX table that differs from its CSV file.

    `listed` has the paths of the manifest's tables, and `stored` the rows of each CSV file by path.
    Returns the `listed` paths that were not checked here, such as those of the CSV files.
    """
    rows_by_latex_file = {name.replace(".csv", ".tex"): rows for name, rows in stored.items()}
    checked = [name for name in listed if name in rows_by_latex_file and (folder / name).is_file()]
    for name in checked:
        body = (folder / name).read_text("utf-8", "replace").partition(r"\toprule")[2]
        commands = r"\\(text[a-z]+\{\}|midrule|endhead|bottomrule|end\{longtable\})"
        cells = "".join(map("".join, rows_by_latex_file[name]))
        if _strip_punctuation(re.sub(commands, "", body)) != _strip_punctuation(cells):
            findings.mismatches.append(f"{name} differs from its CSV file")
    findings.coverage.append(f"{len(checked)} LaTeX tables, against their CSV files")
    return [name for name in listed if name not in checked]


def _strip_punctuation(text: str) -> str:
    """The text with only its letters, digits, underscores, full stops and signs."""
    return re.sub(r"[^\w.+-]", "", text)


def in_version_1_form(
    expected: Mapping[str, Rows], stored: Mapping[str, Rows], analysis: Analysis, findings: Findings
) -> dict[str, Rows]:
    """The recomputed tables `expected`, laid out like the `stored` ones so that they compare.

    Tables and columns that format 1 lacks are dropped, and rows that `stored` lacks come last.
    Where the formats are known to differ, a cell takes its stored value. `findings` gets a gap for
    each claim whose test cannot be checked for that reason.
    """
    keys = LABELS | set(analysis.scores.axes)
    by_signs = _claims_tested_by_signs(analysis)
    differing: set[str] = set()
    tables = {}
    for name in expected.keys() & {f"tables/{table}.csv" for table in TABLES}:
        head, old = _header_and_rows(stored.get(name) or expected[name])
        _, new = _header_and_rows(expected[name])
        if name == "tables/conditions.csv":
            new = [row for row in new if row["measure"] in COMPARED_BY_CONDITION]
        labels = [column for column in head if column in keys]
        by_labels = {tuple(map(row.get, labels)): row for row in new}
        rows = []
        for old_row in old:
            new_row = by_labels.pop(tuple(map(old_row.get, labels)), {})
            kept = [column for column in new_row if _is_known_difference(column, old_row, new_row)]
            if old_row.get("claim") in by_signs:
                tests = [key for key in TEST_COLUMNS if old_row.get(key) != new_row.get(key)]
                if tests:
                    differing.add(old_row["claim"])
                kept += tests
            rows.append(new_row | {column: old_row.get(column, "") for column in kept})
        rows += by_labels.values()
        tables[name] = [head]
        for row in rows:
            tables[name].append([row.get(column, "") for column in head])
    for claim in sorted(differing, key=int):
        findings.add_gap(
            f"the p-values and verdict of claim {claim}, which version 1 tested by signs alone; "
            f"by today's signed-rank test it is {analysis.verdicts[int(claim) - 1].verdict}"
        )
    return dict(sorted(tables.items()))


def _header_and_rows(rows: Rows) -> tuple[list[str], list[Row]]:
    """A table's header, and each later row as a mapping by column."""
    return rows[0], [dict(zip(rows[0], row, strict=False)) for row in rows[1:]]


def _claims_tested_by_signs(analysis: Analysis) -> set[str]:
    """The numbers, from 1 and as text, of the claims that version 1 tested by signs alone.

    Those are the claims about most problems with a threshold of 0 or less, or with negative values.
    """
    return {
        str(number)
        for number, verdict in enumerate(analysis.verdicts, 1)
        if verdict.claim.holds_for == "most"
        and (verdict.claim.limits[0][0] <= 0 or (verdict.parts["least"] < 0).any())
    }


def _is_known_difference(column: str, old_row: Row, new_row: Row) -> bool:
    """Whether the stored `old_row` may differ in `column` from the recomputed `new_row`.

    The formats word descriptions differently, round means differently, and differ in whether an
    interval of no width is left blank.
    """
    if column == "figure":  # a description, worded otherwise in format 1
        return True
    if column == "mean" and new_row[column] and old_row.get(column):
        # A sum in another order may round otherwise.
        return math.isclose(float(old_row[column]), float(new_row[column]), rel_tol=1e-3)
    # Format 2 leaves an interval of no width blank.
    end = re.fullmatch("(?:(.*)_)?(?:low|high)", column)
    if not end or new_row[column] or not old_row.get(column):
        return False
    return math.isclose(float(old_row[column]), float(new_row[end[1] or "median"]), rel_tol=1e-3)
