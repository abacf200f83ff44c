"""Computing runs: those that the store lacks, or any others for an audit."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from numpy import format_float_positional

from fcmlab.study.execution.plan import Plan, Run
from fcmlab.study.execution.progress import Progress
from fcmlab.study.execution.schedule import Schedule
from fcmlab.study.storage.store import Store

if TYPE_CHECKING:
    from fcmlab.study.execution.cluster.pool import WorkerPool

FAILURES_LOGGED = 3  # of each algorithm; the results hold them all
log = logging.getLogger(__name__)


@dataclass
class Tally:
    """The counts, times and failures of the runs that one command computed."""

    computed: int = 0
    """The runs that ended, failed ones included, but not the searches for best known errors."""
    workers: int = 0
    """The most cores that were connected at once."""
    busy_seconds: float = 0.0
    compiling_seconds: float = 0.0
    """The part of `busy_seconds` that went on compiling, or on loading compiled code."""
    batches: int = 0
    driver_seconds: float = 0.0
    """The CPU time of scheduling and storing the runs."""
    failures: dict[str, str] = field(default_factory=dict)
    """Why each failed run or search failed, by its key in hexadecimal."""


def missing_runs(plan: Plan, store: Store) -> list[Run]:
    """The plan's runs and searches that the store lacks, with just one for each key."""
    wanted = {run.key: run for run in plan.runs()}
    for key, _ in store.find(wanted):
        del wanted[key]
    return list(wanted.values())


def describe(plan: Plan, missing: Sequence[Run]) -> str:
    """A line that counts the plan's runs, to do and stored, and estimates the core-hours to do."""
    keys = {run.key for run in missing}
    counts = Counter(run.key in keys for run in plan.runs() if run.algorithm is not None)
    hours = float(f"{sum(run.cost for run in missing) / 3600:.2g}")
    return (
        f"{counts.total():,} runs: {counts[True]:,} to do, {counts[False]:,} stored; "
        f"about {format_float_positional(hours, trim='-')} core-hours"
    )


def compute_on(
    pool: "WorkerPool",
    plan: Plan,
    runs: Sequence[Run],
    keep: Callable[[bytes, bytes], None],
    tick: Callable[[], None] = lambda: None,
) -> Tally:
    """Compute `runs` on the pool's workers, calling `keep(key, packed record)` for each success.

    Failures go into the tally instead. `tick` is called a few times a second meanwhile.
    """
    tally, failed = Tally(), Counter[int | None]()
    if not runs:
        return tally
    from fcmlab.study.execution.cluster.dispatch import dispatch

    total = sum(run.algorithm is not None for run in runs)

    def watch(cores: int, queued: int) -> None:
        """Show the progress, given the connected cores and the jobs that wait in the queue."""
        tally.workers = max(tally.workers, cores)
        progress.show(tally.computed, total, schedule, cores, queued)
        tick()

    start, schedule = time.process_time(), Schedule(runs)
    with Progress() as progress:
        for run, outcome in dispatch(plan, schedule, pool, watch):
            if run.algorithm is not None:
                tally.computed += 1
            tally.busy_seconds += outcome.seconds
            tally.compiling_seconds += outcome.compiling
            if not outcome.failure:
                keep(run.key, outcome.record)
                continue
            tally.failures[run.key.hex()] = outcome.failure
            failed[run.algorithm] += 1
            if failed[run.algorithm] <= FAILURES_LOGGED:
                log.warning("failed: %s: %s", plan.label(run), outcome.failure)
                log.debug("%s", outcome.details)
    tally.batches, tally.driver_seconds = schedule.batches, time.process_time() - start
    return tally
