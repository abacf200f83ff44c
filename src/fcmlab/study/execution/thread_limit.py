"""Keeping the threads of compiled code within the cores that a stage may use."""

from collections.abc import Iterator
from contextlib import contextmanager

from fcmlab.kernels.jit import threads


@contextmanager
def thread_limit(count: int) -> Iterator[None]:
    """Within the block, each call of compiled code uses at most `count` threads.

    The limit is for the whole process. Leaving the block lifts it, rather than restore an outer
    one.
    """
    threads.set_thread_limit(count)
    try:
        yield
    finally:
        threads.set_thread_limit(None)
