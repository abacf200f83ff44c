"""Compile functions in background processes, before a command needs them.

numba compiles on one core per process, so this puts the idle cores to use. The results reach the
command through the cache on disk. Run as a module, this file is such a background process.
"""

import gc
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module

from fcmlab.kernels.jit.caching import cache_folder, compile_lock, is_cached
from fcmlab.kernels.jit.compiling import Compiled
from fcmlab.kernels.jit.threads import granted_cores

MAX_PROCESSES = 4


@contextmanager
def compiling_ahead(names: Sequence[str]) -> Iterator[None]:
    """While the `with` block runs, background processes compile the named functions, in order.

    A name is `module:function`, or a module for all its `compiled` functions. A name is skipped if
    its module has a cache folder already. Nothing starts on a single core. The processes are
    stopped when the block ends.
    """
    modules = {name: name.partition(":")[0] for name in names}
    new_modules = set(filter(_create_cache_folder, set(modules.values())))
    uncached = [name for name, module in modules.items() if module in new_modules]
    count = min(granted_cores() - 1, MAX_PROCESSES) if uncached else 0
    command = [sys.executable, "-P", "-m", __name__, *uncached]
    null = subprocess.DEVNULL
    processes = [
        subprocess.Popen(command, stdin=null, stdout=null, stderr=null) for _ in range(count)
    ]
    try:
        yield
    finally:
        for process in processes:
            process.terminate()
            process.wait()


def _create_cache_folder(module: str) -> bool:
    """Create the module's cache folder. Returns False if it exists already or cannot be made."""
    try:
        cache_folder(module).mkdir(parents=True)
    except OSError:
        return False
    return True


def compile_named(name: str) -> None:
    """Compile `module:function`, or a whole module, into the cache.

    Functions that are cached, or that another process is compiling, are skipped.
    """
    module, _, wanted = name.partition(":")
    import_module(module)
    for function in Compiled.by_module[module]:
        if wanted not in ("", function.function.__qualname__):
            continue
        with compile_lock(function.function, timeout=0) as acquired:
            if acquired and not is_cached(function.function):
                function.dispatcher  # noqa: B018 (compiles it)


if __name__ == "__main__":
    gc.disable()  # it would search numba's many objects again and again
    for name in sys.argv[1:]:
        compile_named(name)
