"""Decorators that compile functions with numba, and the array types of their annotations.

A function is typed from its annotations, compiled on first use, and cached on disk. The array types
are C-contiguous. `Vector` and `Matrix` hold float64, and those that end in 32 hold float32.
"""

import inspect
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, update_wrapper
from types import MethodType
from typing import Annotated, Any, ClassVar, TypeVar, cast, get_origin, get_type_hints

import numba
import numpy as np
from numba import types
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import intrinsic as numba_intrinsic
from numba.extending import register_jitable
from numpy.typing import NDArray

from fcmlab.fingerprints import source_digest
from fcmlab.kernels.jit.caching import CPU_FEATURES as CPU_FEATURES
from fcmlab.kernels.jit.caching import cache_for
from fcmlab.kernels.jit.pipeline import InnerCompiler, OuterCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

Vector = Annotated[NDArray[np.float64], types.float64[::1]]
Matrix = Annotated[NDArray[np.float64], types.float64[:, ::1]]
# A matrix that compiled code only reads. It accepts read-only arrays, which `Matrix` refuses.
ConstMatrix = Annotated[NDArray[np.float64], types.Array(types.float64, 2, "C", readonly=True)]
Vector32 = Annotated[NDArray[np.float32], types.float32[::1]]
Matrix32 = Annotated[NDArray[np.float32], types.float32[:, ::1]]
Integers = Annotated[NDArray[np.int64], types.int64[::1]]
Indices = Annotated[NDArray[np.uint32], types.uint32[::1]]  # unsigned, so they index faster

OPTIONS = {"error_model": "numpy"}  # dividing by zero gives inf, so loops hold no branch for it
INNER_OPTIONS = OPTIONS | {"pipeline_class": InnerCompiler}
SCALARS = {int: types.int64, float: types.float64, bool: types.boolean}

# The process's total CPU time in `untimed` blocks, as an array that compiled code can read.
uncounted_seconds = np.zeros(1)


@contextmanager
def untimed() -> Iterator[None]:
    """Add the block's CPU time to `uncounted_seconds`, which runs subtract from their own time.

    It is for work that is done only once, such as compiling or importing.
    """
    before = uncounted_seconds[0]
    start = time.process_time()
    yield
    uncounted_seconds[0] = before + time.process_time() - start


def numba_type(hint: Any) -> Any:
    """The numba type of an annotation; None for a type that only Python knows."""
    if get_origin(hint) is Annotated:
        marks = [mark for mark in hint.__metadata__ if isinstance(mark, types.Type)]
        return marks[0] if marks else numba_type(hint.__origin__)
    if isinstance(hint, type) and issubclass(hint, tuple):
        fields = get_type_hints(hint, include_extras=True).values()
        return types.BaseTuple.from_types([numba_type(field) for field in fields], hint)
    return SCALARS.get(hint) or getattr(hint, "_numba_type_", None)


def compile_cached(function: Callable[..., Any], compiler: Callable[..., Any]) -> Any:
    """Compile `function` with a numba decorator, through the cache on disk if that is writable.

    `compiler(**options)` must return the decorator, as `numba.njit` does.
    """
    options = OPTIONS | {"pipeline_class": OuterCompiler}
    with global_compiler_lock, untimed(), cache_for(function) as usable:
        if usable:
            # A full disk raises OSError, or numba's RuntimeError if it cannot even make a file.
            with suppress(OSError, RuntimeError):
                return compiler(cache=True, **options)(function)
        return compiler(cache=False, **options)(function)


class Compiled:
    """What `@compiled` returns: a function or method that compiles itself on its first call.

    It runs without the GIL. `by_module` lists all of them, for compiling ahead of use.
    """

    by_module: ClassVar[dict[str, list["Compiled"]]] = defaultdict(list)

    def __init__(self, function: Callable[..., Any]) -> None:
        update_wrapper(self, function)
        self.function = function
        self.hints: dict[str, Any] = {}
        self.by_module[function.__module__].append(self)
        source_digest(function.__module__)  # now, in case the files change before it compiles

    def __set_name__(self, owner: type, name: str) -> None:
        """For a method, take its class as the type of `self`."""
        self.hints["self"] = owner

    def __get__(self, instance: Any, owner: type) -> Any:
        """Bind a method to `instance`, as a plain function would be."""
        return self if instance is None else MethodType(self, instance)

    @cached_property
    def argument_types(self) -> tuple[Any, ...]:
        """The numba type of each parameter, from its annotation."""
        hints = get_type_hints(self.function, include_extras=True) | self.hints
        return tuple(
            numba_type(hints[name]) for name in inspect.signature(self.function).parameters
        )

    @cached_property
    def dispatcher(self) -> Any:
        """numba's callable for the function, compiled or loaded from the cache on first use."""

        def compiler(**options: Any) -> Any:
            """`numba.njit` for the annotated types, without the GIL."""
            return numba.njit(self.argument_types, nogil=True, no_cfunc_wrapper=True, **options)

        return compile_cached(self.function, compiler)

    @cached_property
    def unchecked(self) -> Any:
        """The compiled function without numba's check of argument types, and so quicker to call.

        The caller must pass exactly the annotated types.
        """
        return self.dispatcher.overloads[self.argument_types].entry_point

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.dispatcher(*arguments, **named)


def compiled(function: Function) -> Function:
    """Decorate a function that Python calls and numba compiles, for its annotated types.

    Default values do not work: a call must give every argument.
    """
    return cast(Function, Compiled(function))


def jitable(function: Function) -> Function:
    """Decorate a function that compiled code calls.

    Called from Python, it runs as plain Python, which fails if it reaches an `intrinsic`.
    """
    return cast(Function, register_jitable(**INNER_OPTIONS)(function))


def without_refcounts(function: Function) -> Function:
    """Like `jitable`, for a function or a method that neither allocates nor returns an array.

    It is compiled without numba's reference counting, whose atomic operations are slow.
    """
    function.options = INNER_OPTIONS | {"_nrt": False}  # type: ignore[attr-defined]
    return cast(Function, register_jitable(**INNER_OPTIONS, _nrt=False)(function))


def inlined(function: Function) -> Function:
    """Like `without_refcounts`, but always inlined, so that SIMD vectors stay in registers."""
    source_digest(function.__module__)
    return cast(Function, register_jitable(forceinline=True, **INNER_OPTIONS, _nrt=False)(function))


def intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    """Decorate a function that generates LLVM IR, as numba's `intrinsic` does.

    It is called with the types of the arguments, and returns a signature and a code generator. An
    integer constant arrives as a literal type, so it can set a vector's width.
    """
    return cast(Callable[..., Any], numba_intrinsic(prefer_literal=True)(definition))
