"""exp, log and sine for compiled code, with the same bits on every CPU, unlike the C library's.

They use IEEE arithmetic alone and have no branches, so loops over them vectorise. Each has a
relative error of about 1e-15.
"""

from math import factorial
from typing import Any

import numpy as np
from numba import types

from fcmlab.kernels.jit.compiling import intrinsic, jitable

LN2 = 0.6931471805599453
# ln 2 in two parts. The head has so few bits that its product with any exponent is exact.
LN2_HEAD = 726817 / 2**20
LN2_TAIL = 4.7493250390316726e-07
ROUNDER = 1.5 * 2**52  # adding it leaves the nearest integer in the low bits
SQRT_HALF_BITS = 0x3FE6A09E667F3BCD

EXP_SERIES = tuple(1 / factorial(n) for n in range(12, -1, -1))
ATANH_SERIES = tuple(1 / n for n in range(19, 0, -2))
SINE_SERIES = tuple((-1) ** (n // 2) / factorial(n) for n in range(19, 0, -2))


@intrinsic
def scalar_fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """Fused multiply-add of three float64 numbers: `a * b + c`, rounded once."""
    number = types.float64
    return number(number, number, number), lambda _, builder, __, values: builder.fma(*values)


@jitable
def _horner(coefficients: tuple[float, ...], x: float) -> float:
    """The polynomial with these coefficients, the highest power first, at `x`."""
    total = 0.0
    for coefficient in coefficients:
        total = scalar_fma(total, x, coefficient)
    return total


@jitable
def exp(x: float) -> float:
    """e to the power `x`, which is first clipped to ±700."""
    x = min(max(x, -700.0), 700.0)
    rounded = x * (1 / LN2) + ROUNDER
    whole = rounded - ROUNDER
    scale = np.int64((np.float64(rounded).view(np.int64) + 1023) << 52).view(np.float64)
    return _horner(EXP_SERIES, x - whole * LN2_HEAD - whole * LN2_TAIL) * float(scale)


@jitable
def log(x: float) -> float:
    """The natural logarithm of a positive `x` that is not subnormal."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - SQRT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    ratio = (mantissa - 1) / (mantissa + 1)
    return float(np.int32(exponent) * LN2 + 2 * ratio * _horner(ATANH_SERIES, ratio * ratio))


@jitable
def sine(x: float) -> float:
    """The sine of an `x` within ±π/2."""
    return x * _horner(SINE_SERIES, x * x)


@jitable
def interpolate_geometric(first: float, last: float, progress: float) -> float:
    """Geometric interpolation: `first` at `progress` 0, and `last` at `progress` 1."""
    return first * exp(progress * log(last / first))
