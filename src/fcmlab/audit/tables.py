"""Checking that the CSV files in a study's `tables/` follow from its `results.nc`."""

import csv
import math
import re
from collections.abc import Iterator, Mapping
from itertools import zip_longest
from pathlib import Path
from typing import Any

from fcmlab.analysis.tables import Analysis, csv_files
from fcmlab.audit import version_1_tables
from fcmlab.audit.findings import Findings
from fcmlab.kinds.protocol import Kind
from fcmlab.study.storage.results import Results

TOLERANCE = 1e-9  # statistics use NumPy and SciPy, whose last bits depend on the CPU
NUMBER = re.compile(r"-?\d+\.\d+(?:e[-+]?\d+)?")

Rows = list[list[str]]


def check_tables(
    results: Results,
    kind: type[Kind],
    folder: Path,
    manifest: Mapping[str, Any],
    findings: Findings,
) -> None:
    """Recompute every table, and compare it with its file in `folder`.

    `findings` gets a mismatch for each differing line, missing file, and listed table that the
    results do not give.
    """
    analysis = Analysis(results, kind)
    expected = {name: _parse_csv(content) for name, content in csv_files(analysis).items()}
    listed = [name for name in manifest["outputs"] if name.startswith("tables/")]
    stored = {
        name: _parse_csv((folder / name).read_bytes())
        for name in expected
        if (folder / name).is_file()
    }
    if int(manifest["format_version"]) == 1:
        listed = version_1_tables.check_latex(folder, listed, stored, findings)
        expected = version_1_tables.in_version_1_form(expected, stored, analysis, findings)

    for name in listed:
        if name not in expected:
            findings.mismatches.append(f"{name} does not come from the results")
    for name, rows in expected.items():
        if name in stored:
            findings.add_mismatches(list(_differences(name, stored[name], rows)))
        else:
            findings.mismatches.append(f"{name} comes from the results, but is missing")
    findings.coverage.append(f"{len(expected)} tables, recomputed from the results")


def _parse_csv(content: bytes) -> Rows:
    """The rows of a CSV file, each as a list of its cells."""
    return list(csv.reader(content.decode("utf-8-sig", "replace").splitlines()))


def _differences(name: str, stored: Rows, expected: Rows) -> Iterator[str]:
    """A message for each line in which a stored table differs from the recomputed one."""
    for line, (found, right) in enumerate(zip_longest(stored, expected, fillvalue=[""]), 1):
        if found != right and (
            len(found) != len(right) or not all(map(_cells_agree, found, right))
        ):
            yield (
                f"{name}, line {line}: {','.join(found)!r:.200}, "
                f"but the results give {','.join(right)!r:.200}"
            )


def _cells_agree(first: str, second: str) -> bool:
    """Whether two cells are the same text, or decimals within the relative `TOLERANCE`."""
    if NUMBER.fullmatch(first) and NUMBER.fullmatch(second):
        return math.isclose(float(first), float(second), rel_tol=TOLERANCE)
    return first == second
