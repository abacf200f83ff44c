import errno
import hashlib
import os

import msgpack
import pytest

from fcmlab.errors import InputError
from fcmlab.study.execution.plan import Run
from fcmlab.study.execution.schedule import MAX_LOSSES, Schedule
from fcmlab.study.storage.store import Store


def keep(folder, records):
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
    return [Run(bytes(n), 0, 0, n, cost) for n, cost in enumerate(costs)]


def test_long_runs_go_first_and_alone_and_short_ones_in_batches():
    schedule = Schedule(runs_costing(*[0.01] * 1000, 5, 50))
    batches = list(iter(lambda: schedule.take(cores=2), []))
    assert [[run.cost for run in batch] for batch in batches[:2]] == [[50], [5]]
    assert len(batches) == 12


def test_batches_follow_measured_times():
    schedule = Schedule(runs_costing(*[0.001] * 1000))
    for run in schedule.take(cores=1):
        schedule.finish(run, seconds=0.26)
    assert len(schedule.take(cores=1)) == 4


def test_a_run_that_keeps_losing_its_worker_is_given_up():
    schedule = Schedule(runs_costing(100, 10))
    given_up = [schedule.lose(schedule.take(cores=1)) for _ in range(MAX_LOSSES)]
    assert [len(runs) for runs in given_up] == [0] * (MAX_LOSSES - 1) + [1]
    assert [run.cost for run in schedule.waiting] == [10]
