"""Spreading one large fit over the granted cores. Results never depend on how many there are."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

WORTH_THREADS = 2e7  # multiply-adds; less is done before a thread has started
_limit: int | None = None


def granted_cores() -> int:
    """The cores that this process may use, under its affinity mask and its cgroup's quota."""
    from dask.system import CPU_COUNT

    return int(os.environ.get("FCMLAB_THREADS", CPU_COUNT))


def limit(threads: int | None) -> None:
    """Cap the threads of this process; None lifts the cap."""
    global _limit
    _limit = threads


def spread(job: Callable[[Item], Result], items: Sequence[Item], work: float) -> list[Result]:
    """`job` of each item, on threads if all of it comes to enough multiply-adds."""
    threads = 1 if work < WORTH_THREADS or len(items) < 2 else _limit or granted_cores()
    if threads == 1:
        return [job(item) for item in items]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(job, items))
