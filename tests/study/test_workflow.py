"""Whole commands, as users type them."""

import getpass
import re
import resource
import signal
import socket
import sys

import psutil
import pytest

import fcmlab
from fcmlab.files import checksum, files_under
from fcmlab.study.storage.results import open_results, results_digest

shares_a_study = pytest.mark.xdist_group("finished")


def checksums(folder):
    return {name: checksum(path) for name, path in files_under(folder).items()}


@shares_a_study
def test_a_study_ends_with_its_report_and_publishes_nothing_private(finished):
    assert finished.output.splitlines()[-1] == str(finished.out / "index.html")
    names = {"results.nc", "manifest.json", "index.html", "README.md", "figures", "tables"}
    assert {path.name for path in finished.out.iterdir()} >= names
    stages = {"inputs", "data", "runs", "gather", "analysis", "report", "publish"}
    assert {log.stem for log in finished.work.glob("logs/*.log")} == stages
    for name, file in files_under(finished.out).items():
        assert str(finished.folder.parent).encode() not in file.read_bytes(), name
    words = set(re.findall(r"\w+", (finished.out / "manifest.json").read_text()))
    assert not words & {getpass.getuser(), socket.gethostname()}
    alone = finished.undisturbed(finished.plan())
    assert results_digest(open_results(finished.out)) == results_digest(alone)


@shares_a_study
def test_a_second_command_does_nothing(finished):
    assert finished.run("run", "tiny.yaml").strip() == str(finished.out / "index.html")
    finished.write(seeds=3)
    assert "12 runs: 4 to do, 8 stored; about 0.0" in finished.run("run", "tiny.yaml", "--dry-run")


@shares_a_study
def test_edits_outlive_a_rerun_unless_it_may_overwrite(finished):
    (readme := finished.out / "README.md").write_text("My notes")
    assert "edits to README.md" in finished.run("run", "tiny.yaml")
    finished.write(seeds=3)
    refusal = finished.run("run", "tiny.yaml", status=1)
    assert "README.md is not as fcmlab left it" in refusal and "to do" not in refusal
    assert readme.read_text() == "My notes"
    finished.run("run", "tiny.yaml", "--overwrite")
    assert "tiny" in readme.read_text()


@shares_a_study
def test_run_study_returns_the_results_or_raises(finished, monkeypatch):
    monkeypatch.chdir(finished.folder)
    monkeypatch.setenv("FCMLAB_CACHE", finished.environment["FCMLAB_CACHE"])
    assert len(fcmlab.run_study("tiny.yaml").to_frame()) == 8
    with pytest.raises(fcmlab.InputError, match="did you mean 'de'"):
        fcmlab.run_study(finished.write(algorithms=["dee"]))
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(fcmlab.InputError, match="needs a POSIX system"):
        fcmlab.run_study("tiny.yaml")


@shares_a_study
def test_failed_runs_are_reported_beside_a_finished_study(finished):
    before = checksums(finished.out)
    finished.write(algorithms=["de", "mine.py:raises"])
    assert "4 of 8 runs failed" in finished.run("run", "tiny.yaml", status=1)
    assert checksums(finished.out) == before
    page = finished.out.with_name("tiny-incomplete") / "index.html"
    assert "FileNotFoundError" in page.read_text()


@shares_a_study
def test_a_full_disk_is_told_and_harms_nothing(finished):
    before = checksums(finished.out), checksums(finished.folder / "cache")
    finished.write(seeds=40, algorithms=["de"])

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    output = finished.run("run", "tiny.yaml", status=1, preexec_fn=small_disk)
    assert "cannot write in" in output and "Traceback" not in output
    assert checksums(finished.out) == before[0]
    assert checksums(finished.folder / "cache").items() >= before[1].items()


def test_bad_input_is_refused_before_any_work(lab):
    assert "fcmlab did not write it" in lab.run("run", "tiny.yaml", "--out", ".", status=1)
    lab.write(algorithms=["dee"])
    assert "did you mean 'de'" in lab.run("run", "tiny.yaml", status=1)
    assert not (lab.folder / "reports").exists()
    lab.write()
    (lab.folder / "cache").write_text("a file, where the store's folder should be")
    assert "set FCMLAB_CACHE" in lab.run("run", "tiny.yaml", status=1)
    assert not lab.started_runs()


def test_the_same_command_resumes_after_any_signal_and_a_damaged_shard(lab):
    plan = lab.plan(seeds=30, algorithms=["mine.py:wander"])

    def shards():
        return list(lab.folder.glob("cache/runs/*.shard"))

    def interrupt(number, moment, pause=0.15):
        driver = lab.start("run", "tiny.yaml", "--workers", 1, pause=pause)
        lab.wait_until(lambda: moment() or driver.poll() is not None)
        family = psutil.Process(driver.pid).children(recursive=True)
        driver.send_signal(number)
        output = driver.communicate(timeout=60)[0]
        assert driver.returncode != 0 and "Traceback" not in output, output
        lab.wait_until(lambda: not any(map(lab.is_alive, family)), 20)
        assert not (lab.work / "keys").exists()

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
        enough = len(lab.started_runs()) + 12
        interrupt(number, lambda enough=enough: len(lab.started_runs()) >= enough)
    assert shards()
    interrupt(signal.SIGKILL, (lab.work / "logs/gather.log").exists, pause=0)
    assert len(lab.started_runs()) < 60 + 3 * 12

    shard = min(shards(), key=lambda path: path.stat().st_size)
    shard.write_bytes(shard.read_bytes()[:-9])
    assert "is damaged" in lab.run("run", "tiny.yaml", "--workers", 1)
    assert results_digest(open_results(lab.out)) == results_digest(lab.undisturbed(plan))


def test_two_studies_share_a_store_but_not_a_folder(lab):
    drivers = [lab.start("run", "tiny.yaml", "--out", out, pause=0.5) for out in "ab"]
    lab.wait_until(lambda: (lab.folder / ".a.work/logs").exists())
    [stages] = psutil.Process(drivers[0].pid).children()
    stages.suspend()
    try:
        assert "another command is writing" in lab.run("run", "tiny.yaml", "--out", "a", status=1)
    finally:
        stages.resume()
    outputs = [driver.communicate(timeout=600)[0] for driver in drivers]
    assert [driver.returncode for driver in drivers] == [0, 0], outputs
    assert len({results_digest(open_results(lab.folder / out)) for out in "ab"}) == 1


def test_version_list_and_fetch(lab, real_data):
    assert lab.run("--version").split() == ["fcmlab", fcmlab.__version__]
    assert {"gauss_newton", "sunspots", "recovery"} <= set(lab.run("list").split())
    lab.environment["FCMLAB_DATA"] = str(real_data / "mirror")
    lab.write(datasets=["bicup", "synth3"])
    assert lab.run("fetch", "tiny.yaml").strip().endswith("mirror/bicup2006.dat")
    lab.write(datasets=["synth3"], tune={"problems": {"datasets": ["bicup"]}})
    assert lab.run("fetch", "tiny.yaml").strip().endswith("mirror/bicup2006.dat")
