"""The form in which one finished run travels from a worker and is kept in the run store."""

from typing import NamedTuple

import msgpack
import numpy as np

from fcmlab.dtypes import Floats


class Record(NamedTuple):
    """The named numbers and arrays that a run left, and the `this_platform()` that computed it."""

    numbers: dict[str, float]
    arrays: dict[str, Floats]
    platform: str

    def pack(self) -> bytes:
        """The record as MessagePack bytes, with arrays as little-endian float64."""
        numbers = {name: float(value) for name, value in self.numbers.items()}
        arrays = {
            name: (array.shape, array.astype("<f8").tobytes())
            for name, array in self.arrays.items()
        }
        return bytes(msgpack.packb((numbers, arrays, self.platform)))

    @classmethod
    def unpack(cls, packed: bytes) -> "Record":
        """The reverse of `pack`. The arrays are read-only views."""
        numbers, raw, platform = msgpack.unpackb(packed)
        arrays = {name: np.ndarray(shape, "<f8", data) for name, (shape, data) in raw.items()}
        return cls(numbers, arrays, platform)
