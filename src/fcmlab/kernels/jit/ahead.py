"""Compiling on idle cores what a command will need later. numba uses one core per process."""

import gc
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module

from fcmlab.kernels.jit.caching import folder_of, is_cached, sole_compiler
from fcmlab.kernels.jit.compiling import Compiled
from fcmlab.kernels.jit.threads import granted_cores

MAX_HELPERS = 4


@contextmanager
def compiling_ahead(names: Sequence[str]) -> Iterator[None]:
    """While the block runs, other processes compile these functions into the cache, in order.

    A name is `module:function`, or a module for all its `compiled` functions. Nothing starts for a
    module that was used before, or on a single core.
    """
    cold = [name for name in names if _is_first_use(name.partition(":")[0])]
    count = min(granted_cores() - 1, MAX_HELPERS) if cold else 0
    silent = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    command = [sys.executable, "-P", "-m", __name__, *cold]
    helpers = [subprocess.Popen(command, **silent) for _ in range(count)]  # type: ignore[call-overload]
    try:
        yield
    finally:
        for helper in helpers:
            helper.terminate()
            helper.wait()


def _is_first_use(module: str) -> bool:
    """Whether the module's folder in the cache could be made, and did not exist until now."""
    try:
        folder_of(module).mkdir(parents=True)
    except OSError:
        return False
    return True


def compile_named(name: str) -> None:
    """Compile what `name` stands for, except functions that another process has in hand."""
    module, _, wanted = name.partition(":")
    import_module(module)
    for function in Compiled.by_module[module]:
        if wanted not in ("", function.function.__qualname__):
            continue
        with sole_compiler(function.function, patience=0) as alone:
            if alone and not is_cached(function.function):
                function.dispatcher  # noqa: B018 (compiles it)


if __name__ == "__main__":
    gc.disable()  # it would search numba's many objects again and again
    for name in sys.argv[1:]:
        compile_named(name)
