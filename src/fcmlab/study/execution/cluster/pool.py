"""A study's Dask cluster, from the cluster file's settings to a connected client."""

import logging
import math
import shutil
import time
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import dask.config
from distributed import Client

from fcmlab.errors import InputError, import_extra
from fcmlab.study.execution.cluster import batches, jobs
from fcmlab.study.execution.cluster.network import reachable_host, temporary_keys
from fcmlab.study.execution.cluster.profile import Profile
from fcmlab.study.execution.cluster.scaling import Scaler
from fcmlab.study.execution.cluster.worker import DASK_SETTINGS, LOOPBACK

log = logging.getLogger(__name__)


class WorkerPool(ExitStack):
    """A study's Dask cluster and its client.

    It starts when it is first needed. Leaving its `with` block ends its jobs and removes its keys.

    `cores` is for a local cluster. The keys and the workers' logs go under `folder`.
    """

    scaler: Scaler | None = None
    _runs, _deadline = 0, math.inf

    def __init__(self, profile: Profile, cores: int, folder: Path) -> None:
        super().__init__()
        self.profile, self.slots = profile, jobs.slots_of(profile, cores)
        self.keys, self.logs = folder.absolute() / "keys", folder.absolute() / "logs" / "workers"
        if profile.dashboard:
            import_extra("bokeh", "dashboard")

    @cached_property
    def client(self) -> Client:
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
        """Ask for workers for this many runs. Returns the connected cores and the queued jobs."""
        client, queued = self.client, 0
        try:
            cores = sum(client.nthreads().values())
        except (OSError, AttributeError):
            raise InputError("the scheduler has gone; finished runs are kept") from None
        if scaler := self.scaler:
            if scaler.fatal:
                raise InputError(f"{scaler.fatal}; {self._likely_cause()}")
            if runs != self._runs:
                self._runs, scaler.losses = runs, 0
            scaler.wanted, queued = math.ceil(runs / min(n for _, n in self.slots)), scaler.queued
        now, patience = time.monotonic(), self.profile.patience
        self._deadline = math.inf if cores or queued else min(self._deadline, now + patience)
        if now > self._deadline:
            waited = f"no worker has been connected for {patience:g} s"
            raise InputError(f"{waited}; {self._likely_cause()}")
        return cores, queued

    def _start_cluster(self) -> Any:
        profile = self.profile
        shutil.rmtree(self.logs, ignore_errors=True)
        self.logs.mkdir(parents=True)
        security = self.enter_context(temporary_keys(self.keys))
        self.enter_context(dask.config.set(DASK_SETTINGS | {"temporary-directory": str(self.keys)}))
        if profile.dashboard:
            dask.config.set({"distributed.scheduler.http.routes": ["distributed.http.statics"]})
        scheduler = {"port": 0, **(jobs.setting(profile, "scheduler_options") or {})}
        if profile.host:
            scheduler["host"] = profile.host
        elif interface := profile.interface or jobs.setting(profile, "interface"):
            scheduler.setdefault("interface", interface)
        if not scheduler.keys() & {"host", "interface"}:  # Dask would probe a public address
            is_alone = len(self.slots) == 1 and not profile.has_queue
            scheduler["host"] = "127.0.0.1" if is_alone else reachable_host()
        scheduler |= {"dashboard": profile.dashboard, "dashboard_address": LOOPBACK}
        options = jobs.cluster_options(profile, self.slots, self.keys, self.logs)
        options |= {"scheduler_options": scheduler, "security": security, "silence_logs": False}
        try:
            cluster = self.enter_context(jobs.jobqueue.JobQueueCluster(**options))
        except (RuntimeError, TypeError, ValueError) as error:
            advice = "check `host`, `interface` and `options` in the cluster file"
            raise InputError(f"Dask refuses: {error.__cause__ or error}; {advice}") from None
        if profile.dashboard:
            port = cluster.scheduler.http_server.port
            log.info("Dask's dashboard is at http://127.0.0.1:%d/status", port)
        idle_minute = {"interval": "50ms", "wait_count": 1200}
        self.scaler = cluster.adapt(Scaler, minimum=0, maximum=len(self.slots), **idle_minute)
        return cluster

    def _likely_cause(self) -> str:
        """Words on why there are no workers, for an error message."""
        if self.scaler and self.scaler.fault:
            return self.scaler.fault
        if written := [file for file in self.logs.glob("*") if file.stat().st_size]:
            latest = max(written, key=lambda file: file.stat().st_mtime)
            last_line = latest.read_text(errors="replace").strip().rpartition("\n")[2]
            return f"{latest} ends with: {last_line}"
        return "check that workers start, and that they can reach the scheduler's address"


def _close_sandboxes(client: Client) -> None:
    """Leave nothing behind on workers that outlive the study, if they can still be reached."""
    with suppress(Exception):
        client.run(batches.close_idle)
