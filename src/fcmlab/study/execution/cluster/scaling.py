"""How many jobs a cluster should have."""

import logging
import time
from typing import Any

from distributed import Adaptive

SPARE_LOSSES = 5  # jobs that may end in a row with no run finished, beyond the cluster's size
LISTING_SECONDS = 2.0  # between questions to the queue at first; in a long wait, up to a minute
log = logging.getLogger(__name__)


class Scaler(Adaptive):  # type: ignore[misc]
    """Dask starts jobs, replaces lost ones and gives back idle ones. This adds what it lacks:
    noticing a job that died before it connected, and giving up when all of them do.
    """

    wanted = queued = losses = 0  # jobs: that the runs need, that wait, lost since the last result
    fault = fatal = ""  # the queue's latest complaint, and why the study must stop
    _jobs: frozenset[Any] = frozenset()
    _accepted = _listed = 0.0  # when the queue last took a job, and was last asked

    async def target(self) -> int:
        """How many jobs there should be now. Dask asks this at each step."""
        jobs = frozenset(self.cluster.workers.values())
        if len(self._jobs) <= self.wanted:
            for job in self._jobs - jobs:
                log.warning("worker %s was lost", job.name)
                self.losses += 1
        if any(not job.fault for job in jobs - self._jobs):
            self._accepted = self._listed = time.monotonic()
        self._jobs = jobs
        if self.losses >= self.maximum + SPARE_LOSSES and not self.observed:
            self.fatal = f"{self.losses} workers in a row ended without a result"
        await self._check_unconnected([job for job in jobs if job.name not in self.observed])
        busy = sum(bool(worker.processing) for worker in self.cluster.scheduler.workers.values())
        more = 0 if self.fatal else 1  # one at a time, in case the site refuses the first
        return max(busy, min(self.wanted, len(jobs) + more))

    async def _check_unconnected(self, unconnected: list[Any]) -> None:
        now = time.monotonic()
        interval = min(max((now - self._accepted) / 10, LISTING_SECONDS), 60)
        if any(job.is_untraceable or not self._accepted for job in unconnected):
            self.fatal = "a job could not be submitted"
        elif unconnected and now - self._listed > interval:
            self._listed = now
            await unconnected[0].update_states(unconnected)
        for fault in {job.fault for job in unconnected} - {"", self.fault}:
            self.fault = fault
            log.log(logging.DEBUG if self.fatal else logging.WARNING, "%s", fault)
        self.queued = sum(job.state == "queued" for job in unconnected)
        if ended := [job.name for job in unconnected if job.state == "ended"]:
            await self.cluster.scale_down(ended)
