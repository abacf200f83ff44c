"""How many jobs a cluster should have."""

import logging
import time

from distributed import Adaptive

from fcmlab.study.execution.cluster.queues import Job

SPARE_LOSSES = 5  # jobs that may end in a row with no run finished, beyond the cluster's size
LISTING_SECONDS = 2.0  # between questions to the queue at first; in a long wait, up to a minute
log = logging.getLogger(__name__)


class Scaler(Adaptive):  # type: ignore[misc]
    """Keeps up to `wanted` jobs going, and sets `fatal` when jobs keep failing.

    Dask's `Adaptive` submits jobs, replaces lost ones and gives back idle ones. This class also
    notices a job that could not be submitted, or that ended before its worker connected.
    """

    wanted = queued = losses = 0  # jobs: that the runs need, that wait, lost since the last result
    fault = fatal = ""  # the queue's latest complaint, and why the study must stop
    _jobs: frozenset[Job] = frozenset()
    _accepted = _listed = 0.0  # when the queue last took a job, and when it was last listed

    async def target(self) -> int:
        """How many jobs to have: up to `wanted`, added one at a time, and at least the busy ones.

        Dask asks this at each step. It also updates `queued`, `losses` and `fatal`, and drops jobs
        that ended before they connected.
        """
        jobs, now = frozenset(self.cluster.workers.values()), time.monotonic()
        if len(self._jobs) <= self.wanted:  # so no job was given back
            for job in self._jobs - jobs:
                log.warning("worker %s was lost", job.name)
                self.losses += 1
        for job in jobs - self._jobs:
            if not job.error:
                self._accepted = self._listed = now
            elif isinstance(job.error, ValueError) or not self._accepted:
                self.fatal = f"a job could not be submitted: {job.error}"
            else:  # such as by a limit on a user's jobs
                self._warn(f"the queue refused a job: {job.error}")
        self._jobs = jobs
        if self.losses >= self.maximum + SPARE_LOSSES and not self.observed:
            self.fatal = f"{self.losses} workers in a row ended without a result"
        unconnected = [job for job in jobs if job.name not in self.observed]
        if now - self._listed > min(max((now - self._accepted) / 10, LISTING_SECONDS), 60):
            self._listed = now
            for where in {job.where for job in unconnected}:
                await self._drop_ended([job for job in unconnected if job.where == where])
        self.queued = sum(job.is_waiting for job in unconnected)
        busy = sum(bool(worker.processing) for worker in self.cluster.scheduler.workers.values())
        more = 0 if self.fatal else 1  # one at a time, in case the site refuses the first
        return max(busy, min(self.wanted, len(jobs) + more))

    async def _drop_ended(self, jobs: list[Job]) -> None:
        """Ask the queue that these jobs share about them: set `is_waiting`, and drop ended ones.

        If the queue cannot be listed, they all count as running.
        """
        try:
            listed = await jobs[0].list_jobs()
        except (OSError, RuntimeError, ValueError) as error:
            self._warn(f"the queue cannot be listed; mend that, or raise `patience`: {error}")
            listed = {job.job_id: False for job in jobs}
        for job in jobs:
            job.is_waiting = listed.get(job.job_id, False)
        await self.cluster.scale_down([job.name for job in jobs if job.job_id not in listed])

    def _warn(self, fault: str) -> None:
        """Store a complaint of the queue as `fault`, and log it unless it repeats the last."""
        if (fault := " ".join(fault.split())) != self.fault:
            log.warning("%s", fault)
        self.fault = fault
