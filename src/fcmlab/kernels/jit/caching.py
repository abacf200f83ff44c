"""Where compiled code is kept, so that checkouts, workers and later commands share it.

numba's own cache notices changes to the defining file alone, has no lock, and is tied to the path
of the source. Here a folder is named by the CPU and by all the source that a module can reach, and
by nothing else. Each function has one signature, so processes can only write the same entry.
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
PATIENCE = 60.0  # seconds to wait for another process, before compiling the function here too


class Locator(UserProvidedCacheLocator):  # type: ignore[misc]
    """Leaves out numba's subfolder for the path of the source."""

    @classmethod
    def get_suitable_cache_subpath(cls, py_file: str) -> str:
        return ""


def cache_root() -> Path:
    """The folder of all compiled code."""
    return Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("fcmlab") / "compiled")


def folder_of(module: str) -> Path:
    """The folder of a module's compiled code on this CPU."""
    target = source_digest(module), numba.config.CPU_NAME, CPU_FEATURES
    return cache_root() / digest(target, numba.__version__)[:16]


def is_cached(function: Callable[..., Any]) -> bool:
    return any(folder_of(function.__module__).glob(f"*.{function.__qualname__}-*.nbc"))


@contextmanager
def sole_compiler(function: Callable[..., Any], patience: float = PATIENCE) -> Iterator[bool]:
    """Wait while another process compiles `function`. Yields False if that took too long."""
    from filelock import FileLock, Timeout

    folder, alone = folder_of(function.__module__), True
    with ExitStack() as held:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            path = folder / f"{function.__qualname__}.lock"
            held.enter_context(FileLock(path, is_singleton=True).acquire(patience))
        except Timeout:
            alone = False
        except (OSError, NotImplementedError):
            pass  # a folder without locks costs only repeated work
        yield alone


@contextmanager
def cache_for(function: Callable[..., Any]) -> Iterator[bool]:
    """Point numba's cache at the folder of `function`. Yields whether that can be used."""
    config, folder = numba.config, folder_of(function.__module__)
    usual = config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES
    with ExitStack() as held:
        if not is_cached(function):
            held.enter_context(sole_compiler(function))
        with suppress(OSError):
            os.utime(folder)  # `fcmlab cache` prunes by the last use
        config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = str(folder), f"{__name__}.Locator"
        try:
            yield os.access(folder, os.W_OK)
        finally:
            config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = usual
