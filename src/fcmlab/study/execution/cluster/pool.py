"""A study's Dask cluster, from the cluster file's settings to a connected client."""

import logging
import math
import shlex
import shutil
import sys
import time
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import dask.config
from distributed import Client, Scheduler

from fcmlab.errors import InputError, import_extra
from fcmlab.study.execution.cluster import batches, network, queues, worker
from fcmlab.study.execution.cluster.processes import Node, ProcessJob, allocated_nodes
from fcmlab.study.execution.cluster.profile import Profile, local_cores
from fcmlab.study.execution.cluster.scaling import Scaler

log = logging.getLogger(__name__)


class WorkerPool(ExitStack):
    """A study's Dask cluster, which starts when its `client` is first used.

    `cores` is for a local cluster. The keys and the workers' logs go under `folder`. Leaving the
    `with` block ends the workers and removes the keys.
    """

    scaler: Scaler | None = None  # stays None for an existing scheduler
    _runs, _deadline = 0, math.inf  # the runs last asked for, and when a worker is overdue

    def __init__(self, profile: Profile, cores: int, folder: Path) -> None:
        """Refuse a cluster that cannot be used from here, and start nothing yet."""
        super().__init__()
        self.profile, self.logs = profile, folder.absolute() / "logs" / "workers"
        self.keys = folder.absolute() / "keys" / "tls.pem"
        self.nodes: list[Node] = [((), local_cores(cores))]
        if profile.cluster == "allocation":
            self.nodes = allocated_nodes()
        job = type("Job", (ProcessJob,), {"free": list(self.nodes), "logs": self.logs})
        self._job_options: dict[str, Any] = {"job_cls": job, "nanny": False, "shebang": ""}
        self._job_options["interface"] = profile.options.get("interface")
        if profile.has_queue:
            self.nodes = [((), profile.cores)] * profile.jobs
            self._job_options = queues.queue_options(profile, self.logs)
        if profile.dashboard:
            import_extra("bokeh", "dashboard")

    @cached_property
    def client(self) -> Client:
        """The client of the existing scheduler, or of a new cluster."""
        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # to it, any exit is an error
        place = self.profile.address or self._start_cluster()
        try:
            client = self.enter_context(Client(place, set_as_default=False, timeout=15))
        except (OSError, TypeError, ValueError) as error:
            advice = "Check the address and, for TLS, distributed.comm.tls in Dask's configuration"
            raise InputError(f"cannot connect to {place}: {error}. {advice}") from None
        if self.profile.address:
            self.callback(_close_sandboxes, client)
        return client

    def request(self, runs: int) -> tuple[int, int]:
        """Ask for enough workers for this many runs, without waiting for them.

        Returns the numbers of connected cores and of queued jobs. Raises an InputError if the
        scheduler has gone, the jobs keep failing, or there has been no worker or queued job for
        `patience`.
        """
        client, queued = self.client, 0
        try:
            cores = sum(client.nthreads().values())
        except (OSError, AttributeError):
            raise InputError("the scheduler has gone; finished runs are kept") from None
        if scaler := self.scaler:
            if scaler.fatal:
                raise self._error(scaler.fatal)
            if runs != self._runs:
                self._runs, scaler.losses = runs, 0
            scaler.wanted = math.ceil(runs / min(size for _, size in self.nodes))
            queued = scaler.queued
        now, patience = time.monotonic(), self.profile.patience
        self._deadline = math.inf if cores or queued else min(self._deadline, now + patience)
        if now > self._deadline:
            raise self._error(f"no worker has been connected for {patience:g} s")
        return cores, queued

    def _start_cluster(self) -> Any:
        """Start and return dask-jobqueue's cluster, with new TLS keys and an emptied log folder.

        Also sets `scaler`, which submits the cluster's jobs as `request` asks for them.
        """
        profile, private = self.profile, self.keys.parent
        for folder in (self.logs, private):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(mode=0o700, parents=True)
        self.callback(shutil.rmtree, private, ignore_errors=True)
        settings = worker.DASK_SETTINGS | {"temporary-directory": str(private)}
        self.enter_context(dask.config.set(settings))
        arguments = queues.setting(profile, "worker_extra_args")
        options = self._job_options | {
            "name": "fcmlab",
            "cores": profile.cores,
            "memory": profile.memory,
            "processes": 1,
            "python": shlex.join([queues.setting(profile, "python", sys.executable), "-P"]),
            "worker_extra_args": [*arguments, shlex.join(worker.arguments(self.keys))],
            "security": network.new_keys(self.keys),
            "scheduler_cls": self._scheduler,
            "silence_logs": False,
        }
        try:
            cluster = self.enter_context(queues.jobqueue.JobQueueCluster(**options))
        except (RuntimeError, TypeError, ValueError) as error:
            advice = "check `host`, `interface` and `options` in the cluster file"
            raise InputError(f"Dask refuses: {error.__cause__ or error}; {advice}") from None
        idle_minute = {"interval": "50ms", "wait_count": 1200}
        self.scaler = cluster.adapt(Scaler, minimum=0, maximum=len(self.nodes), **idle_minute)
        return cluster

    def _scheduler(self, **options: Any) -> Scheduler:
        """A scheduler with these options, at an address that the workers can reach."""
        profile = self.profile
        if profile.host or profile.interface:
            options |= {"host": profile.host, "interface": profile.interface}
        if not options.get("host") and not options.get("interface"):  # or Dask probes a public host
            is_alone = len(self.nodes) == 1 and not profile.has_queue
            options["host"] = "127.0.0.1" if is_alone else network.reachable_host()
        if profile.dashboard:
            dask.config.set({"distributed.scheduler.http.routes": ["distributed.http.statics"]})
        options |= {"dashboard": profile.dashboard, "dashboard_address": worker.LOOPBACK}
        scheduler = Scheduler(**{"port": 0} | options)
        if profile.dashboard:
            port = scheduler.http_server.port
            log.info("Dask's dashboard is at http://127.0.0.1:%d/status", port)
        return scheduler

    def _error(self, reason: str) -> InputError:
        """The error to raise for having no workers: `reason`, followed by the likely cause.

        The cause is the queue's last complaint, or else the end of the newest worker log, if any.
        """
        cause = "check that workers start, and that they can reach the scheduler's address"
        if self.scaler and self.scaler.fault:
            cause = self.scaler.fault
        elif written := [file for file in self.logs.glob("*") if file.stat().st_size]:
            latest = max(written, key=lambda file: file.stat().st_mtime)
            cause = f"{latest} ends with: {latest.read_text(errors='replace')[-300:]}"
        return InputError(" ".join(f"{reason}; {cause}".split()))


def _close_sandboxes(client: Client) -> None:
    """End the idle sandbox processes on an existing scheduler's workers, ignoring any error."""
    with suppress(Exception):
        client.run(batches.close_idle_sandboxes)
