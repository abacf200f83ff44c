"""An explicit vector type for compiled code.

LLVM maps a vector to whatever registers the CPU has, and every lane sees the same IEEE operations
in the same order, so the bits do not depend on the CPU. Sums run over `LANES` lanes in sample
order, whatever the width of the vectors that feed them.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from fcmlab.kernels.jit.compiling import CPU_FEATURES, Vector32, intrinsic, jitable

LANES = 16
# The rows of a tile and the float32 values in each, which fill half of the CPU's vector registers.
TILE, WIDTH = (4, 64) if "+avx512f" in CPU_FEATURES else (2, 32)
INDEX = ir.IntType(32)

Lanes = Any  # as Python's type checker sees a vector


class LanesType(types.Type):  # type: ignore[misc]
    """numba's type for a vector of `width` numbers."""

    def __init__(self, width: int, scalar: Any = types.float32) -> None:
        self.width, self.scalar = width, scalar
        super().__init__(f"{scalar}x{width}")

    @property
    def llvm(self) -> Any:
        single = self.scalar == types.float32
        return ir.VectorType(ir.FloatType() if single else ir.DoubleType(), self.width)


register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.llvm))


def _pick(builder: Any, vector: Any, lanes: Any) -> Any:
    """A vector of the given lanes of `vector`."""
    mask = ir.Constant(ir.VectorType(INDEX, len(lanes)), list(lanes))
    return builder.shuffle_vector(vector, vector, mask)


def _widen(context: Any, builder: Any, value: Any, kind: Any, wide: LanesType) -> Any:
    """A vector as it is, or a scalar in every lane."""
    if isinstance(kind, LanesType):
        return value
    scalar = context.cast(builder, value, kind, wide.scalar)
    single = builder.insert_element(wide.llvm(ir.Undefined), scalar, INDEX(0))
    return _pick(builder, single, [0] * wide.width)


def _llvm(builder: Any, name: str, *operands: Any) -> Any:
    """Call LLVM's lane-by-lane function of this name, such as sqrt."""
    kind = operands[0].type
    return _call(
        builder, f"llvm.{name}.v{kind.count}{kind.element.intrinsic_name}", kind, *operands
    )


def _lanewise(kinds: tuple[Any, ...], operation: Any) -> Any:
    """The signature and code of `operation(builder, *vectors)`; scalars are widened."""
    result = next(kind for kind in kinds if isinstance(kind, LanesType))

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        pairs = zip(values, kinds, strict=True)
        return operation(builder, *(_widen(context, builder, *p, result) for p in pairs))

    return result(*kinds), emit


def _define(symbol: Any, operation: Any) -> None:
    """Give a Python operator its meaning for two vectors, or a vector and a float."""

    def typer(a: Any, b: Any) -> Any:
        return next((kind for kind in (a, b) if isinstance(kind, LanesType)), None)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _lanewise(signature.args, operation)[1](context, builder, signature, values)

    type_callable(symbol)(lambda _: typer)
    for kinds in ((LanesType, LanesType), (LanesType, types.Float), (types.Float, LanesType)):
        lower_builtin(symbol, *kinds)(emit)


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a b + c, rounded once."""
    return _lanewise((a, b, c), lambda builder, *operands: _llvm(builder, "fma", *operands))


@intrinsic
def fms(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a b - c, rounded once."""
    return _lanewise((a, b, c), lambda ops, a, b, c: _llvm(ops, "fma", a, b, ops.fneg(c)))


@intrinsic
def minimum(_: Any, a: Any, b: Any) -> Any:
    return _lanewise((a, b), lambda ops, a, b: ops.select(ops.fcmp_ordered("<", a, b), a, b))


@intrinsic
def maximum(_: Any, a: Any, b: Any) -> Any:
    return _lanewise((a, b), lambda ops, a, b: ops.select(ops.fcmp_ordered(">", a, b), a, b))


@intrinsic
def absolute(_: Any, a: Any) -> Any:
    return _lanewise((a,), lambda builder, a: _llvm(builder, "fabs", a))


@intrinsic
def sqrt(_: Any, a: Any) -> Any:
    return _lanewise((a,), lambda builder, a: _llvm(builder, "sqrt", a))


@intrinsic
def reciprocal(_: Any, a: Any) -> Any:
    """1 / a with half the divisions, which are slow: lanes pair up, and 1 / x is y / (x y)."""

    def divide(builder: Any, vector: Any) -> Any:
        lanes = range(a.width)
        partners = _pick(builder, vector, [lane ^ LANES for lane in lanes])
        firsts = [lane for lane in lanes if not lane & LANES]
        products = builder.fmul(_pick(builder, vector, firsts), _pick(builder, partners, firsts))
        shared = builder.fdiv(products.type([1.0] * len(firsts)), products)
        spread = _pick(builder, shared, [firsts.index(lane & ~LANES) for lane in lanes])
        return builder.fmul(partners, spread)

    return _lanewise((a,), divide)


@intrinsic
def low_bits_as_exponent(_: Any, a: Any) -> Any:
    """The float whose exponent field holds the lowest bits of `a`."""

    def shift(builder: Any, vector: Any) -> Any:
        integers = ir.VectorType(INDEX, a.width)
        bits = builder.shl(builder.bitcast(vector, integers), integers([23] * a.width))
        return builder.bitcast(bits, vector.type)

    return _lanewise((a,), shift)


def _address(context: Any, builder: Any, kind: Any, array: Any, offset: Any, vector: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), vector.llvm.as_pointer())


@jitable
def aligned(memory: Vector32) -> Vector32:
    """`memory` from its first cache line on, which drops fewer than `LANES` values."""
    return memory[-np.int64(memory.ctypes.data) % 64 // 4 :]


@intrinsic
def zeros(_: Any, width: Any) -> Any:
    vector = LanesType(width.literal_value)
    return vector(width), lambda *_: vector.llvm([0.0] * vector.width)


@intrinsic
def load(_: Any, array: Any, offset: Any, width: Any) -> Any:
    """`width` values from a flat `offset`, with no bounds check. A vector gives its width."""
    count = width.width if isinstance(width, LanesType) else width.literal_value
    vector = LanesType(count, array.dtype)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        address = _address(context, builder, array, values[0], values[1], vector)
        return builder.load(address, align=4, typ=vector.llvm)

    return vector(array, types.intp, width), emit


@intrinsic
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    """Write `vector` at a flat `offset`, with no bounds check."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        address = _address(context, builder, array, values[0], values[1], vector)
        builder.store(values[2], address, align=4)

    return types.void(array, types.intp, vector), emit


def _masked(
    context: Any, builder: Any, kind: Any, values: Any, vector: LanesType
) -> tuple[Any, Any, Any]:
    """The address, alignment and mask with which LLVM moves the first lanes of a vector."""
    array, offset, count = values[:3]
    numbers = ir.VectorType(INDEX, vector.width)
    first = builder.insert_element(numbers(ir.Undefined), builder.trunc(count, INDEX), INDEX(0))
    counts = _pick(builder, first, [0] * vector.width)
    mask = builder.icmp_signed("<", numbers(list(range(vector.width))), counts)
    return _address(context, builder, kind, array, offset, vector), INDEX(4), mask


def _call(builder: Any, name: str, result: Any, *operands: Any) -> Any:
    signature = ir.FunctionType(result, [operand.type for operand in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), operands)


@intrinsic
def load_first(_: Any, array: Any, offset: Any, count: Any) -> Any:
    """`count` float32 values from `offset`, at most `LANES`. The other lanes are 0."""
    vector = LanesType(LANES)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        operands = *_masked(context, builder, array, values, vector), vector.llvm([0.0] * LANES)
        return _call(builder, f"llvm.masked.load.v{LANES}f32.p0", vector.llvm, *operands)

    return vector(array, types.intp, types.intp), emit


@intrinsic
def store_first(_: Any, array: Any, offset: Any, count: Any, vector: Any) -> Any:
    """Write the first `count` lanes of what `load_first` gave."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        operands = values[3], *_masked(context, builder, array, values, vector)
        _call(builder, f"llvm.masked.store.v{LANES}f32.p0", ir.VoidType(), *operands)

    return types.void(array, types.intp, types.intp, vector), emit


@intrinsic
def differ(_: Any, a: Any, b: Any) -> Any:
    """Whether the two differ in any lane."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_unordered("!=", *values), ir.IntType(a.width))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(a, b), emit


def _folded(total: Any, factors: tuple[Any, ...], step: Any) -> Any:
    """The signature and code that apply `step` to `total` for every `LANES` lanes of `factors`."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        result = values[0]
        for first in range(0, factors[0].width, LANES):
            parts = [_pick(builder, value, range(first, first + LANES)) for value in values[1:]]
            result = step(builder, *parts, result)
        return result

    return total(total, *factors), emit


@intrinsic
def add_products(_: Any, total: Any, a: Any, b: Any) -> Any:
    """`total` plus a b, taking `LANES` lanes at a time."""
    return _folded(total, (a, b), lambda builder, *operands: _llvm(builder, "fma", *operands))


@intrinsic
def add_lanes(_: Any, total: Any, a: Any) -> Any:
    """`total` plus `a`, taking `LANES` lanes at a time."""
    return _folded(total, (a,), ir.IRBuilder.fadd)


@intrinsic
def lane_sum(_: Any, vector: Any) -> Any:
    """The sum of the lanes, by halves."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        total, half = values[0], vector.width // 2
        while half:
            low, high = range(half), range(half, 2 * half)
            total = builder.fadd(_pick(builder, total, low), _pick(builder, total, high))
            half //= 2
        return builder.fpext(builder.extract_element(total, INDEX(0)), ir.DoubleType())

    return types.float64(vector), emit
