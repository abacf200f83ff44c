"""Arrays that may be larger than memory: kept in a temporary file, and read in blocks."""

import math
import os
import tempfile
import weakref
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from xarray.backends import BackendArray
from xarray.core import indexing

from fcmlab.dtypes import Floats

BLOCK_VALUES = 2**18


def block_shape(shape: tuple[int, ...]) -> tuple[int, ...]:
    """The largest block that is contiguous in C order and has at most `BLOCK_VALUES` values."""
    block: list[int] = []
    for length in reversed(shape):
        block.insert(0, max(1, min(length, BLOCK_VALUES // math.prod(block))))
    return tuple(block)


def blocks(shape: tuple[int, ...]) -> Iterator[tuple[slice, ...]]:
    """The slices of each block of an array, in C order."""
    slices = (
        [slice(start, min(start + step, length)) for start in range(0, length, step)]
        for length, step in zip(shape, block_shape(shape), strict=True)
    )
    return product(*slices)


class DiskArray(BackendArray):
    """Float arrays of one shape, one in each cell of a grid. A cell is NaN until it is written."""

    def __init__(self, grid: tuple[int, ...], cell_shape: tuple[int, ...], folder: Path) -> None:
        self.shape, self.dtype = (*grid, *cell_shape), np.dtype(np.float64)
        self._cell_shape, self._cell_bytes = cell_shape, 8 * math.prod(cell_shape)
        self._written = np.zeros(grid, bool)
        self._file = tempfile.TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._file.truncate(max(1, self._written.size * self._cell_bytes))

    def write(self, cell: tuple[int, ...], values: Floats) -> None:
        """Store the array of one cell.

        Shorter `values` are padded with NaN.
        """
        padded = np.full(self._cell_shape, np.nan)
        padded[tuple(map(slice, np.shape(values)))] = values
        offset = int(np.ravel_multi_index(cell, self._written.shape)) * self._cell_bytes
        if os.pwrite(self._file.fileno(), padded.tobytes(), offset) < self._cell_bytes:
            raise OSError("the disk is full; make room, then run the same command again")
        self._written[cell] = True

    def read(self, key: tuple[Any, ...]) -> Floats:
        """A copy of a part. The file is mapped only briefly, so that its pages do not pile up."""
        values = np.memmap(self._file, self.dtype, "r", shape=self.shape)
        written = self._written.reshape(self._written.shape + (1,) * len(self._cell_shape))
        return np.where(np.broadcast_to(written, self.shape)[key], values[key], np.nan)

    def lazy(self) -> indexing.LazilyIndexedArray:
        """A wrapper for an xarray variable's data, which reads only what is selected."""
        return indexing.LazilyIndexedArray(self)

    def __getitem__(self, key: indexing.ExplicitIndexer) -> Any:
        support = indexing.IndexingSupport.BASIC
        return indexing.explicit_indexing_adapter(key, self.shape, support, self.read)
