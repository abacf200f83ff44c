"""Keeping workers running: lost ones are replaced, and a hopeless wait ends with its reason."""

import asyncio
import logging
import time
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from fcmlab.errors import InputError
from fcmlab.study.execution.cluster.launchers import Launcher

SPARE_STARTS = 5  # that may come to nothing in a row, beyond one for each post
RETRY_SECONDS = 30  # after a submission was refused, as by a limit on a user's jobs
log = logging.getLogger(__name__)


@dataclass
class Job:
    post: int
    connected: bool = False
    useful: bool = False


class Fleet:
    """The jobs of one study. With no launcher, the workers are someone else's to start."""

    def __init__(self, launcher: Launcher | None, patience: float, logs: Path) -> None:
        self.launcher, self.patience, self.logs = launcher, patience, logs
        self.posts = launcher.posts if launcher else []
        self.jobs: dict[str, Job] = {}
        self.queued = 0
        self._started = self._wasted = 0
        self._hopeful = self._next_start = time.monotonic()
        self._trouble = ""

    async def tend(self, connected: Collection[str], runs_left: int) -> None:
        """Call this often, with the names of the workers that are fit and connected."""
        if self.launcher:
            await self._inspect(self.launcher, connected)
            await self._fill(self.launcher, runs_left)
        if connected or self.queued:
            self._hopeful = time.monotonic()
        elif time.monotonic() - self._hopeful > self.patience:
            raise self.no_workers(f"no worker has been connected for {self.patience:g} s")

    def credit(self, name: str) -> None:
        """Note that a worker has returned runs."""
        if job := self.jobs.get(name):
            job.useful, self._wasted = True, 0

    async def refuse(self, name: str, reason: str) -> None:
        self._trouble = f"worker {name} was refused: {reason}"
        log.warning("%s", self._trouble)
        await self.release(name)

    async def release(self, name: str) -> None:
        if self.launcher and (job := self.jobs.pop(name, None)):
            self._wasted += not job.useful
            await self.launcher.stop(name)

    async def close(self) -> None:
        await asyncio.gather(*map(self.release, list(self.jobs)), return_exceptions=True)

    async def _inspect(self, launcher: Launcher, connected: Collection[str]) -> None:
        self.queued = 0
        for name, job in list(self.jobs.items()):
            if name in connected:
                job.connected = True
            elif job.connected or (state := await launcher.state(name)) == "ended":
                log.warning("worker %s was lost", name)
                await self.release(name)
            else:
                self.queued += state == "queued"

    async def _fill(self, launcher: Launcher, runs_left: int) -> None:
        """Start at most one job, so that a long line of submissions delays nothing else."""
        taken = {job.post for job in self.jobs.values()}
        vacant = [post for post in range(len(self.posts)) if post not in taken]
        enough = sum(self.posts[post] for post in taken) >= runs_left
        if not vacant or enough or time.monotonic() < self._next_start:
            return
        if self._wasted >= len(self.posts) + SPARE_STARTS:
            if not self.jobs:
                raise self.no_workers(f"{self._wasted} workers in a row ended without a result")
            return
        self._started += 1
        name = f"fcmlab-{self._started}"
        try:
            await launcher.start(name, vacant[0])
        except (OSError, RuntimeError) as error:
            self._next_start = time.monotonic() + RETRY_SECONDS
            self._trouble = f"cannot start a worker: {' '.join(str(error).split())}"
            if self._started == 1:
                raise InputError(self._trouble) from None
            log.warning("%s", self._trouble)
        else:
            self.jobs[name] = Job(vacant[0])

    def no_workers(self, what: str) -> InputError:
        written = [file for file in self.logs.iterdir() if file.stat().st_size]
        if written and not self._trouble:
            latest = max(written, key=lambda file: file.stat().st_mtime)
            ending = latest.read_text(errors="replace").strip().rpartition("\n")[2]
            self._trouble = f"{latest} ends with: {ending}"
        advice = "check that workers start, and that they can reach the scheduler's address"
        return InputError(f"{what}; {self._trouble or advice}")
