"""Keeping a cluster's jobs alive.

Dask's `scale` never replaces a job, and its `adapt` waits for ever for one that died before it
connected. So this loop decides which jobs should exist, and the cluster submits and cancels them.
"""

import asyncio
import logging
import time
from itertools import count
from pathlib import Path
from typing import Any

from fcmlab.errors import InputError

SPARE_STARTS = 5  # jobs that may end in a row with no run finished, beyond the cluster's size
RETRY_SECONDS = 30  # after a submission was refused, as by a limit on a user's jobs
IDLE_SECONDS = 60  # after which a job that is no longer needed is given back
LISTING_SECONDS = 2.0  # between questions to the queue at first; in a long wait, up to a minute
log = logging.getLogger(__name__)


class Supervisor:
    """Runs on the cluster's event loop. The driver's thread sets `wanted`, and reads `queued`."""

    def __init__(self, cluster: Any, size: int, logs: Path) -> None:
        self.cluster, self.size, self.logs = cluster, size, logs
        self.wanted = self.queued = 0
        self.failed_starts = 0
        """Since a run last finished."""
        self.unfit: set[str] = set()
        """The names of workers that must go."""
        self.fault = ""
        self.stopping = False
        self._names = (f"fcmlab-{number}" for number in count(1))
        self._last_busy: dict[str, float] = {}  # of each job that has ever connected
        self._submitted = self._listed = self._next_start = 0.0

    async def run(self) -> None:
        while not self.stopping:
            await self._remove_jobs()
            await self._add_jobs()
            await asyncio.sleep(0.05)

    def diagnosis(self) -> str:
        """The likeliest reason why no worker is at work."""
        written = [file for file in self.logs.iterdir() if file.stat().st_size]
        if self.fault or not written:
            return self.fault or "check that workers start, and can reach the driver's address"
        latest = max(written, key=lambda file: file.stat().st_mtime)
        last_line = latest.read_text(errors="replace").strip().rpartition("\n")[2]
        return f"{latest} ends with: {last_line}"

    async def _remove_jobs(self) -> None:
        jobs, now = self.cluster.workers, time.monotonic()
        connected = {worker.name: worker for worker in self.cluster.scheduler.workers.values()}
        for name, worker in connected.items():
            if worker.processing or name not in self._last_busy:
                self._last_busy[name] = now
        starting = {name: job for name, job in jobs.items() if name not in self._last_busy}
        interval = min(max((now - self._submitted) / 10, LISTING_SECONDS), 60)
        if starting and now - self._listed > interval:
            self._listed = now
            await self.cluster.new_spec["cls"].update_states(list(starting.values()))
            self._note_faults(list(starting.values()))
        self.queued = sum(job.state == "queued" for job in starting.values())

        lost = {name for name, job in starting.items() if job.state == "ended"}
        lost |= jobs.keys() - starting.keys() - connected.keys()
        for name in lost:
            log.warning("worker %s was lost", name)
        lost |= jobs.keys() & self.unfit
        self.failed_starts += len(lost)
        idle = [n for n in jobs if now - self._last_busy.get(n, self._submitted) > IDLE_SECONDS]
        idle.sort(key=lambda name: name in connected)  # those still in the queue go first
        if leaving := lost.union(idle[: max(len(jobs) - len(lost) - self.wanted, 0)]):
            await self.cluster.scale_down(leaving)

    async def _add_jobs(self) -> None:
        jobs = self.cluster.workers
        if self.failed_starts >= self.size + SPARE_STARTS:
            if not jobs:
                ended = f"{self.failed_starts} workers in a row ended without a result"
                raise InputError(f"{ended}; {self.diagnosis()}")
        elif len(jobs) < self.wanted and time.monotonic() > self._next_start:
            name = next(self._names)
            self.cluster.worker_spec[name] = self.cluster.new_spec
            await self.cluster
            job = jobs[name]
            if job.state == "untraceable" or (job.state == "refused" and not self._submitted):
                raise InputError(job.fault)
            self._submitted = self._listed = time.monotonic()
            if job.state == "refused":
                self._note_faults([job])
                self._next_start = time.monotonic() + RETRY_SECONDS
                await self.cluster.scale_down([name])

    def _note_faults(self, jobs: list[Any]) -> None:
        for job in jobs:
            if job.fault and job.fault != self.fault:
                self.fault = job.fault
                log.warning("%s", job.fault)
