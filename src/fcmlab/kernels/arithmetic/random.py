"""Random numbers with the same bits on every CPU and in every NumPy version.

The generator is SplitMix64 (Steele, Lea and Flood, 2014). Each output is a hash of a counter, so
a loop that fills an array vectorises.
"""

from typing import Annotated, Any, Self

import numpy as np
from numba import types
from numpy.typing import NDArray

from fcmlab.fingerprints import digest
from fcmlab.kernels.arithmetic.elementary import log, sine
from fcmlab.kernels.jit.compiling import Integers, Vector, Vector32, compiled, jitable
from fcmlab.kernels.jit.structs import Struct

STRIDE = np.uint64(0x9E3779B97F4A7C15)  # what each draw adds to the counter


@jitable
def mix64(z: np.uint64) -> np.uint64:
    """SplitMix64's hash of a 64-bit word."""
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@jitable
def _halves(word: np.uint64) -> tuple[np.uint32, np.uint32]:
    """The high and the low 32 bits of a 64-bit word."""
    return np.uint32(word >> np.uint64(32)), np.uint32(word)


class Random(Struct):
    """A stream of random numbers, for Python and for compiled code."""

    counter: Annotated[NDArray[np.uint64], types.uint64[::1]]

    @classmethod
    def seeded(cls, *content: Any) -> Self:
        """A stream whose seed is a hash of `content`."""
        return cls.of(counter=np.array([int(digest(*content)[:16], 16)], np.uint64))

    @compiled
    def uniform(self) -> float:
        """A uniform number in [0, 1)."""
        self.counter[0] += STRIDE
        return float(np.int64(mix64(self.counter[0]) >> np.uint64(11))) / 2**53

    @compiled
    def below(self, count: int) -> int:
        """A uniform whole number from 0 to `count` - 1."""
        return int(self.uniform() * count)

    def below_except(self, count: int, a: int, b: int = -1, c: int = -1) -> int:
        """A uniform whole number below `count`, drawn again until it is not `a`, `b` or `c`."""
        while True:
            drawn = self.below(count)
            if drawn != a and drawn != b and drawn != c:
                return drawn

    def weighted_index(self, cumulative: Vector) -> int:
        """An index, drawn in proportion to the weights whose running sum is `cumulative`."""
        mark = self.uniform() * cumulative[-1]
        index = 0
        for i in range(len(cumulative) - 1):
            if cumulative[i] <= mark:
                index += 1
        return index

    @compiled
    def uniforms(self, count: int) -> Vector32:
        """`count` uniform numbers in [0, 1), with 24 random bits each."""
        half = (count + 1) // 2
        counter = self.counter[0]
        values = np.empty(2 * half, np.float32)
        for i in range(half):
            counter += STRIDE
            high, low = _halves(mix64(counter))
            values[2 * i] = np.float32(np.int32(high >> 8)) * np.float32(2**-24)
            values[2 * i + 1] = np.float32(np.int32(low >> 8)) * np.float32(2**-24)
        self.counter[0] = counter
        return values[:count]

    @compiled
    def normals(self, count: int) -> Vector:
        """`count` standard normal numbers, by Box and Muller's transform."""
        values = np.empty(count)
        counter = self.counter[0]
        for i in range(count):
            counter += STRIDE
            high, low = _halves(mix64(counter))
            radius = np.sqrt(-2 * log((high + 0.5) / 2**32))
            values[i] = radius * sine(np.pi * ((low + 0.5) / 2**32 - 0.5))
        self.counter[0] = counter
        return values

    @compiled
    def permutation(self, count: int) -> Integers:
        """The numbers from 0 to `count` - 1 in random order, by Fisher and Yates's shuffle."""
        order = np.zeros(count, np.int64)
        for i in range(count):
            j = self.below(i + 1)
            order[i] = order[j]
            order[j] = i
        return order
