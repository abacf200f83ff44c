"""`fcmlab report`, and the audit of tables, on published folders and on one of version 1."""

import re
import shutil
import tarfile
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from typer.testing import CliRunner

import fcmlab
from benchmarks.reporting import invented_results
from fcmlab.analysis.tables import Analysis
from fcmlab.audit.findings import Findings
from fcmlab.audit.tables import check_tables
from fcmlab.cli.report import commands
from fcmlab.errors import InputError
from fcmlab.report.paper import latex_tables
from fcmlab.study.storage.manifest_file import read_manifest

ROOT = Path(__file__).parents[2]
PUBLISHED = sorted(path.parent for path in ROOT.glob("reports/[!.]*/results.nc"))


@pytest.fixture
def stored(tmp_path, monkeypatch):
    with tarfile.open(ROOT / "tests/released/version_1/series.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return tmp_path / "results"


def report(*arguments):
    done = CliRunner().invoke(commands, list(map(str, arguments)), catch_exceptions=False)
    return Path(done.output.splitlines()[-1]).parent


def write(files, folder):
    (folder / "tables").mkdir()
    for name, content in files.items():
        (folder / name).write_bytes(content)


def test_an_archive_is_redrawn_for_chosen_algorithms_at_a_columns_width(stored, typeset):
    left_out, chosen = fcmlab.open_results(stored).algorithms
    archive = shutil.make_archive("study", "zip", stored)
    choices = "--algorithms", chosen, "--against", chosen, "--figures", "medians,conv"
    out = report(archive, "--out", "paper", "--width", "column", "--captions", *choices)

    assert {*pd.read_csv(out / "tables/ranking.csv")["algorithm"]} == {chosen}
    assert left_out not in (out / "README.md").read_text("utf-8").split()
    assert "fcmlab run study.yaml" not in (out / "README.md").read_text(
        "utf-8"
    )  # none in version 1
    figure = ElementTree.parse(out / "figures/medians.svg").getroot()
    assert figure.get("width") == f"{3.4 * 72:g}pt"
    assert "The best median" not in "".join(figure.itertext())
    assert f"from {chosen}. Marks are" in (out / "figures.tex").read_text("utf-8")
    assert all(re.match("medians|conv", path.name) for path in out.glob("figures/*"))
    typeset(out, ["figures", *(f"tables/{path.name}" for path in out.glob("tables/*.tex"))])


def test_neither_results_nor_edits_are_overwritten(stored):
    few = "--figures", "targets", "--formats", "png"
    with pytest.raises(InputError, match="holds a study's results"):
        report(stored, "--out", stored, *few)
    out = report(stored, *few)
    (out / "README.md").write_text("mine")
    with pytest.raises(InputError, match=r"README\.md is not as fcmlab left it"):
        report(stored, *few)
    assert (out / "README.md").read_text() == "mine"


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("--algorithms", "de,dee", "unknown algorithm 'dee'"),
        ("--datasets", "nile", "unknown data set 'nile'"),
        ("--against", "nobody", "unknown algorithm"),
        ("--figures", "pie", "unknown figure 'pie'"),
        ("--formats", "svg,jpg", "unknown format 'jpg'"),
        ("--width", "85mm", "give column, page, or"),
    ],
)
def test_a_wrong_choice_is_refused_with_nothing_written(stored, option, value, message):
    with pytest.raises(InputError, match=message):
        report(stored, "--out", "paper", option, value)
    assert not Path("paper").exists()


@pytest.mark.parametrize("folder", PUBLISHED, ids=lambda folder: folder.name)
def test_every_published_table_fits_a_plain_article(folder, typeset, tmp_path):
    tables = latex_tables(Analysis(fcmlab.open_results(folder)), None)
    write(tables, tmp_path)
    typeset(tmp_path, tables)
    assert not any(rb"p\_holm" in text or rb"mean\_rank" in text for text in tables.values())


@pytest.mark.parametrize(("sizes", "environment"), [(2, "table*"), (30, "longtable")])
def test_short_and_long_tables_go_into_a_paper_of_two_columns(
    sizes, environment, typeset, tmp_path
):
    axes = {"dataset": ["x"], "map_size": list(range(2, 2 + sizes)), "dimensionality": [2]}
    tables = latex_tables(Analysis(invented_results(axes, "abc", 5)), None)
    write(tables, tmp_path)
    typeset(tmp_path, tables, "twocolumn")
    assert rf"\begin{{{environment}}}" in tables["tables/problems-train_error.tex"].decode()


def test_any_name_stays_text_in_latex(typeset, tmp_path):
    names = ["a_b & $c$ <d> 5%", "[\\input{x}] μέθοδος", "*算法 Cisłak ę", "W" * 70]
    axes = {"dataset": ["~^#", "M" * 60, "雨"], "map_size": [4, 12], "dimensionality": [2]}
    claim = {"says": "It is ≥ “so” → {x}.", "spread_over": "algorithm", "within": 0.1}
    tables = latex_tables(Analysis(invented_results(axes, names, 6, [claim])), names[1])
    write(tables, tmp_path)
    typeset(tmp_path, tables)
    problems = tables["tables/problems-train_error.tex"].decode()
    assert r"a\_b \& \$c\$ $<$d$>$ 5\%" in problems and r"\textbackslash{}input\{x\}" in problems
    assert problems.count(r"\textbf") == 6 and "6/0/0" in problems and "0/0/6" in problems


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("ranking.csv", r"\d\n", "7\n"),
        ("ranking.csv", r"[^\n]+\n\Z", ""),
        ("medians.csv", r"0\.0", "0.1"),
        ("ranking.tex", r"\d\\\\", r"7\\\\"),
    ],
)
def test_an_altered_table_of_version_1_is_caught(stored, file, old, new):
    def mismatches():
        findings = Findings()
        check_tables(fcmlab.open_results(stored), None, stored, read_manifest(stored), findings)
        return findings.mismatches

    assert mismatches() == []
    path = stored / "tables" / file
    path.write_text(re.sub(old, new, path.read_text(), count=1))
    assert any(file in mismatch for mismatch in mismatches())
