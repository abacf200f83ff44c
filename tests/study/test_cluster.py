"""Real workers, and what can go wrong with them."""

import subprocess
import sys
import urllib.request
from dataclasses import replace

import psutil
import pytest
from distributed import Client

from fcmlab.errors import InputError
from fcmlab.pipeline.request import Request
from fcmlab.pipeline.workspace import Workspace
from fcmlab.study.execution.cluster import network, pool, scaling
from fcmlab.study.execution.cluster.batches import MAX_LOSSES
from fcmlab.study.execution.cluster.profile import Profile, local_cores
from fcmlab.study.storage.results import results_digest


def test_killed_workers_change_no_bit_and_nothing_listens_beyond_loopback(slow_lab):
    plan = slow_lab.plan(seeds=12)
    listening, blows = set(), {2: "sandbox", 8: "worker"}

    def strike():
        started = slow_lab.started_runs()
        if blows and len(started) >= min(blows):
            sandbox = psutil.Process(started[-1])
            assert sandbox.environ()["OPENBLAS_NUM_THREADS"] == "1"
            for process in (psutil.Process(), sandbox.parent()):
                listening.update(
                    c.laddr.ip for c in process.net_connections() if c.status == "LISTEN"
                )
            (sandbox if blows.pop(min(blows)) == "sandbox" else sandbox.parent()).kill()

    results, tally = slow_lab.compute(plan, cores=2, tick=strike)
    assert not blows and not tally.failures
    assert results_digest(results) == results_digest(slow_lab.undisturbed(plan))
    assert listening == {"127.0.0.1"}
    assert not (slow_lab.folder / "keys").exists()


def test_a_faulty_learner_fails_its_own_runs_only(lab):
    faulty = {
        "raises": "FileNotFoundError: [Errno 2] No such file or directory: 'settings.txt'",
        "gives_nan": "NaN",
        "hangs": "ran past the time_limit of 3 s",
        "crashes": "crashed its process (Segmentation fault",
    }
    algorithms = ["de", *(f"mine.py:{name}" for name in faulty), "mine.py:wander"]
    results, _ = lab.compute(lab.plan(algorithms=algorithms, map_sizes=[3], seeds=1, time_limit=3))
    for name, failure in faulty.items():
        assert failure in results.runs["failure"].sel(algorithm=name).item()
    healthy = lab.undisturbed(lab.plan(map_sizes=[3], seeds=1)).runs["train_error"]
    assert results.runs["train_error"].sel(algorithm=["de", "wander"]).equals(healthy)


@pytest.fixture
def scheduler(tmp_path):
    """The address of a stock Dask cluster, in a process of its own."""
    script = (
        "import sys, distributed\n"
        "if __name__ == '__main__':\n"
        "    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, host='127.0.0.1',\n"
        "            dashboard_address='127.0.0.1:0', worker_dashboard_address='127.0.0.1:0'\n"
        "    ) as c:\n"
        "        print(c.scheduler_address, flush=True)\n"
        "        sys.stdin.read()\n"
    )
    (tmp_path / "stock.py").write_text(script)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, tmp_path / "stock.py"], **pipes) as process:
        yield process.stdout.readline().strip()


def test_an_existing_scheduler_serves_unless_its_versions_differ(lab, scheduler, caplog):
    plan, profile = lab.plan(), Profile(cluster="scheduler", address=scheduler)
    assert results_digest(lab.compute(plan, profile)[0]) == results_digest(lab.undisturbed(plan))
    with pytest.raises(InputError, match=r"worker 0 was refused: its numpy is .* driver's is 0\.1"):
        lab.compute(replace(plan, versions=plan.versions | {"numpy": "0.1"}), profile)


def test_local_workers_stay_within_the_granted_cores_and_memory(monkeypatch):
    monkeypatch.setattr("fcmlab.study.execution.cluster.profile.granted_cores", lambda: 8)
    monkeypatch.setattr("distributed.system.MEMORY_LIMIT", 64e9)
    assert [local_cores(wanted) for wanted in (3, 100)] == [3, 8]
    assert local_cores(100, problem_bytes=4e9) == 2
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "6")
    assert local_cores(100) == 6
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "1000")
    assert local_cores(100) == 2


@pytest.mark.parametrize(
    ("settings", "cores"),
    [("cluster: local", 32), ("{cluster: local, cores: 6}", 6), ("cluster: slurm", 4)],
)
def test_only_a_login_node_is_spared(tmp_path, settings, cores):
    (tmp_path / "place.yaml").write_text(settings)
    (study := tmp_path / "study.yaml").write_text("datasets: [synth3]")
    request = Request(str(study), "out", cluster=str(tmp_path / "place.yaml"), cores=32)
    assert Workspace(request).cores == cores


def test_a_run_that_keeps_losing_its_worker_is_given_up(lab):
    with (lab.folder / "mine.py").open("a") as file:
        file.write("\n\ndef ends_its_worker(objective, rng):\n")
        file.write("    os.kill(os.getppid(), 9)\n    time.sleep(60)\n")
    plan = lab.plan(algorithms=["de", "mine.py:ends_its_worker"], map_sizes=[3], seeds=1)
    failures = lab.compute(plan)[0].runs["failure"]
    assert f"lost its worker {MAX_LOSSES} times" in failures.sel(algorithm="ends_its_worker").item()
    assert failures.sel(algorithm="de").item() == ""


def test_a_local_worker_that_cannot_start_stops_the_study_at_once(lab, monkeypatch):
    (lab.folder / "sitecustomize.py").write_text(
        "import os; print('Broken.', flush=1); os._exit(1)"
    )
    monkeypatch.setattr(scaling, "LISTING_SECONDS", 0.05)
    monkeypatch.setenv("PYTHONPATH", str(lab.folder))
    with pytest.raises(InputError, match=r"6 workers in a row ended.*Broken"):
        lab.compute(lab.plan(), Profile(patience=100))


def test_a_worker_whose_connection_drops_is_replaced(lab):
    with pool.WorkerPool(Profile(), 1, lab.folder) as workers:
        lab.wait_until(lambda: workers.request(runs=1)[0])
        [first] = workers.client.nthreads()
        scheduler = workers.client.cluster.scheduler
        scheduler.loop.add_callback(scheduler.stream_comms[first].comm.abort)
        lab.wait_until(lambda: workers.client.nthreads().keys() - {first})


def test_only_the_studys_own_keys_open_a_connection(tmp_path):
    with pool.WorkerPool(Profile(), 1, tmp_path) as workers:
        workers.request(runs=1)
        workers.client.wait_for_workers(1)
        addresses = [workers.client.scheduler.address, *workers.client.nthreads()]
        assert all(address.startswith("tls://127.0.0.1:") for address in addresses)
        other_keys = network.new_keys(tmp_path / "other.pem")
        with pytest.raises(OSError, match="certificate does not match"):
            Client(addresses[0], security=other_keys, timeout=1)


def test_the_dashboard_is_served_on_request_and_on_loopback(tmp_path):
    with pool.WorkerPool(Profile(dashboard=True), 1, tmp_path) as workers:
        server = workers.client.cluster.scheduler.http_server
        assert server.address == "127.0.0.1"
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        assert b"Dask" in opener.open(f"http://127.0.0.1:{server.port}/status").read()
