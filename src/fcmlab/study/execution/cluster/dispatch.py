"""Handing batches of runs to Dask, whose scheduler places, orders, moves and retries them."""

import time
from collections.abc import Callable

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
    plan: Plan,
    schedule: Schedule,
    pool: WorkerPool,
    receive: Callable[[Run, Outcome], None],
    watch: Callable[[int, int], None],
) -> None:
    """Give `receive` the outcome of every run, and `watch` the connected cores and queued jobs.

    Dask holds two batches for each core. The rest are cut later, when more is known of their speed.
    """
    client, problems, submitted = pool.client, dict[int, Future](), dict[Future, list[Run]]()
    finished = as_completed(loop=client.loop, with_results=True, raise_errors=False)
    largest = max(problem.file.stat().st_size for problem in plan.problems)

    def submit(runs: list[Run], cores: int) -> None:
        for number in {run.problem for run in runs} - problems.keys():
            pickled = plan.problems[number].file.read_bytes()  # as a task, it survives its worker
            problems[number] = client.submit(bytes, pickled, pure=False, priority=1)
        requests = [_request(plan, run) for run in runs]
        batch = Batch(requests, plan.evaluations, 2 * batch_seconds(cores), plan.versions)
        needed = {run.problem: problems[run.problem] for run in runs}
        future = client.submit(perform_batch, batch, needed, pure=False, priority=-schedule.batches)
        submitted[future] = runs
        finished.add(future)

    def outcomes_after_error(future: Future) -> list[Outcome]:
        """The outcomes of a batch that raised. Dask has already retried a dead worker's."""
        if future.cancelled():
            raise InputError("the scheduler has gone or cancelled the runs; finished ones are kept")
        match future.exception():
            case KilledWorker(task=task) if task == future.key:
                advice = "check the walltime and memory"
                return [Outcome(failure=f"lost its worker {MAX_LOSSES} times; {advice}")]
            case KilledWorker():  # the task of a problem, which is not to blame
                problems.clear()
            case InputError() as refusal:
                raise refusal
            case error:
                raise InputError(f"a worker failed with {error!r}; check its installation")
        return []

    next_tick, cores, capacity = 0.0, 0, 0
    while schedule.left:
        if time.monotonic() > next_tick:
            next_tick = time.monotonic() + TICK_SECONDS / (1 if cores else 4)
            cores, queued = pool.request(schedule.left)
            fitting = local_cores(cores, largest) if pool.profile.cluster == "local" else cores
            # If memory is short, Dask must hold no more batches than may run at once.
            capacity = fitting if fitting < cores else 2 * cores
            watch(cores, queued)
        while schedule.waiting and len(submitted) < capacity:
            submit(schedule.take(cores), cores)
        if not finished.has_ready():
            time.sleep(0.01)
        for future, result in finished.next_batch(block=False):
            runs = submitted.pop(future)
            outcomes = result if isinstance(result, list) else outcomes_after_error(future)
            schedule.put_back(runs[len(outcomes) :])
            for run, outcome in zip(runs, outcomes, strict=False):
                schedule.finish(run, outcome.seconds - outcome.compiling)
                receive(run, outcome)
                if not schedule.unfinished[run.problem]:
                    problems.pop(run.problem, None)


def _request(plan: Plan, run: Run) -> RunRequest:
    algorithm = None if run.algorithm is None else plan.algorithms[run.algorithm]
    return RunRequest(run.problem, algorithm, run.seed, plan.limit(run))
