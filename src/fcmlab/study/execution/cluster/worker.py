"""Dask's worker and its configuration, as a study needs them."""

import os
from pathlib import Path
from typing import Any

import dask.config
import distributed
from distributed.comm import get_address_host
from distributed.utils import get_ip

from fcmlab.study.execution.cluster import batches

LOOPBACK = "127.0.0.1:0"  # Dask always opens an HTTP port; it is kept here, with no pages
DASK_SETTINGS = {
    "distributed.scheduler.http.routes": [],
    "distributed.scheduler.allowed-failures": batches.MAX_LOSSES - 1,
    "distributed.scheduler.work-stealing-interval": "50ms",
    "distributed.scheduler.active-memory-manager.start": False,
    "distributed.deploy.lost-worker-timeout": "0s",  # replace a lost job at once
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    "distributed.worker.use-file-locking": False,  # some shared file systems have none
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.admin.tick.interval": "500ms",
    "distributed.admin.large-graph-warning-threshold": "1TB",
}


class Worker(distributed.Worker):  # type: ignore[misc]
    """A worker that starts a sandbox process for each thread, and listens on one interface."""

    def __init__(self, scheduler_ip: str, **options: Any) -> None:
        os.environ.pop("MALLOC_TRIM_THRESHOLD_", None)  # the nanny's, which would slow the runs
        batches.idle.extend(batches.Sandbox() for _ in range(options["nthreads"]))
        if not options["host"] and not options["interface"]:  # Dask would listen on all of them
            options["host"] = get_ip(get_address_host(scheduler_ip))
        dask.config.set(DASK_SETTINGS)
        options |= {"dashboard": False, "dashboard_address": LOOPBACK, "memory_limit": 0}
        options["preload"] = [*options["preload"], __name__]  # for `dask_teardown`
        super().__init__(scheduler_ip, **options)


def dask_teardown(_worker: Worker) -> None:
    """Exit the process at once. Dask calls this as the worker closes.

    Dask would otherwise wait for each run in progress, and so hold on to the cores.
    """
    os._exit(0)


def arguments(keys: Path) -> list[str]:
    """The options with which `dask worker` starts a `Worker`, given the file of TLS keys."""
    tls = [f"--tls-{part}={keys}" for part in ("ca-file", "cert", "key")]
    return [f"--worker-class={__name__}.Worker", f"--local-directory={keys.parent}", *tls]
