"""Reading the finished runs of one problem in batches, each small enough to hold in memory."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fcmlab.kinds.task import Layout, Stacked
from fcmlab.study.storage.blocks import BLOCK_VALUES, blocks

ReadPart = Callable[[str, tuple[slice, ...]], NDArray[Any] | None]
"""Gives a part of one problem's array of that name, or None if no such array is stored.

The part has a slice for the algorithms, the seeds, and each of the array's own dimensions.
"""


class RunBatch(NamedTuple):
    """Some finished runs of one problem."""

    cells: list[list[int]]
    """For each run, the positions of its algorithm and of its seed."""
    outputs: Stacked


def run_batches(finished: NDArray[np.bool_], layout: Layout, read: ReadPart) -> Iterator[RunBatch]:
    """Yield in batches the runs that are true in `finished`, an (algorithm, seed) mask.

    Each batch has the outputs that `layout` names, fetched by `read`; one that is not stored is
    NaN.
    """
    largest = max((math.prod(dimensions.values()) for dimensions in layout.values()), default=1)
    for algorithms, seeds in blocks(finished.shape, BLOCK_VALUES // max(largest, 1)):
        chosen = finished[algorithms, seeds]
        cells = np.argwhere(chosen) + np.array([algorithms.start, seeds.start])
        if not len(cells):
            continue
        outputs = {}
        for name, dimensions in layout.items():
            part = read(name, (algorithms, seeds, *map(slice, dimensions.values())))
            if part is None:
                outputs[name] = np.full((len(cells), *dimensions.values()), np.nan)
            else:
                outputs[name] = part[chosen]
        yield RunBatch(cells.tolist(), outputs)
