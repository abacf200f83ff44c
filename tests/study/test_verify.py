"""`fcmlab verify` accepts honest folders, and catches each kind of change."""

import shutil

import pytest

from fcmlab.analysis.tables import Analysis, write_tables
from fcmlab.audit.verification import verify
from fcmlab.errors import InputError
from fcmlab.files import checksum, read_json, write_json
from fcmlab.study.config.study_file import load_study
from fcmlab.study.execution.preparing import prepare
from fcmlab.study.storage.results import Results, open_results, results_digest, write_results
from fcmlab.study.storage.results.describing import with_gaps

pytestmark = pytest.mark.xdist_group("finished")
RUN = "algorithm=de, seed=1"


def edit_results(lab, change):
    """Apply `change(runs, maps)` to the results, and rewrite them with their gaps and tables."""
    results = open_results(lab.out)
    change(results.runs, results.groups["maps/3"].load())
    results = Results(with_gaps(results.runs), results.groups)
    write_results(results, lab.out / "results.nc")
    write_tables(Analysis(results), lab.out)


def alter_a_weight(lab):
    """Alter one stored weight."""

    def change(runs, maps):
        maps["weights"].data[0, 0, 1, 2, 0] *= 0.999

    edit_results(lab, change)


def alter_an_error(lab):
    """Alter one stored test error."""

    def change(runs, maps):
        runs["test_error"].data[0, 0, 0, 0, 1] *= 0.9999

    edit_results(lab, change)


def alter_a_table_cell(lab):
    """Alter one number in a table."""
    table = max(lab.out.glob("tables/*.csv"), key=lambda path: path.stat().st_size)
    table.write_text(table.read_text().replace(",0.", ",1.", 1))


def alter_a_data_value(lab):
    """Alter the last value of the data file."""
    lines = (lab.folder / "load.csv").read_text().splitlines()
    (lab.folder / "load.csv").write_text("\n".join([*lines[:-1], "0.123"]))


def edit_manifest(lab, change):
    """Apply `change` to the manifest in place, and write it back."""
    manifest = read_json(lab.out / "manifest.json")
    change(manifest)
    write_json(lab.out / "manifest.json", manifest)


def cover_up(lab):
    """Update the manifest's checksums and digest to match the altered files."""

    def update(manifest):
        manifest["outputs"] = {name: checksum(lab.out / name) for name in manifest["outputs"]}
        manifest["results_digest"] = results_digest(open_results(lab.out))
        manifest["data"][0]["files"][0]["sha256"] = checksum(lab.folder / "load.csv")

    edit_manifest(lab, update)


def test_an_honest_folder_passes_and_foreign_code_needs_its_flag(finished):
    before = finished.started_runs()
    output = finished.run("verify", finished.out, "--all")
    assert "all 8 stored runs" in output and "4 of 8 runs" in output
    assert "no rerun of wander" in output and "Verified in part" in output
    assert finished.started_runs() == before
    assert "8 of 8 runs" in str(findings := verify(finished.out, None, foreign=True))
    assert str(findings).endswith("Verified.")


@pytest.mark.parametrize(
    ("tamper", "plainly", "covertly"),
    [
        (
            alter_a_weight,
            "results.nc differs",
            f"{RUN}: train_error is not that of the stored weights",
        ),
        (
            alter_an_error,
            "results.nc differs",
            f"{RUN}: test_error is not that of the stored weights",
        ),
        (alter_a_table_cell, ".csv differs", "but the results give"),
        (alter_a_data_value, "load.csv differs", "test_error is not that of the stored weights"),
    ],
)
def test_one_change_fails_even_with_its_digests_updated(finished, tamper, plainly, covertly):
    tamper(finished)
    assert plainly in str(verify(finished.out, sample=0))
    cover_up(finished)
    output = str(verify(finished.out, sample=0))
    assert covertly in output and "differs from its checksum" not in output
    assert "FAILED: the code is unchanged" in output


def test_only_a_rerun_catches_a_change_in_the_last_bit(finished):
    def change(runs, maps):
        maps["weights"].data[0, 0, 1, 2, 0] *= 1 - 2e-16

    edit_results(finished, change)
    cover_up(finished)
    assert not verify(finished.out, sample=0).mismatches
    output = finished.run("verify", finished.out, "--all", status=1)
    assert f"map_size=3, dimensionality=2, {RUN}: a rerun gives other weights" in output


def test_an_unportable_learner_must_match_only_on_the_studys_platform(finished):
    def change(runs, maps):
        runs["trace"].data[0, 0, 0, 1, 0, 5] *= 1.001

    edit_results(finished, change)
    cover_up(finished)
    [mismatch] = verify(finished.out, None, foreign=True).mismatches
    assert "algorithm=wander, seed=0: a rerun gives other trace" in mismatch
    edit_manifest(finished, lambda manifest: manifest.update(platforms=["another CPU #0"]))
    findings = verify(finished.out, None, foreign=True)
    assert not findings.mismatches and "1 of those differ" in str(findings)


def test_changed_code_with_unchanged_results_passes_and_is_told(finished):
    edit_manifest(
        finished, lambda manifest: manifest["sources"].update({"learners/evolutionary/de.py": "0"})
    )
    findings = verify(finished.out, sample=2, foreign=True)
    assert not findings.mismatches
    assert "learners/evolutionary/de.py" in str(findings) and "but the results have not" in str(
        findings
    )


def test_a_moved_folder_needs_only_its_data(finished, tmp_path):
    moved = shutil.copytree(finished.out, tmp_path / "a/b/c")
    with pytest.raises(InputError, match=r"load\.csv; name its folder with --data"):
        verify(moved, sample=0)
    (tmp_path / "data").mkdir()
    shutil.copy(finished.folder / "load.csv", tmp_path / "data")
    assert not verify(moved, sample=0, data=tmp_path / "data").mismatches
    (moved / "results.nc").write_bytes(b"nothing")
    assert "MISMATCH: results.nc differs" in str(verify(moved, sample=0))


def test_a_clone_with_windows_line_endings_passes(finished):
    for file in [*finished.out.rglob("*.*"), finished.folder / "load.csv"]:
        if file.suffix in (".csv", ".tex", ".md", ".html", ".svg", ".json", ".yaml"):
            file.write_bytes(file.read_bytes().replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"))
    assert not verify(finished.out, sample=0).mismatches


def test_a_learner_that_was_revised_since_is_rescored_but_not_rerun(finished):
    edit_manifest(finished, lambda manifest: manifest["algorithms"]["de"].update(revision=0))
    output = str(verify(finished.out, None))
    assert "no rerun of de, whose results a later release changed" in output
    assert "all 8 stored runs" in output and "0 of 8 runs" in output and "in part" in output


def test_the_folder_holds_its_study_file_and_names_the_users_code(finished):
    manifest = read_json(finished.out / "manifest.json")
    assert manifest["code"] == {"mine.py": checksum(finished.folder / "mine.py")}
    again = prepare(load_study(finished.out / "study.yaml"), finished.folder / "again", 1)
    assert [run.key for run in again.runs()] == [run.key for run in finished.plan().runs()]
