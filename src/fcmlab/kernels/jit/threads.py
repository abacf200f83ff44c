"""Threads for large fits: how many to use, and a parallel map. No result depends on the count."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

WORTH_THREADS = 5e7  # multiply-adds; a smaller job is over before threads have started
_limit: int | None = None


def granted_cores() -> int:
    """How many cores this process may use, under its affinity mask and its cgroup's quota."""
    from dask.system import CPU_COUNT

    return int(CPU_COUNT)


def set_thread_limit(threads: int | None) -> None:
    """Set the most threads that `threads_for` gives; None means all the granted cores."""
    global _limit
    _limit = threads


def threads_for(work: float) -> int:
    """How many threads to use for `work` multiply-adds.

    One for a small job, and otherwise as many as `set_thread_limit` allows.
    """
    if work < WORTH_THREADS:
        return 1
    return _limit or granted_cores()


def split_evenly(count: int, parts: int) -> list[slice]:
    """Cut the indices below `count` into `parts` consecutive slices of nearly equal length."""
    return [slice(count * part // parts, count * (part + 1) // parts) for part in range(parts)]


def parallel_map(
    job: Callable[[Item], Result], items: Sequence[Item], threads: int
) -> list[Result]:
    """`[job(item) for item in items]`, computed on up to `threads` threads."""
    if threads == 1 or len(items) < 2:
        return [job(item) for item in items]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(job, items))
