"""The program of each job: Dask's own worker, with a sandbox for each of its threads."""

import argparse
import os
import sys
import threading
import traceback

from fcmlab.study.execution.cluster import batches
from fcmlab.study.execution.signals import stop_with_parent

LOOPBACK = "127.0.0.1:0"  # Dask always opens an HTTP port; it is kept here, with no pages
CLOSING_SECONDS = 10
DASK_SETTINGS = {
    "distributed.deploy.lost-worker-timeout": "0s",
    "distributed.scheduler.http.routes": [],
    "distributed.scheduler.allowed-failures": batches.MAX_LOSSES - 1,
    "distributed.scheduler.work-stealing-interval": "50ms",
    "distributed.scheduler.active-memory-manager.start": False,
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    "distributed.worker.use-file-locking": False,  # some shared file systems have none
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.admin.tick.interval": "500ms",
    "distributed.admin.large-graph-warning-threshold": "1TB",
}


def dask_teardown(_worker: object) -> None:
    """Dask calls this as the worker closes. It can then hang, which would hold the job's cores."""
    timer = threading.Timer(CLOSING_SECONDS, os._exit, [0])
    timer.daemon = True
    timer.start()


def main() -> None:
    """Take the options of `dask worker`, and `--keys FOLDER` in place of those for TLS."""
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("scheduler")
    parser.add_argument("--keys", required=True)
    parser.add_argument("--nthreads", type=int, required=True)
    parser.add_argument("--parent", type=int)
    own, options = parser.parse_known_args()
    if own.parent:
        stop_with_parent(own.parent)
    batches.idle.extend(batches.Sandbox() for _ in range(own.nthreads))  # they load while Dask does

    import dask.config
    from distributed.cli import dask_worker
    from distributed.comm import get_address_host
    from distributed.utils import get_ip

    dask.config.set(DASK_SETTINGS)
    if not any(option.startswith(("--interface", "--host")) for option in options):
        # Listen only on the interface that faces the scheduler. Dask would listen on all.
        options += [f"--host={get_ip(get_address_host(own.scheduler))}"]
    options += [f"--tls-{part}={own.keys}/tls.pem" for part in ("ca-file", "cert", "key")]
    options += [f"--nthreads={own.nthreads}", f"--local-directory={own.keys}", "--memory-limit=0"]
    options += ["--no-nanny", "--no-dashboard", f"--dashboard-address={LOOPBACK}"]
    options += [f"--preload={__package__}.worker"]  # for `dask_teardown`
    try:
        dask_worker.main([own.scheduler, *options], standalone_mode=False)
    except Exception as error:
        traceback.print_exception(error.__cause__ or error)  # the driver quotes the last line
    sys.stderr.flush()
    os._exit(0)  # without waiting for a thread that watches a long run


if __name__ == "__main__":
    main()
