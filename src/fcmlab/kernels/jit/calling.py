"""Error kernels behind one C signature, which the objective calls through a function pointer.

A learner is therefore compiled once for all kinds of problem, and holds no copy of any kernel.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numba
from llvmlite import ir
from numba import types

from fcmlab.kernels.jit.compiling import (
    Integers,
    Matrix,
    Matrix32,
    Vector,
    Vector32,
    compile_cached,
    intrinsic,
    numba_type,
)
from fcmlab.kernels.jit.structs import Struct

Gradient = Callable[[Any, Matrix32], Matrix]


@dataclass(frozen=True)
class Kernel:
    """A compiled error function together with the data that it reads.

    Its signature is `score(data, matrix, wanted, limit, terms, scratch) -> bool`, where `matrix`
    holds the weights as [target, feature]. The error is a sum of terms. `score` writes `terms[t]`
    for each t in `wanted` and returns True. Once those terms are sure to add up to more than
    `limit`, it may instead return False and leave them unfinished. `scratch` is working space.
    """

    code: Any  # from `compile_kernel`
    data: Struct
    separable: bool  # one term per target concept, or else a single term
    scratch: int = 0  # how many floats of working space it needs
    gradient: Gradient | None = None  # of the error, as [target, feature], from `data` and `matrix`


def compile_kernel(score: Callable[..., bool], data: type[Struct]) -> Any:
    """Compile `score` to a C function, as `Kernel.code`. `data` is its first argument's class."""
    arguments = map(numba_type, (data, Matrix32, Integers, float, Vector, Vector32))
    return compile_cached(score, partial(numba.cfunc, types.int64(*arguments)))


@intrinsic
def call_kernel(_: Any, address: Any, arguments: Any) -> Any:
    """From compiled code, call the kernel at `address` with a tuple of its arguments.

    The result is the kernel's True or False, as the integer 1 or 0.
    """

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        given = [builder.extract_value(values[1], i) for i in range(len(arguments))]
        signature = ir.FunctionType(ir.IntType(64), [value.type for value in given])
        return builder.call(builder.inttoptr(values[0], signature.as_pointer()), given)

    return types.int64(address, arguments), emit
