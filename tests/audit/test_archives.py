"""`fcmlab archive`: what an archive holds, and which archives are refused on opening."""

import hashlib
import json
import shutil
import stat
import subprocess
import sys
import tarfile
from pathlib import Path
from zipfile import ZIP_BZIP2, ZipFile, ZipInfo

import numpy as np
import pytest

from fcmlab import InputError, archives, open_results
from fcmlab.audit.archiving import write_archive
from fcmlab.audit.verification import verify
from fcmlab.kinds.series.kind import SeriesStudy
from fcmlab.study.config.study_file import load_study

STUDY = """# by a researcher
datasets: [{name: load, path: ../data/my load.csv}]
map_sizes: [3]
dimensionalities: [2]
algorithms: [de, "mine.py:wander"]
seeds: 2
evaluations: 200
"""
LEARNER = """from helpers.steps import draw


def wander(objective, rng):
    for _ in range(20):
        objective(draw(objective, rng))
"""
HELPER = "def draw(objective, rng):\n    return rng.uniform(objective.lower, objective.upper)\n"


def command(*arguments, cwd):
    """Run fcmlab with these arguments, require success, and return what it printed."""
    done = subprocess.run(
        [sys.executable, "-m", "fcmlab", *arguments], cwd=cwd, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def _project(tmp_path_factory):
    """A folder with a finished study that uses the user's own learner and data."""
    folder = tmp_path_factory.mktemp("project")
    values = np.sin(np.arange(120) / 3) + np.random.default_rng(0).normal(0, 0.2, 120)
    files = {
        "config/tiny.yaml": STUDY,
        "config/mine.py": LEARNER,
        "config/helpers/steps.py": HELPER,
        "config/private.py": "",
        "data/my load.csv": "MW\n" + "\n".join(map(str, values)),
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    command("run", "config/tiny.yaml", "--out", "results", "--workers", "1", cwd=folder)
    (folder / "results/private notes.txt").write_text("not for reviewers")
    return folder


@pytest.fixture
def project(_project, tmp_path):
    """A copy of `_project` that a test may change."""
    return shutil.copytree(_project, tmp_path / "project")


def names_in(path, prefix=""):
    """The names of a zip file's members that start with `prefix`."""
    with ZipFile(path) as archive:
        return {name for name in archive.namelist() if name.startswith(prefix)}


def test_an_archive_verifies_and_is_extended_on_its_own(project, tmp_path, monkeypatch):
    listing = command("archive", "results", "../tiny.zip", "--include-data", cwd=project)
    own = {"inner/tiny.yaml", "inner/mine.py", "inner/helpers/steps.py", "data/my load.csv"}
    assert names_in(tmp_path / "tiny.zip", "study/") == {f"study/{name}" for name in own}
    assert all(name in listing for name in [*own, "requirements.lock", "results.nc"])
    assert not any("private" in name for name in names_in(tmp_path / "tiny.zip"))
    digest = open_results(project / "results").digest
    shutil.rmtree(project)
    monkeypatch.chdir(tmp_path)
    findings = verify(Path("tiny.zip"), sample=None, foreign=True, workers=1)
    assert (findings.mismatches, findings.gaps) == ([], [])
    assert open_results("tiny.zip").digest == digest
    Path("more.yaml").write_text("extends: tiny.zip\nalgorithms: [pso]\n")
    assert len(load_study(Path("more.yaml")).kind.sources()[0].load()) == 120


def test_own_data_stay_out_unless_asked_for(project, tmp_path, monkeypatch):
    contents = write_archive(project / "results", out := tmp_path / "a.zip")
    assert not any(name.endswith("load.csv") for name in names_in(out))
    assert "leaves out your data" in str(contents)
    with ZipFile(out) as archive:
        assert not any(str(tmp_path.parent).encode() in archive.read(n) for n in names_in(out))
    assert not verify(out, sample=0, data=project / "data", workers=1).mismatches
    monkeypatch.setattr(SeriesStudy, "stores_data", True, raising=False)
    with pytest.raises(InputError, match=r"hold values of .*--include-data"):
        write_archive(project / "results", tmp_path / "b.zip")


def test_it_is_an_ro_crate_that_describes_each_file(project, tmp_path):
    rocrate = pytest.importorskip("rocrate.rocrate")
    out = tmp_path / "a.zip"
    write_archive(project / "results", out, True, license="CC-BY-4.0", authors=("A. Name",))
    crate = rocrate.ROCrate(archives.results_folder(out))
    assert (crate.name, crate.license.id) == ("tiny", "https://spdx.org/licenses/CC-BY-4.0")
    described = {file["name"]: file for file in crate.data_entities}
    assert {*described, "ro-crate-metadata.json"} == names_in(out)
    for file in described.values():
        assert hashlib.sha256(Path(file.source).read_bytes()).hexdigest() == file["sha256"]


@pytest.mark.parametrize(
    "name", ["results/index.html", "config/helpers/steps.py", "data/my load.csv"]
)
def test_a_file_that_changed_since_the_run_is_refused(project, tmp_path, name):
    (project / name).write_text("edited")
    with pytest.raises(InputError, match=f"{name} .*changed"):
        write_archive(project / "results", tmp_path / "a.zip", include_data=True)
    assert not (tmp_path / "a.zip").exists()


def test_an_edited_study_file_gives_way_to_the_settings_that_ran(project, tmp_path):
    (project / "config/tiny.yaml").write_text("seeds: 99")
    write_archive(project / "results", out := tmp_path / "a.zip", include_data=True)
    study = load_study(archives.results_folder(out) / "study/inner/study.yaml")
    assert [algorithm.name for algorithm in study.algorithms] == ["de", "wander"]
    with pytest.raises(InputError, match="overwrite"):
        write_archive(project / "results", out)


def test_a_version_1_folder(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "released/version_1/series.tar.xz") as stored:
        stored.extractall(tmp_path / "old", filter="data")
    write_archive(tmp_path / "old/results", tmp_path / "a.zip", include_data=True)
    shutil.rmtree(tmp_path / "old")
    assert not verify(tmp_path / "a.zip", sample=0, workers=1).mismatches


def test_downloaded_data_are_cited(tmp_path):
    contents = write_archive(Path(__file__).parents[2] / "reports/dream4", tmp_path / "a.zip")
    graph = json.loads(contents.members["ro-crate-metadata.json"].content)["@graph"]
    cited = [entity for entity in graph if "Not included" in entity.get("description", "")]
    assert len(cited) == 10
    assert all(entity["@id"].endswith(f"/{entity['name']}") for entity in cited)


def entry(name, **fields):
    """A `ZipInfo` with these attributes set."""
    info = ZipInfo(name)
    for key, value in fields.items():
        setattr(info, key, value)
    return info


@pytest.mark.parametrize(
    ("members", "message"),
    [
        (["../outside"], "leaves its folder"),
        (["a/../../outside"], "leaves its folder"),
        (["/outside"], "leaves its folder"),
        (["..\\outside"], "leaves its folder"),
        ([entry("link", external_attr=(stat.S_IFLNK | 0o777) << 16)], "a link"),
        ([entry("a", compress_type=ZIP_BZIP2)], "another method"),
        (["./manifest.json"], "two files under one name"),
        (["a", "a/b"], "two files under one name"),
        (["a" * 300], "cannot be unpacked"),
        (list("abcdef"), "7 files, over the limit"),
        (list("abcd"), "50 bytes, over the limit"),
    ],
)
def test_a_bad_archive_leaves_nothing_behind(members, message, tmp_path, monkeypatch):
    monkeypatch.setenv("FCMLAB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(archives, "MAX_FILES", 6)
    monkeypatch.setattr(archives, "MAX_BYTES", 40)
    with ZipFile(path := tmp_path / "a.zip", "w") as archive:
        for member in ["manifest.json", *members]:
            archive.writestr(member, b"0123456789")
    with pytest.raises(InputError, match=message):
        archives.results_folder(path)
    assert [file for file in tmp_path.rglob("*") if file.is_file()] == [path]


def test_other_files_are_no_archives(tmp_path):
    with ZipFile(path := tmp_path / "a.zip", "w") as archive:
        archive.writestr("notes.txt", "none")
    with pytest.raises(InputError, match=r"no single manifest\.json"):
        archives.results_folder(path)
    path.write_bytes(path.read_bytes()[:20])
    with pytest.raises(InputError, match="nor a whole archive"):
        archives.results_folder(path)
