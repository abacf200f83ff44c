"""A SIMD vector type for compiled code, with its arithmetic, loads and stores.

A vector holds a fixed number of floats, its lanes. `+`, `-`, `*`, `/` and the functions here act on
each lane, and a plain float stands for a vector with that value in every lane. LLVM maps a vector
to whatever registers the CPU has, and every lane sees the same IEEE operations in the same order,
so the bits do not depend on the CPU. Sums are kept in `LANES` lanes, whatever the width of the
vectors that are added to them.

The `@intrinsic` functions generate LLVM IR, and work in compiled code alone. Their docstrings
describe the generated code, and callers leave out the first parameter, numba's typing context. In
the private functions, `kind` is a numba type and `builder` is llvmlite's IR builder.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from fcmlab.kernels.jit.compiling import CPU_FEATURES, Vector32, intrinsic, jitable

LANES = 16  # the float32 values in one AVX-512 register, or in one cache line
# A tile is the part of a matrix product that is kept in registers: TILE vectors of WIDTH float32
# values, which fill half of the CPU's vector registers.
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
        """The corresponding LLVM vector type."""
        single = self.scalar == types.float32
        return ir.VectorType(ir.FloatType() if single else ir.DoubleType(), self.width)


register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.llvm))


def _shuffle(builder: Any, vector: Any, lanes: Any) -> Any:
    """Emit a vector of the elements of `vector` at the indices `lanes`, which may repeat."""
    mask = ir.Constant(ir.VectorType(INDEX, len(lanes)), list(lanes))
    return builder.shuffle_vector(vector, vector, mask)


def _broadcast(context: Any, builder: Any, value: Any, kind: Any, wide: LanesType) -> Any:
    """Emit a vector of type `wide` with the scalar `value` in every lane. A vector is unchanged."""
    if isinstance(kind, LanesType):
        return value
    scalar = context.cast(builder, value, kind, wide.scalar)
    single = builder.insert_element(wide.llvm(ir.Undefined), scalar, INDEX(0))
    return _shuffle(builder, single, [0] * wide.width)


def _call_lanewise(builder: Any, name: str, *operands: Any) -> Any:
    """Emit a call to the LLVM intrinsic `llvm.<name>`, such as sqrt, on vectors of one type."""
    kind = operands[0].type
    return _call_llvm(
        builder, f"llvm.{name}.v{kind.count}{kind.element.intrinsic_name}", kind, *operands
    )


def _lanewise(kinds: tuple[Any, ...], operation: Any) -> Any:
    """The signature and code generator of an intrinsic that applies `operation` to each lane.

    `kinds` are the argument types. `operation(builder, *vectors)` gets scalars broadcast to
    vectors.
    """
    result = next(kind for kind in kinds if isinstance(kind, LanesType))

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        vectors = [
            _broadcast(context, builder, value, kind, result)
            for value, kind in zip(values, kinds, strict=True)
        ]
        return operation(builder, *vectors)

    return result(*kinds), emit


def _define_operator(symbol: Any, operation: Any) -> None:
    """Make the operator `symbol` emit `operation`, for two vectors or a vector and a float."""

    def typer(a: Any, b: Any) -> Any:
        """The result's type: that of the first vector operand, or None if neither is a vector."""
        return next((kind for kind in (a, b) if isinstance(kind, LanesType)), None)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        _, generate = _lanewise(signature.args, operation)
        return generate(context, builder, signature, values)

    type_callable(symbol)(lambda _: typer)
    for kinds in ((LanesType, LanesType), (LanesType, types.Float), (types.Float, LanesType)):
        lower_builtin(symbol, *kinds)(emit)


_define_operator(operator.add, ir.IRBuilder.fadd)
_define_operator(operator.sub, ir.IRBuilder.fsub)
_define_operator(operator.mul, ir.IRBuilder.fmul)
_define_operator(operator.truediv, ir.IRBuilder.fdiv)


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """Fused multiply-add: `a * b + c` in each lane, rounded once."""
    return _lanewise(
        (a, b, c), lambda builder, *operands: _call_lanewise(builder, "fma", *operands)
    )


@intrinsic
def fms(_: Any, a: Any, b: Any, c: Any) -> Any:
    """Fused multiply-subtract: `a * b - c` in each lane, rounded once."""
    return _lanewise(
        (a, b, c), lambda builder, a, b, c: _call_lanewise(builder, "fma", a, b, builder.fneg(c))
    )


@intrinsic
def minimum(_: Any, a: Any, b: Any) -> Any:
    """The smaller of `a` and `b` in each lane; `b` if either is NaN."""
    return _lanewise(
        (a, b), lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b)
    )


@intrinsic
def maximum(_: Any, a: Any, b: Any) -> Any:
    """The larger of `a` and `b` in each lane; `b` if either is NaN."""
    return _lanewise(
        (a, b), lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b)
    )


@intrinsic
def absolute(_: Any, a: Any) -> Any:
    """The absolute value of each lane."""
    return _lanewise((a,), lambda builder, a: _call_lanewise(builder, "fabs", a))


@intrinsic
def sqrt(_: Any, a: Any) -> Any:
    """The square root of each lane."""
    return _lanewise((a,), lambda builder, a: _call_lanewise(builder, "sqrt", a))


@intrinsic
def reciprocal(_: Any, a: Any) -> Any:
    """`1 / a` in each lane, with one division for every two lanes, as divisions are slow.

    Lanes that lie `LANES` apart form a pair (x, y), and 1 / x is taken as y / (x y). So the width
    must be a multiple of 2 `LANES`, and x y must not overflow.
    """

    def divide(builder: Any, vector: Any) -> Any:
        lanes = range(a.width)
        partners = _shuffle(builder, vector, [lane ^ LANES for lane in lanes])
        firsts = [lane for lane in lanes if not lane & LANES]
        products = builder.fmul(
            _shuffle(builder, vector, firsts), _shuffle(builder, partners, firsts)
        )
        inverses = builder.fdiv(products.type([1.0] * len(firsts)), products)
        for_both = _shuffle(builder, inverses, [firsts.index(lane & ~LANES) for lane in lanes])
        return builder.fmul(partners, for_both)

    return _lanewise((a,), divide)


@intrinsic
def low_bits_as_exponent(_: Any, a: Any) -> Any:
    """Shift the bits of each float32 lane left by 23, from the mantissa into the exponent.

    If the low bits hold the integer n + 127, the result is 2 to the power n.
    """

    def shift(builder: Any, vector: Any) -> Any:
        integers = ir.VectorType(INDEX, a.width)
        bits = builder.shl(builder.bitcast(vector, integers), integers([23] * a.width))
        return builder.bitcast(bits, vector.type)

    return _lanewise((a,), shift)


def _vector_pointer(
    context: Any, builder: Any, kind: Any, array: Any, offset: Any, vector: Any
) -> Any:
    """Emit a pointer to a vector of type `vector` at the flat index `offset` of `array`.

    `kind` is the array's type.
    """
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), vector.llvm.as_pointer())


@jitable
def aligned_view(memory: Vector32) -> Vector32:
    """`memory` from its first value that starts a cache line; fewer than `LANES` are skipped."""
    return memory[-np.int64(memory.ctypes.data) % 64 // 4 :]


@intrinsic
def zeros(_: Any, width: Any) -> Any:
    """A float32 vector of zeros. `width` must be a compile-time constant."""
    vector = LanesType(width.literal_value)
    return vector(width), lambda *_: vector.llvm([0.0] * vector.width)


@intrinsic
def load(_: Any, array: Any, offset: Any, width: Any) -> Any:
    """A vector of `width` values from the flat index `offset` of `array`, with no bounds check.

    `width` is a compile-time constant, or another vector whose width is to be matched.
    """
    count = width.width if isinstance(width, LanesType) else width.literal_value
    vector = LanesType(count, array.dtype)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        address = _vector_pointer(context, builder, array, values[0], values[1], vector)
        return builder.load(address, align=4, typ=vector.llvm)

    return vector(array, types.intp, width), emit


@intrinsic
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    """Write `vector` at the flat index `offset` of `array`, with no bounds check."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        address = _vector_pointer(context, builder, array, values[0], values[1], vector)
        builder.store(values[2], address, align=4)

    return types.void(array, types.intp, vector), emit


def _masked_operands(
    context: Any, builder: Any, kind: Any, values: Any, vector: LanesType
) -> tuple[Any, Any, Any]:
    """Emit the pointer, alignment and mask that LLVM's masked load and store take.

    `values` starts with the array, the offset and the count of lanes that the mask lets through.
    """
    array, offset, count = values[:3]
    numbers = ir.VectorType(INDEX, vector.width)
    first = builder.insert_element(numbers(ir.Undefined), builder.trunc(count, INDEX), INDEX(0))
    counts = _shuffle(builder, first, [0] * vector.width)
    mask = builder.icmp_signed("<", numbers(list(range(vector.width))), counts)
    return _vector_pointer(context, builder, kind, array, offset, vector), INDEX(4), mask


def _call_llvm(builder: Any, name: str, result: Any, *operands: Any) -> Any:
    """Emit a call to the LLVM function `name`, of return type `result`, declaring it if need be."""
    signature = ir.FunctionType(result, [operand.type for operand in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), operands)


@intrinsic
def load_first(_: Any, array: Any, offset: Any, count: Any) -> Any:
    """A vector of `LANES` lanes: `count` float32 values from `array[offset:]`, and then zeros."""
    vector = LanesType(LANES)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        operands = (
            *_masked_operands(context, builder, array, values, vector),
            vector.llvm([0.0] * LANES),
        )
        return _call_llvm(builder, f"llvm.masked.load.v{LANES}f32.p0", vector.llvm, *operands)

    return vector(array, types.intp, types.intp), emit


@intrinsic
def store_first(_: Any, array: Any, offset: Any, count: Any, vector: Any) -> Any:
    """Write the first `count` of the `LANES` lanes of `vector` to `array[offset:]`."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        operands = values[3], *_masked_operands(context, builder, array, values, vector)
        _call_llvm(builder, f"llvm.masked.store.v{LANES}f32.p0", ir.VoidType(), *operands)

    return types.void(array, types.intp, types.intp, vector), emit


@intrinsic
def any_unequal(_: Any, a: Any, b: Any) -> Any:
    """Whether the vectors `a` and `b` are unequal in any lane."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_unordered("!=", *values), ir.IntType(a.width))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(a, b), emit


def _accumulate(total: Any, factors: tuple[Any, ...], step: Any) -> Any:
    """The signature and code generator of an intrinsic that accumulates wide vectors in `total`.

    `total` and `factors` are types. The factors are cut into parts of `LANES` lanes, and for each
    part in order, `step(builder, *parts, total)` gives the new total.
    """

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        result = values[0]
        for first in range(0, factors[0].width, LANES):
            parts = [_shuffle(builder, value, range(first, first + LANES)) for value in values[1:]]
            result = step(builder, *parts, result)
        return result

    return total(total, *factors), emit


@intrinsic
def add_products(_: Any, total: Any, a: Any, b: Any) -> Any:
    """`total + a * b`, where `total` has `LANES` lanes.

    Wider `a` and `b` are cut into parts of `LANES` lanes, whose products are all added, in order.
    """
    return _accumulate(
        total, (a, b), lambda builder, *operands: _call_lanewise(builder, "fma", *operands)
    )


@intrinsic
def add_lanes(_: Any, total: Any, a: Any) -> Any:
    """`total + a`, where `total` has `LANES` lanes.

    A wider `a` is cut into parts of `LANES` lanes, which are all added, in order.
    """
    return _accumulate(total, (a,), ir.IRBuilder.fadd)


@intrinsic
def lane_sum(_: Any, vector: Any) -> Any:
    """The sum of a float32 vector's lanes, added pairwise and returned as a float64."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        total = values[0]
        half = vector.width // 2
        while half:
            low, high = range(half), range(half, 2 * half)
            total = builder.fadd(_shuffle(builder, total, low), _shuffle(builder, total, high))
            half //= 2
        return builder.fpext(builder.extract_element(total, INDEX(0)), ir.DoubleType())

    return types.float64(vector), emit
