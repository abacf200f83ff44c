"""The call from the objective to an error kernel, made through the kernel's address.

So each learner is compiled once for every kind of problem, and holds no copy of any kernel.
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
    """Machine code for `score(data, matrix, wanted, limit, terms, scratch) -> bool`, and its data.

    It writes the `wanted` terms of the error of `matrix[target, feature]`. It may instead return
    False once they are sure to add up to more than `limit`.
    """

    code: Any
    data: Struct
    separable: bool  # one term per target concept, or else a single term
    scratch: int = 0  # how many floats of working space it needs
    gradient: Gradient | None = None  # of the error, as [target, feature], from `data` and `matrix`


def compile_kernel(score: Callable[..., bool], data: type[Struct]) -> Any:
    """Machine code for a `Kernel` whose first argument is a struct of the class `data`."""
    arguments = map(numba_type, (data, Matrix32, Integers, float, Vector, Vector32))
    return compile_cached(score, partial(numba.cfunc, types.int64(*arguments)))


@intrinsic
def call_kernel(_: Any, address: Any, arguments: Any) -> Any:
    """Call the kernel at `address` with a tuple of arguments."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        given = [builder.extract_value(values[1], i) for i in range(len(arguments))]
        signature = ir.FunctionType(ir.IntType(64), [value.type for value in given])
        return builder.call(builder.inttoptr(values[0], signature.as_pointer()), given)

    return types.int64(address, arguments), emit
