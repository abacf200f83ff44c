"""Installed copies work outside the checkout, and the lists of dependencies agree."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

CHECKOUT = Path(__file__).parent.parent
PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
CONDA_NAMES = {
    "dask-core": "dask",
    "matplotlib-base": "matplotlib",
    "msgpack-python": "msgpack",
    "seaborn-base": "seaborn",
}
SHIPPED = ["src", "pyproject.toml", "README.md", "requirements.lock"]
WITH_LOWEST_VERSIONS = [
    "released",
    "tables/test_formats.py",
    "maps/test_commands.py",
    "forecast/test_commands.py",
    "study/test_snakemake.py::test_a_users_rules_build_on_the_results_and_follow_their_changes",
]


def test_environment_yml_lists_the_same_dependencies():
    *conda, pip = yaml.safe_load((CHECKOUT / "environment.yml").read_text())["dependencies"]
    *from_pypi, project = pip["pip"]
    listed = {
        CONDA_NAMES.get(r.name, r.name): r.specifier for r in map(Requirement, conda + from_pypi)
    }
    assert project == "--editable ."
    assert PROJECT["requires-python"] in str(listed.pop("python"))
    del listed["pip"]
    assert listed == {r.name: r.specifier for r in map(Requirement, PROJECT["dependencies"])}


def test_the_lock_file_satisfies_the_dependencies_and_names_no_index():
    lock = (CHECKOUT / "requirements.lock").read_text()
    pins = [line.split()[0].split("==") for line in lock.splitlines() if line[:1].isalpha()]
    for requirement in map(Requirement, PROJECT["dependencies"]):
        versions = [
            version for name, version in pins if name == canonicalize_name(requirement.name)
        ]
        assert versions and all(version in requirement.specifier for version in versions)
    assert "://" not in lock


def run(*command, cwd):
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a git repository of its own, so that uncommitted work is tested too."""
    folder = tmp_path_factory.mktemp("repository")
    for name in SHIPPED:
        (shutil.copytree if (CHECKOUT / name).is_dir() else shutil.copy)(
            CHECKOUT / name, folder / name
        )
    shutil.copy(CHECKOUT / ".gitignore", folder)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for arguments in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "Copy"]):
        run("git", *arguments, cwd=folder)
    return folder


def install(source, folder):
    """A new environment with its own fcmlab. It borrows the libraries, to need no network."""
    run(sys.executable, "-m", "venv", "--without-pip", folder / "env", cwd=folder)
    [site] = folder.glob("env/lib/*/site-packages")
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    python = folder / "env/bin/python"
    options = ["--no-deps", "--no-build-isolation", "--no-index", "--ignore-installed"]
    run(python, "-m", "pip", "install", *options, source, cwd=folder)
    return site


def test_a_wheel_runs_and_archives_a_study_fits_and_simulates(repository, tmp_path):
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=repository)
    site = install(next(tmp_path.glob("*.whl")), tmp_path)
    where = "import fcmlab; print(fcmlab.__file__)"
    assert run("env/bin/python", "-c", where, cwd=tmp_path).startswith(str(site))

    def fcmlab(*arguments, cwd=tmp_path):
        return run(tmp_path / "env/bin/fcmlab", *arguments, cwd=cwd)

    (tmp_path / "s.yaml").write_text("{datasets: [synth3], map_sizes: [3], dimensionalities: [2]}")
    assert Path(fcmlab("run", "s.yaml")).stat().st_size
    (elsewhere := tmp_path / "elsewhere").mkdir()
    assert "requirements.lock" in fcmlab("archive", "reports/s", "elsewhere/s.zip")
    shutil.rmtree(tmp_path / "reports")
    assert "Verified." in fcmlab("verify", "s.zip", "--sample", "2", cwd=elsewhere)
    (tmp_path / "x.csv").write_text("x\n" + "".join(f"{n * 7 % 11 + n % 3}\n" for n in range(200)))
    assert "naive" in fcmlab("fit", "x.csv").lower()
    (tmp_path / "map.csv").write_text(",rain,crop\nrain,0,0.7\ncrop,0,0\n")
    assert "crop" in fcmlab("simulate", "map.csv")


def test_a_git_url_installs_the_same_files_and_knows_its_commit(repository, tmp_path):
    site = install(f"git+{repository.as_uri()}", tmp_path)
    [installed] = metadata.distributions(name="fcmlab", path=[str(site)])
    names = {file.as_posix() for file in installed.files}
    assert names >= {
        str(path.relative_to(repository / "src"))
        for path in (repository / "src").rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert "de_split" in run("env/bin/fcmlab", "list", cwd=tmp_path)
    state = (
        "from fcmlab.study.provenance.environment import git_state; print(git_state()['commit'])"
    )
    commit = run("git", "rev-parse", "HEAD", cwd=repository)
    assert run("env/bin/python", "-c", state, cwd=tmp_path) == commit


@pytest.mark.skipif("FCMLAB_TEST_LOWEST" not in os.environ, reason="needs an index of packages")
def test_the_lowest_allowed_versions_resolve_and_work(repository, tmp_path):
    """Each lower bound is itself installed, beside the newest of what the libraries need."""
    uv, python = Path(sys.executable).with_name("uv"), tmp_path / "env/bin/python"
    extras = PROJECT["optional-dependencies"]
    wanted = [*PROJECT["dependencies"], *(line for lines in extras.values() for line in lines)]
    run(uv, "venv", "--python", sys.executable, "env", cwd=tmp_path)
    install = [uv, "pip", "install", "--python", python]
    run(
        *install,
        *(line.replace(">=", "==") for line in wanted),
        "pytest-xdist",
        "hypothesis",
        cwd=tmp_path,
    )
    run(*install, "--no-deps", repository, cwd=tmp_path)
    assert "Usage" in run("env/bin/fcmlab", "run", "--help", cwd=tmp_path)
    tests = [CHECKOUT / "tests" / name for name in WITH_LOWEST_VERSIONS]
    run(python, "-m", "pytest", "-q", "-p", "no:cacheprovider", *tests, cwd=tmp_path)
