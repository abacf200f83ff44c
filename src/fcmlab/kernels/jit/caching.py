"""The cache of compiled code on disk, which checkouts, workers and later commands share.

numba's own cache notices changes to the defining file alone, has no lock, and is tied to the path
of the source. Here each module has a folder, named by a hash of the CPU, numba's version and the
source of the module with all that it imports. Each function has one signature, so two processes
that compile it write the same entry.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import UserProvidedCacheLocator
from numba.core.codegen import get_host_cpu_features
from platformdirs import user_cache_path

from fcmlab.fingerprints import digest, source_digest

CPU_FEATURES: str = (
    get_host_cpu_features() if numba.config.CPU_FEATURES is None else numba.config.CPU_FEATURES
)
LOCK_TIMEOUT = 60.0  # seconds to wait for another process, before compiling the function here too


class Locator(UserProvidedCacheLocator):  # type: ignore[misc]
    """Makes numba use the cache folder directly, without a subfolder for the source's path."""

    @classmethod
    def get_suitable_cache_subpath(cls, py_file: str) -> str:
        """The empty string, which means no subfolder."""
        return ""


def cache_root() -> Path:
    """The folder of all compiled code: `NUMBA_CACHE_DIR` if set, or else in the user's cache."""
    return Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("fcmlab") / "compiled")


def cache_folder(module: str) -> Path:
    """The folder of a module's compiled code on this CPU."""
    target = source_digest(module), numba.config.CPU_NAME, CPU_FEATURES
    return cache_root() / digest(target, numba.__version__)[:16]


def is_cached(function: Callable[..., Any]) -> bool:
    """Whether the cache holds machine code for `function`."""
    return any(cache_folder(function.__module__).glob(f"*.{function.__qualname__}-*.nbc"))


@contextmanager
def compile_lock(function: Callable[..., Any], timeout: float = LOCK_TIMEOUT) -> Iterator[bool]:
    """Hold a file lock on compiling `function`, after waiting up to `timeout` seconds for it.

    Yields False if another process still holds the lock by then. Otherwise it yields True, even
    where no lock file can be made.
    """
    from filelock import FileLock, Timeout

    folder = cache_folder(function.__module__)
    acquired = True
    with ExitStack() as held:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            path = folder / f"{function.__qualname__}.lock"
            held.enter_context(FileLock(path, is_singleton=True).acquire(timeout))
        except Timeout:
            acquired = False
        except (OSError, NotImplementedError):
            pass  # a folder without locks costs only repeated work
        yield acquired


@contextmanager
def cache_for(function: Callable[..., Any]) -> Iterator[bool]:
    """Within the block, point numba's cache at the folder of `function`'s module.

    The compile lock is held if the function is not cached yet. Yields whether the folder is
    writable.
    """
    config = numba.config
    folder = cache_folder(function.__module__)
    previous = config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES
    with ExitStack() as held:
        if not is_cached(function):
            held.enter_context(compile_lock(function))
        with suppress(OSError):
            os.utime(folder)  # `fcmlab cache` prunes by the last use
        config.CACHE_DIR = str(folder)
        config.CACHE_LOCATOR_CLASSES = f"{__name__}.Locator"
        try:
            yield os.access(folder, os.W_OK)
        finally:
            config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = previous
