"""Numbering groups by their size, for a map's attractors and for groups of participants."""

import numpy as np

from fcmlab.dtypes import Integers


def renumber_by_size(groups: Integers) -> Integers:
    """Each item's group number, renumbered by size: 1 is the largest group, 2 the next, and so on.

    `groups` holds each item's group, numbered from 0. Groups of equal size keep their order.
    """
    largest_first = np.argsort(-np.bincount(groups), kind="stable")
    return 1 + np.argsort(largest_first)[groups]
