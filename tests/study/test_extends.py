"""`extends:`, by which a study adds algorithms to a finished one."""

import tarfile
from pathlib import Path

import numpy as np
import pytest

from fcmlab.audit.verification import verify
from fcmlab.errors import InputError
from fcmlab.files import checksum, read_json, write_json
from fcmlab.pipeline.request import Request
from fcmlab.pipeline.workspace import Workspace
from fcmlab.study.config.study_file import load_study
from fcmlab.study.execution.gathering import gather
from fcmlab.study.execution.preparing import prepare
from fcmlab.study.storage.results import open_results, write_results

pytestmark = pytest.mark.xdist_group("finished")


def extension(lab, text, parent="reports/tiny"):
    """The plan of a study file that extends `parent` and has the further keys in `text`."""
    (lab.folder / "more.yaml").write_text(f"extends: {parent}\n{text}")
    return prepare(load_study(lab.folder / "more.yaml"), lab.folder / "problems", 2)


def test_only_the_added_runs_are_computed_and_the_parents_code_never_runs(finished):
    lab = finished
    expected = lab.undisturbed(lab.plan(algorithms=["de", "mine.py:wander", "ga"]))
    (lab.folder / "mine.py").write_text("raise SystemExit('the parent\\'s code ran')")
    (lab.folder / "more.yaml").write_text("extends: reports/tiny\nalgorithms: [ga]")
    lab.run("run", "more.yaml")

    out = lab.folder / "reports/more"
    results, manifest = open_results(out), read_json(out / "manifest.json")
    assert manifest["execution"]["computed"] == 4
    assert results.digest == expected.digest
    assert results.runs["origin"].data.tolist() == ["tiny", "tiny", ""]
    assert len(set(results.runs["machine"].data)) == 2
    origin = manifest["algorithms"]["wander"]["inherited_from"]
    assert (origin["path"], origin["results_digest"]) == (
        "reports/tiny",
        open_results(lab.out).digest,
    )
    lab.out.rename(lab.folder / "gone")
    findings = verify(out, sample=4)
    assert not findings.mismatches and "no rerun of wander" in str(findings)


def test_a_failed_run_of_an_added_algorithm_is_not_given_the_parents_machine(finished):
    plan = extension(finished, "algorithms: [ga]")
    (failed, _), *records = [
        (run.key, record)
        for run, (_, record) in zip(plan.runs(), finished.compute_here(plan)[0], strict=True)
        if run.algorithm is not None
    ]
    results, _ = gather(plan, records, {failed.hex(): "it raised"})
    assert results.runs["machine"].dims == ("algorithm",)


def test_an_extension_never_replaces_the_study_that_it_extends(finished):
    study = finished.folder / "more.yaml"
    study.write_text("name: tiny\nextends: reports/tiny\nalgorithms: [ga]")
    with pytest.raises(InputError, match="which this study extends; give it another `name`"):
        Workspace(Request(str(study), str(finished.out)))


@pytest.mark.parametrize("kind", ["series", "recovery", "measured", "control"])
def test_a_version_1_folder_is_extended_with_every_number_kept(lab, kind):
    with tarfile.open(Path(__file__).parents[1] / f"released/version_1/{kind}.tar.xz") as archive:
        archive.extractall(lab.folder / "old", filter="data")
    old = open_results(lab.folder / "old/results")
    plan = extension(lab, "algorithms: [random]", parent="old/results")
    assert {run.algorithm for run in plan.runs()} == {len(old.algorithms)}
    new = lab.undisturbed(plan)
    inherited = new.runs.sel(algorithm=list(old.algorithms))
    for name in old.measures.keys() - {"gap"}:
        np.testing.assert_allclose(inherited[name], old.runs[name], rtol=1e-8, atol=1e-14)
    kept = new.arrays_of(0)["weights"].sel(algorithm=list(old.algorithms))
    np.testing.assert_array_equal(kept, old.arrays_of(0)["weights"])
    assert new.runs["train_error"].sel(algorithm="random").notnull().all()


def test_altered_runs_are_refused_even_with_their_digests_updated(finished):
    results = open_results(finished.out)
    results.runs["train_error"].data[0, 0, 0, 0, 1] *= 1.01
    write_results(results, finished.out / "results.nc")
    with pytest.raises(InputError, match="differs from its digests"):
        extension(finished, "algorithms: [ga]")
    manifest = read_json(finished.out / "manifest.json")
    manifest["outputs"]["results.nc"] = checksum(finished.out / "results.nc")
    write_json(finished.out / "manifest.json", manifest | {"results_digest": results.digest})
    with pytest.raises(InputError, match="algorithm=de, seed=1: train_error is not that of"):
        extension(finished, "algorithms: [ga]")


def test_other_data_are_refused(finished):
    with (finished.folder / "load.csv").open("a") as file:
        file.write("0.5\n")
    with pytest.raises(InputError, match=r"load\.csv is not the file that the extended study used"):
        extension(finished, "algorithms: [ga]")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("algorithms: [ga]\nseeds: 5", "line 3: seeds: this differs"),
        ("algorithms: [ga]\nmap_sizes: [3]", "line 3: map_sizes: this differs"),
        ("algorithms: [ga]\nkind: recovery", "line 3: kind: this differs"),
        ("algorithms: [de]", "line 2: .*'de' is in the extended study already"),
        ("", "list the algorithms to add"),
    ],
)
def test_an_extension_adds_algorithms_and_changes_nothing(finished, text, message):
    with pytest.raises(InputError, match=message):
        extension(finished, text)
