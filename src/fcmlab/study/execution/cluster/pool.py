"""A study's Dask cluster, from the cluster file's settings to a connected client."""

import asyncio
import logging
import os
import shutil
import time
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import dask.config
from distributed import Client, Scheduler, SpecCluster
from distributed.system import MEMORY_LIMIT

from fcmlab.errors import InputError, import_extra
from fcmlab.kernels.jit.threads import granted_cores
from fcmlab.study.execution.cluster import batches
from fcmlab.study.execution.cluster.network import reachable_host, temporary_keys
from fcmlab.study.execution.cluster.processes import ProcessJob, allocation_slots
from fcmlab.study.execution.cluster.profile import Profile
from fcmlab.study.execution.cluster.supervisor import Supervisor
from fcmlab.study.execution.cluster.worker import DASK_SETTINGS, LOOPBACK

SANDBOX_BYTES = 300_000_000
log = logging.getLogger(__name__)


class WorkerPool(ExitStack):
    """Starts when it is first needed. Leaving its `with` block ends its jobs and removes its keys.

    `cores` is for a local cluster. The keys and the workers' logs go under `folder`.
    """

    def __init__(self, profile: Profile, cores: int, folder: Path) -> None:
        super().__init__()
        self.profile = profile
        self.supervisor: Supervisor | None = None
        self.keys, self.logs = folder.absolute() / "keys", folder.absolute() / "logs" / "workers"
        self.slots = allocation_slots() if profile.cluster == "allocation" else []
        if profile.cluster == "local":
            self.slots = [([], allowed := local_cores(cores))]
            if allowed < cores:
                log.info("using %d of %d workers, as cores and memory allow", allowed, cores)
        elif profile.has_queue:
            from fcmlab.study.execution.cluster.queues import check_commands

            check_commands(profile)
        if profile.dashboard:
            import_extra("bokeh", "dashboard")
        self._last_hope = time.monotonic()

    @cached_property
    def client(self) -> Client:
        # Dask reports each worker that leaves as an error. The supervisor says what matters.
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        if not self.profile.address:
            return self.enter_context(Client(self._start_cluster(), set_as_default=False))
        try:
            client = Client(self.profile.address, set_as_default=False, timeout=15)
        except (OSError, TypeError, ValueError) as error:
            raise InputError(
                f"cannot connect to {self.profile.address}: {error}. Check the address and, for "
                "TLS, distributed.comm.tls in Dask's configuration"
            ) from None
        self.enter_context(client)
        self.callback(_close_sandboxes, client)
        return client

    def request(self, runs: int) -> tuple[int, int]:
        """Ask for workers for this many runs. Returns the connected cores and the queued jobs."""
        client = self.client
        try:
            cores = sum(client.nthreads().values())
        except (OSError, AttributeError):
            raise InputError("the scheduler has gone; finished runs are kept") from None
        queued, reason = 0, "start some on that scheduler"
        if supervisor := self.supervisor:
            if self._supervising.done():
                self._supervising.result()
            job_cores = min(cores for _, cores in self.slots) if self.slots else self.profile.cores
            supervisor.wanted, queued = (
                min(supervisor.size, -(-runs // job_cores)),
                supervisor.queued,
            )
        if cores or queued:
            self._last_hope = time.monotonic()
        elif time.monotonic() - self._last_hope > self.profile.patience:
            reason = supervisor.diagnosis() if supervisor else reason
            raise InputError(
                f"no worker has been connected for {self.profile.patience:g} s; {reason}"
            )
        return cores, queued

    def note_result(self) -> None:
        """A finished batch shows that workers can work here."""
        if self.supervisor:
            self.supervisor.failed_starts = 0

    def refuse(self, name: str, reason: str) -> None:
        """End the job of a worker that cannot compute the runs. Another's worker ends the study."""
        fault = f"worker {name} was refused: {reason}"
        if not self.supervisor:
            raise InputError(f"{fault}; give it the driver's installation")
        if name not in self.supervisor.unfit:
            log.warning("%s", fault)
            self.supervisor.fault = fault
            self.supervisor.unfit.add(name)

    def _start_cluster(self) -> Any:
        shutil.rmtree(self.logs, ignore_errors=True)
        self.logs.mkdir(parents=True)
        security = self.enter_context(temporary_keys(self.keys))
        settings = DASK_SETTINGS | {"temporary-directory": str(self.keys)}
        if self.profile.dashboard:
            settings["distributed.scheduler.http.routes"] = ["distributed.http.statics"]
        self.enter_context(dask.config.set(settings))
        place = self._scheduler_place()
        scheduler = {"port": 0, **place, "protocol": "tls", "security": security}
        scheduler |= {"dashboard": self.profile.dashboard, "dashboard_address": LOOPBACK}
        shared = {"security": security, "silence_logs": False}
        try:
            if self.profile.has_queue:
                from fcmlab.study.execution.cluster.queues import queue_cluster

                cluster = queue_cluster(
                    self.profile, self.keys, self.logs, scheduler_options=scheduler, **shared
                )
            else:
                options = {"free": self.slots[::-1], "keys": self.keys, "logs": self.logs}
                job = {"cls": ProcessJob, "options": options}
                cluster = SpecCluster({}, {"cls": Scheduler, "options": scheduler}, job, **shared)
        except RuntimeError as error:
            raise InputError(
                f"cannot listen on {place.get('host') or place.get('interface')}: "
                f"{error.__cause__ or error}. Set `host` or `interface` in the cluster file"
            ) from None
        self.enter_context(cluster)
        if self.profile.dashboard:
            port = cluster.scheduler.http_server.port
            log.info("Dask's dashboard is at http://127.0.0.1:%d/status", port)

        self.supervisor = Supervisor(cluster, len(self.slots) or self.profile.jobs, self.logs)
        loop = cluster.loop.asyncio_loop
        self._supervising = asyncio.run_coroutine_threadsafe(self.supervisor.run(), loop)
        self.callback(self._supervising.exception)  # wait, so that no submission is cut short
        self.callback(setattr, self.supervisor, "stopping", True)
        self._last_hope = time.monotonic()
        return cluster

    def _scheduler_place(self) -> dict[str, Any]:
        """Where the scheduler listens. Left to itself, Dask would probe a public address."""
        profile, site, interface = self.profile, {}, None
        if profile.has_queue:
            from fcmlab.study.execution.cluster.queues import setting

            site = dict(setting(profile, "scheduler_options") or {})
            interface = setting(profile, "interface")
        host, interface = site.pop("host", None), site.pop("interface", interface)
        if profile.host or profile.interface:
            host, interface = profile.host, profile.interface
        if host or not interface:
            return site | {
                "host": host or ("127.0.0.1" if len(self.slots) == 1 else reachable_host())
            }
        return site | {"interface": interface}


def _close_sandboxes(client: Client) -> None:
    """Leave nothing behind on workers that outlive the study, if they can still be reached."""
    with suppress(Exception):
        client.run(batches.close_idle)


def local_cores(wanted: int, problem_bytes: int = 0) -> int:
    """As many of `wanted` as the granted cores allow, and the memory for problems of this size."""
    cores = min(granted_cores(), int(os.environ.get("SLURM_CPUS_ON_NODE", wanted)))
    per_node = int(os.environ.get("SLURM_MEM_PER_NODE", 0))
    megabytes = per_node or cores * int(os.environ.get("SLURM_MEM_PER_CPU", 0))
    memory = min(MEMORY_LIMIT, megabytes * 2**20 or MEMORY_LIMIT)
    return max(1, min(wanted, cores, int(memory // (SANDBOX_BYTES + 4 * problem_bytes)) - 1))
