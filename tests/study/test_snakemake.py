"""The Snakemake workflow, on its own and as a module of a user's Snakefile."""

import os
import shutil
import signal

import pytest

from fcmlab.files import checksum, files_under, read_json
from fcmlab.study.storage.results import open_results

pytestmark = pytest.mark.xdist_group("finished")
OWN_SNAKEFILE = """
module fcm:
    snakefile: "CHECKOUT/workflow/Snakefile"
    config: {"study": "tiny.yaml", **config}

use rule * from fcm as fcm_*

rule count:
    input: "reports/tiny/results.nc"
    output: "count.txt"
    run:
        import fcmlab, pathlib
        pathlib.Path(output[0]).write_text(str(len(fcmlab.open_results(input[0]).to_frame())))

rule copy:
    input: "reports/tiny/tables/{name}.csv"
    output: "copy-of-{name}.csv"
    shell: "cp {input} {output}"
"""


@pytest.fixture
def snakemake(finished):
    def run(*arguments, **options):
        return finished.run("--cores", 1, *arguments, program="snakemake", **options)

    return run


@pytest.fixture
def module(finished, checkout):
    (finished.folder / "Snakefile").write_text(OWN_SNAKEFILE.replace("CHECKOUT", str(checkout)))
    return finished


def state(folder):
    """Every path and its time, but for what Snakemake itself keeps in `.snakemake`."""
    paths = (path for path in folder.rglob("*") if ".snakemake" not in path.parts)
    return {path: path.stat().st_mtime_ns for path in paths}


def test_a_users_rules_build_on_the_results_and_follow_their_changes(module, snakemake):
    table = next(module.out.glob("tables/*.csv"))
    snakemake("count.txt", f"copy-of-{table.name}", "--config", "seeds=3")
    assert (module.folder / "count.txt").read_text() == "12"
    assert (module.folder / f"copy-of-{table.name}").read_bytes() == table.read_bytes()
    assert read_json(module.out / "manifest.json")["execution"]["computed"] == 4
    assert "Nothing to be done" in snakemake("count.txt", "--config", "seeds=3", "--cores", 2)
    module.run("run", "tiny.yaml")  # two seeds again, behind Snakemake's back
    assert "fcm_gather" in snakemake("count.txt", "--dry-run", "--config", "seeds=3")


def test_a_failed_rerun_destroys_nothing(module, snakemake):
    before = {name: checksum(path) for name, path in files_under(module.out).items()}
    module.write(algorithms=["de", "mine.py:raises"])
    assert "4 of 8 runs failed" in snakemake("count.txt", status=1)
    assert {name: checksum(path) for name, path in files_under(module.out).items()} == before
    assert (module.out.with_name("tiny-incomplete") / "results.nc").exists()
    assert "fcm_runs" in snakemake("count.txt", "--dry-run")


def test_a_dry_run_leaves_the_folder_as_it_was(module, snakemake):
    module.write(datasets=["bicup"])  # which would be downloaded
    module.environment.pop("FCMLAB_DATA", None)
    shutil.rmtree(module.folder / "__pycache__", ignore_errors=True)
    before = state(module.folder)
    assert "fcm_publish" in snakemake("count.txt", "--dry-run")
    assert state(module.folder) == before


def test_the_top_snakefile_resumes_after_a_kill_lints_and_reports(finished, checkout, snakemake):
    usual = ["-s", checkout / "Snakefile", "--configfile", "tiny.yaml", "--config", "seeds=3"]
    before = open_results(finished.out).runs["train_error"].load()
    marks = len(finished.started_runs())
    killed = finished.start(*usual, "--cores", 1, program="snakemake", pause=300)
    finished.wait_until(lambda: len(finished.started_runs()) > marks or killed.poll() is not None)
    killed.send_signal(signal.SIGKILL)
    killed.communicate(timeout=60)
    snakemake(*usual)
    errors = open_results(finished.out).runs["train_error"]
    assert errors.sizes["seed"] == 3 and errors.sel(seed=[0, 1]).equals(before)
    assert "good condition" in finished.run(*usual, "--lint", program="snakemake")
    snakemake(*usual, "--report", "all.html")
    assert "whose title states its finding" in (finished.folder / "all.html").read_text()


def test_the_slurm_profile_outlasts_config_and_conda_chooses_the_python(lab, checkout):
    def commands(*options):
        usual = ["-s", checkout / "workflow/Snakefile", "--configfile", "tiny.yaml", "-c1", "-np"]
        return lab.run(*usual, *options, program="snakemake")

    profile = ["--profile", checkout / "workflow/profiles/slurm"]
    on_slurm = commands(*profile, "--config", "seeds=3")
    assert '"cluster": "workflow/profiles/slurm/cluster.yaml"' in on_slurm
    assert '"cluster": "local"' not in on_slurm

    conda = lab.folder / "bin" / "conda"  # a stand-in, since a dry run only asks for its details
    conda.parent.mkdir()
    details = '{"conda_prefix": "/", "platform": "linux-64", "get": {}}'
    conda.write_text(f"#!/bin/sh\n[ $1 = --version ] && echo conda 25.1.0 || echo '{details}'\n")
    conda.chmod(0o755)
    lab.environment["PATH"] = f"{conda.parent}{os.pathsep}{os.environ['PATH']}"
    assert "exec python -P -m fcmlab.pipeline" in commands("--sdm", "conda")
