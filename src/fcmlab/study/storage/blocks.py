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


def block_shape(shape: tuple[int, ...], max_values: int = BLOCK_VALUES) -> tuple[int, ...]:
    """The shape of the largest block that is contiguous in C order and within `max_values`."""
    block: list[int] = []
    for length in reversed(shape):
        block.insert(0, max(1, min(length, max_values // math.prod(block))))
    return tuple(block)


def blocks(shape: tuple[int, ...], max_values: int = BLOCK_VALUES) -> Iterator[tuple[slice, ...]]:
    """Yield, in C order, the slices that cut an array of `shape` into blocks of `block_shape`."""
    slices_by_axis = []
    for length, step in zip(shape, block_shape(shape, max_values), strict=True):
        starts = range(0, length, step)
        slices_by_axis.append([slice(start, min(start + step, length)) for start in starts])
    return product(*slices_by_axis)


class DiskArray(BackendArray):
    """A temporary file with one float array for each cell of a grid, NaN until it is written."""

    def __init__(self, grid: tuple[int, ...], cell_shape: tuple[int, ...], folder: Path) -> None:
        self.shape = (*grid, *cell_shape)
        self.dtype = np.dtype(np.float64)
        self._cell_shape = cell_shape
        self._cell_bytes = self.dtype.itemsize * math.prod(cell_shape)
        self._written = np.zeros(grid, bool)
        self._file = tempfile.TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._file.truncate(max(1, self._written.size * self._cell_bytes))

    def write(self, cell: tuple[int, ...], values: Floats) -> None:
        """Store the array of one cell, padded with NaN along any dimension that is too short."""
        values = np.asarray(values, self.dtype)
        if values.shape != self._cell_shape:
            padded = np.full(self._cell_shape, np.nan)
            padded[tuple(map(slice, values.shape))] = values
            values = padded
        self._written[cell] = True
        position = 0  # in C order; `np.ravel_multi_index` takes longer than the write itself
        for index, length in zip(cell, self._written.shape, strict=True):
            position = position * length + index
        offset = position * self._cell_bytes
        if os.pwrite(self._file.fileno(), values.tobytes(), offset) < self._cell_bytes:
            raise OSError("the disk is full; make room, then run the same command again")

    def read(self, key: tuple[Any, ...]) -> Floats:
        """A copy of the part that `key`, a tuple of integers and slices, selects.

        The file is mapped only for this call, so that its pages do not pile up in memory.
        """
        values = np.memmap(self._file, self.dtype, "r", shape=self.shape)
        written = self._written.reshape(self._written.shape + (1,) * len(self._cell_shape))
        return np.where(np.broadcast_to(written, self.shape)[key], values[key], np.nan)

    def lazy(self) -> indexing.LazilyIndexedArray:
        """A wrapper for an xarray variable's data, which reads only what is selected."""
        return indexing.LazilyIndexedArray(self)

    def __getitem__(self, key: indexing.ExplicitIndexer) -> Any:
        """The values that xarray's `key` selects, read from the file."""
        support = indexing.IndexingSupport.BASIC
        return indexing.explicit_indexing_adapter(key, self.shape, support, self.read)
