"""Whether the tables follow from the results."""

import math
import re
from itertools import zip_longest
from pathlib import Path

from fcmlab.analysis.tables import write_tables
from fcmlab.audit.findings import SHOWN, Findings
from fcmlab.files import files_under
from fcmlab.study.storage.results import Results

TOLERANCE = 1e-9  # statistics use NumPy and SciPy, whose last bits depend on the CPU
NUMBER = re.compile(r"(-?\d+\.\d+(?:e[-+]?\d+)?)")


def check_tables(
    results: Results, folder: Path, listed: list[str], scratch: Path, findings: Findings
) -> None:
    scratch.mkdir()
    write_tables(results, scratch)
    tables = files_under(scratch)
    for name in listed:
        if name.startswith("tables/") and name not in tables:
            findings.mismatches.append(f"{name} does not come from the results")
    for name, expected in tables.items():
        if not (folder / name).is_file():
            findings.mismatches.append(f"{name} comes from the results, but is missing")
            continue
        texts = (
            file.read_text("utf-8", "replace").splitlines() for file in (folder / name, expected)
        )
        findings.mismatches += [
            f"{name}, line {number}: {found!r:.200}, but the results give {right!r:.200}"
            for number, (found, right) in enumerate(zip_longest(*texts, fillvalue=""), 1)
            if found != right and not _alike(found, right)
        ][:SHOWN]
    findings.coverage.append(f"{len(tables)} table files, recomputed from the results")


def _alike(first: str, second: str) -> bool:
    one, other = NUMBER.split(first), NUMBER.split(second)
    return one[::2] == other[::2] and all(
        math.isclose(float(a), float(b), rel_tol=TOLERANCE)
        for a, b in zip(one[1::2], other[1::2], strict=True)
    )
