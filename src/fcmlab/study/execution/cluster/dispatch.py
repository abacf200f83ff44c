"""Feeding the runs to Dask workers: one batch at a time for each of their cores."""

import asyncio
import logging
import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from distributed import Client, Future
from distributed.client import FutureCancelledError
from distributed.system import MEMORY_LIMIT

from fcmlab.errors import InputError
from fcmlab.kernels.jit.threads import granted_cores
from fcmlab.study.execution.cluster import launchers
from fcmlab.study.execution.cluster.batches import (
    Batch,
    Order,
    Outcome,
    Unfit,
    close_idle,
    perform_batch,
)
from fcmlab.study.execution.cluster.fleet import Fleet
from fcmlab.study.execution.cluster.network import connected
from fcmlab.study.execution.cluster.profile import Profile
from fcmlab.study.execution.plan import Plan, Run
from fcmlab.study.execution.schedule import MAX_LOSSES, Schedule, batch_seconds
from fcmlab.study.execution.signals import held_signals

TICK = 0.2
IDLE_SECONDS = 60  # after which a job with nothing left to do is given back
SANDBOX_BYTES = 300_000_000
log = logging.getLogger(__name__)


Receive = Callable[[Run, Outcome], None]
Watch = Callable[[int, int], None]  # of the cores that are connected and the jobs that are queued


@dataclass
class Worker:
    address: str
    name: str
    cores: int
    last_busy: float = field(default_factory=time.monotonic)
    batches: set[Future] = field(default_factory=set)
    feeds: int = 0
    """How many of its cores are being fed."""


def dispatch(
    plan: Plan,
    schedule: Schedule,
    profile: Profile,
    cores: int,
    folder: Path,
    receive: Receive,
    watch: Watch,
) -> None:
    """Give `receive` the outcome of every run. Keys and the workers' logs go in `folder`."""
    keys, logs = folder / "keys", folder / "logs" / "workers"
    shutil.rmtree(logs, ignore_errors=True)
    logs.mkdir(parents=True)

    def launcher(address: str) -> launchers.Launcher | None:
        site = launchers.Site(address, keys, logs)
        match profile.cluster:
            case "scheduler":
                return None
            case "local":
                return launchers.Processes(site, [min(local_cores(plan, cores), schedule.total)])
            case "allocation":
                return launchers.Allocation(site)
        return launchers.JobQueue(site, profile)

    async def drive(signals: list[int]) -> None:
        async with connected(profile, keys) as client:
            fleet = Fleet(launcher(client.scheduler.address), profile.patience, logs)
            await Dispatcher(client, fleet, plan, schedule, receive).run(watch, signals)

    # Dask reports each worker that leaves as an error. The fleet says what matters.
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    with held_signals() as signals:
        asyncio.run(drive(signals))


def local_cores(plan: Plan, wanted: int) -> int:
    """As many of `wanted` as the granted cores and memory allow."""
    cores = min(granted_cores(), int(os.environ.get("SLURM_CPUS_ON_NODE", wanted)))
    slurm_megabytes = int(os.environ.get("SLURM_MEM_PER_NODE", 0)) or cores * int(
        os.environ.get("SLURM_MEM_PER_CPU", 0)
    )
    memory = min(MEMORY_LIMIT, slurm_megabytes * 2**20 or MEMORY_LIMIT)
    largest = max(problem.file.stat().st_size for problem in plan.problems)
    allowed = max(1, min(wanted, cores, memory // (SANDBOX_BYTES + 4 * largest) - 1))
    if allowed < wanted:
        log.info(
            "using %d of %d workers, to stay within the granted cores and memory", allowed, wanted
        )
    return allowed


class Dispatcher:
    def __init__(
        self, client: Client, fleet: Fleet, plan: Plan, schedule: Schedule, receive: Receive
    ) -> None:
        self.client, self.fleet, self.plan = client, fleet, plan
        self.schedule, self.receive = schedule, receive
        self.workers: dict[str, Worker] = {}  # by address
        self.refused: set[str] = set()
        self.cases: dict[int, Future] = {}
        self.feeds: set[asyncio.Task[None]] = set()
        self.cores = 0

    async def run(self, watch: Watch, signals: list[int]) -> None:
        try:
            while self.schedule.left and not signals:
                await self._call_the_roll()
                await self.fleet.tend({w.name for w in self.workers.values()}, self.schedule.left)
                await self._feed_workers()
                watch(self.cores, self.fleet.queued)
        finally:
            for feed in self.feeds:
                feed.cancel()
            await self.fleet.close()
            if not self.fleet.launcher and self.workers:
                with suppress(Exception):
                    await self.client.run(close_idle, workers=list(self.workers))

    async def _call_the_roll(self) -> None:
        try:
            present = (await self.client.nthreads()).keys() - self.refused
            if arrived := present - self.workers.keys():
                known = (await self.client.scheduler.identity(n_workers=-1))["workers"]
                for address in arrived & known.keys():
                    name, cores = str(known[address]["name"]), known[address]["nthreads"]
                    self.workers[address] = Worker(address, name, cores)
        except (OSError, AttributeError):
            raise InputError("the scheduler has gone; finished runs are kept") from None
        for address in self.workers.keys() - present:
            self.cases.clear()  # Dask would wait for this worker to hold its cases again
            await self.client.cancel(list(self.workers.pop(address).batches))
        if self.refused and not self.workers and not self.fleet.launcher:
            raise self.fleet.no_workers("every worker was refused")
        self.cores = sum(worker.cores for worker in self.workers.values())

    async def _feed_workers(self) -> None:
        """Give each idle core a feed, then wait for a tick."""
        now = time.monotonic()
        for worker in self.workers.values():
            while self.schedule.waiting and worker.feeds < worker.cores:
                worker.feeds += 1
                self.feeds.add(asyncio.create_task(self._feed(worker)))
            if worker.feeds:
                worker.last_busy = now
            elif now - worker.last_busy > IDLE_SECONDS:
                await self.fleet.release(worker.name)
        if not self.feeds:
            return await asyncio.sleep(TICK / 4)
        done, self.feeds = await asyncio.wait(self.feeds, timeout=TICK)
        for feed in done:
            feed.result()
        return None

    async def _feed(self, worker: Worker) -> None:
        """Keep one core busy while there are runs, and while its worker is present and fit."""
        address = worker.address
        while address in self.workers and address not in self.refused:
            if not (batch := self.schedule.take(self.cores or 1)):
                break
            worker.batches.add(future := self._submit(batch, address))
            try:
                outcomes = await future
            except FutureCancelledError:
                failure = f"lost its worker {MAX_LOSSES} times; check the walltime and memory"
                for run in self.schedule.lose(batch):
                    self._finish(run, Outcome(failure=failure))
                break
            except Exception as error:
                self.schedule.put_back(batch)
                if address not in self.refused:
                    self.refused.add(address)
                    reason = str(error) if isinstance(error, Unfit) else repr(error)
                    await self.fleet.refuse(worker.name, reason)
                break
            finally:
                worker.batches.remove(future)
            self.fleet.credit(worker.name)
            self.schedule.put_back(batch[len(outcomes) :])
            for run, outcome in zip(batch, outcomes, strict=False):
                self._finish(run, outcome)
        worker.feeds -= 1

    def _submit(self, runs: list[Run], address: str) -> Future:
        """Dask moves a case to each worker once, and resends it if all its holders are lost."""
        plan = self.plan
        for problem in {run.problem for run in runs} - self.cases.keys():
            case = plan.problems[problem].file.read_bytes()
            self.cases[problem] = self.client.submit(
                bytes, case, pure=False, workers=[address], allow_other_workers=True
            )
        orders = [
            Order(
                run.problem,
                None if run.algorithm is None else plan.algorithms[run.algorithm],
                run.seed,
                plan.limit(run),
            )
            for run in runs
        ]
        cases = {run.problem: self.cases[run.problem] for run in runs}
        batch = Batch(orders, plan.evaluations, 2 * batch_seconds(self.cores), plan.versions)
        return self.client.submit(perform_batch, batch, cases, pure=False, workers=[address])

    def _finish(self, run: Run, outcome: Outcome) -> None:
        self.schedule.finish(run, outcome.seconds - outcome.compiling)
        if not self.schedule.unfinished[run.problem]:
            self.cases.pop(run.problem, None)
        self.receive(run, outcome)
