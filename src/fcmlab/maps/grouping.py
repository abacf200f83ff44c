"""Numbering groups by their size, for a map's attractors and for groups of participants."""

import numpy as np

from fcmlab.dtypes import Integers


def renumber_by_size(groups: Integers) -> Integers:
    """Each item's group, renumbered from 1 for the largest. `groups` has numbers from 0."""
    largest_first = np.argsort(-np.bincount(groups), kind="stable")
    return 1 + np.argsort(largest_first)[groups]
