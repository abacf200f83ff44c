"""Handing batches of runs to Dask, whose scheduler places, orders, moves and retries them."""

import time
from collections.abc import Callable, Iterator

from distributed import Future, KilledWorker, as_completed

from fcmlab.errors import InputError
from fcmlab.study.execution.cluster.batches import (
    MAX_LOSSES,
    Batch,
    Outcome,
    RunRequest,
    perform_batch,
)
from fcmlab.study.execution.cluster.pool import WorkerPool
from fcmlab.study.execution.cluster.profile import local_cores
from fcmlab.study.execution.plan import Plan, Run
from fcmlab.study.execution.schedule import Schedule, batch_seconds

TICK_SECONDS = 0.2


def dispatch(
    plan: Plan, schedule: Schedule, pool: WorkerPool, watch: Callable[[int, int], None]
) -> Iterator[tuple[Run, Outcome]]:
    """Compute the schedule's runs on the pool, and yield each with its outcome as its batch ends.

    `watch(connected cores, queued jobs)` is called a few times a second. Dask is given at most two
    batches for each core, so that later batches are sized by the times measured meanwhile.
    """
    client = pool.client
    problems: dict[int, Future] = {}  # as tasks, so that Dask sends each to a worker only once
    submitted: dict[Future, list[Run]] = {}
    finished = as_completed(loop=client.loop, with_results=True, raise_errors=False)
    largest = max(problem.file.stat().st_size for problem in plan.problems)
    next_tick, cores, capacity = 0.0, 0, 0
    while schedule.left:
        if time.monotonic() > next_tick:
            cores, queued = pool.request(schedule.left)
            next_tick = time.monotonic() + TICK_SECONDS / (1 if cores else 4)
            # If memory is short, Dask must hold no more batches than may run at once.
            fitting = local_cores(cores, largest) if pool.profile.cluster == "local" else cores
            capacity = fitting if fitting < cores else 2 * cores
            watch(cores, queued)
        while schedule.waiting and len(submitted) < capacity:
            runs = schedule.take(cores)
            for number in {run.problem for run in runs} - problems.keys():
                pickled = plan.problems[number].file.read_bytes()
                problems[number] = client.submit(bytes, pickled, pure=False, priority=1)
            needed = {run.problem: problems[run.problem] for run in runs}
            batch, priority = _batch(plan, runs, cores), -schedule.batches
            future = client.submit(perform_batch, batch, needed, pure=False, priority=priority)
            submitted[future] = runs
            finished.add(future)
        if not finished.has_ready():
            time.sleep(0.01)
        for future, result in finished.next_batch(block=False):
            runs = submitted.pop(future)
            outcomes = result if isinstance(result, list) else _outcomes_after_error(future)
            if not outcomes:
                problems.clear()  # one of their tasks failed, so they are all sent anew
            schedule.put_back(runs[len(outcomes) :])
            for run, outcome in zip(runs, outcomes, strict=False):
                schedule.finish(run, outcome.seconds - outcome.compiling)
                if not schedule.unfinished[run.problem]:
                    problems.pop(run.problem, None)
                yield run, outcome


def _batch(plan: Plan, runs: list[Run], cores: int) -> Batch:
    """These runs as a `Batch`, which starts no further run after twice `batch_seconds(cores)`."""
    requests = []
    for run in runs:
        algorithm = None if run.algorithm is None else plan.algorithms[run.algorithm]
        requests.append(RunRequest(run.problem, algorithm, run.seed, plan.time_limit_of(run)))
    return Batch(requests, plan.evaluations, 2 * batch_seconds(cores), plan.versions)


def _outcomes_after_error(future: Future) -> list[Outcome]:
    """The outcomes to record for a batch whose Dask task raised or was cancelled.

    If the batch kept losing its worker, that is one failure, for its first run. If the task that
    sends one of its problems did, the list is empty. Any other cause raises an InputError.
    """
    if future.cancelled():
        raise InputError("the scheduler has gone or cancelled the runs; finished ones are kept")
    error = future.exception()
    if isinstance(error, KilledWorker):
        failure = f"lost its worker {MAX_LOSSES} times; check the walltime and memory"
        return [Outcome(failure=failure)] if error.task == future.key else []
    if isinstance(error, InputError):
        raise error
    raise InputError(f"a worker failed with {error!r}; check its installation")
