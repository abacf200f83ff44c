"""The run store, the keys of runs, and the order in which runs are handed out."""

import errno
import hashlib
import os

import msgpack
import pytest
from typer.testing import CliRunner

from fcmlab.cli import app
from fcmlab.errors import InputError
from fcmlab.study.execution.plan import Run
from fcmlab.study.execution.schedule import Schedule
from fcmlab.study.storage.store import Store


def keep(folder, records):
    """Write `records`, by key, as one shard of the store in `folder`."""
    store = Store(folder)
    for key, record in records.items():
        store.add(key, record)
    store.flush()


def test_two_writers_share_a_store(tmp_path):
    first, second = Store(tmp_path), Store(tmp_path)
    for store, key in ((first, b"a"), (second, b"b"), (first, b"c"), (second, b"c")):
        store.add(key, key * 3)
    first.flush()
    second.flush()
    found = sorted(Store(tmp_path).find([b"a", b"b", b"c", b"d"]))
    assert found == [(b"a", b"aaa"), (b"b", b"bbb"), (b"c", b"ccc")]


def test_no_damage_to_a_shard_is_ever_read(tmp_path):
    keep(tmp_path, {b"key": b"record"})
    [shard] = tmp_path.iterdir()
    whole = shard.read_bytes()
    keep(tmp_path, {b"other": b"safe"})
    cut = [whole[:n] for n in range(len(whole))]
    flipped = [
        whole[:n] + bytes([whole[n] ^ 1 << bit]) + whole[n + 1 :]
        for n in range(len(whole))
        for bit in range(8)
    ]
    for damaged in cut + flipped:
        shard.write_bytes(damaged)
        assert dict(Store(tmp_path).find([b"key", b"other"])) == {b"other": b"safe"}
    keep(tmp_path, {b"key": b"record"})
    assert dict(Store(tmp_path).find([b"key"])) == {b"key": b"record"}


def test_a_full_disk_harms_nothing(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    keep(tmp_path, {b"a": b"1"})
    before = list(tmp_path.iterdir())
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space left.*run the same command again"):
        keep(tmp_path, {b"b": b"2"})
    assert list(tmp_path.iterdir()) == before


def test_a_newer_shard_is_refused(tmp_path):
    content = msgpack.packb(2)
    (tmp_path / f"{hashlib.sha256(content).hexdigest()}.shard").write_bytes(content)
    with pytest.raises(InputError, match="newer fcmlab"):
        list(Store(tmp_path).find([b"a"]))


def test_keys_follow_content_and_not_labels(lab):
    def keys(**changes):
        return {run.key for run in lab.plan(**changes).runs()}

    usual = keys()
    renamed = {"name": "other", "path": "load.csv"}
    assert (
        keys(datasets=[renamed], algorithms=["mine.py:wander", {"name": "x", "use": "de"}]) == usual
    )
    assert len(keys(seeds=3) - usual) == 4
    assert len(keys(algorithms=[{"use": "de", "delta": 0.3}, "mine.py:wander"]) - usual) == 4
    assert len(keys(evaluations=301) - usual) == 8
    with (lab.folder / "mine.py").open("a") as file:
        file.write("# an edit\n")
    assert len(keys() - usual) == 4
    with (lab.folder / "load.csv").open("a") as file:
        file.write("0.5\n")
    assert not keys() & usual


def runs_costing(*costs):
    """One run for each of these estimates in seconds."""
    return [Run(bytes(n), 0, 0, n, cost) for n, cost in enumerate(costs)]


def test_long_runs_go_first_and_alone_and_short_ones_in_batches():
    schedule = Schedule(runs_costing(*[0.01] * 1000, 5, 50))
    batches = list(iter(lambda: schedule.take(cores=2), []))
    assert [[run.cost for run in batch] for batch in batches[:2]] == [[50], [5]]
    assert len(batches) < 15


def test_batches_follow_measured_times():
    schedule = Schedule(runs_costing(*[0.001] * 1000))
    [first] = schedule.take(cores=1)
    schedule.finish(first, seconds=0.52)
    assert len(schedule.take(cores=1)) == 4


def test_one_run_of_each_algorithm_goes_first_and_alone():
    schedule = Schedule(Run(bytes(n), 0, n // 50, n, 0.001) for n in range(150))
    firsts = [schedule.take(cores=2) for _ in range(3)]
    assert [[run.algorithm for run in batch] for batch in firsts] == [[0], [1], [2]]


def test_cache_shows_sizes_and_prunes_only_what_is_unused(tmp_path, monkeypatch):
    monkeypatch.setenv("FCMLAB_CACHE", str(tmp_path))
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "numba"))
    for name in (b"used", b"unused"):
        keep(tmp_path / "runs", {name: bytes(1_000_000)})
    ours, others = tmp_path / "numba" / ("a" * 16), tmp_path / "numba" / "another_program"
    for folder in (ours, others, tmp_path / "data"):
        folder.mkdir(parents=True)
        (folder / "file").write_bytes(bytes(500_000))
    for path in tmp_path.rglob("*"):
        os.utime(path, (0, 0))
    assert dict(Store(tmp_path / "runs").find([b"used"]))

    def cache(*options):
        return " ".join(CliRunner().invoke(app, ["cache", *options]).output.split())

    assert "runs 2.0 MB 1.0 MB" in cache() and "compiled 0.5 MB 0.5 MB" in cache()
    assert "Deleted 1.0 MB" in cache("--prune", "--only", "runs")
    assert list(dict(Store(tmp_path / "runs").find([b"used", b"unused"]))) == [b"used"]
    assert "Deleted 1.5 MB" in cache("--prune", "--days", "0")
    assert others.exists() and (tmp_path / "data/file").exists() and not ours.exists()
