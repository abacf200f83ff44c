"""Readable names for concepts, such as "high, falling"."""

from collections import Counter

import numpy as np

from fcmlab.encoding.options import Embedding
from fcmlab.kernels.jit.compiling import Matrix

EDGES = (-1.25, -0.4, 0.4, 1.25)  # between the words, in standard deviations
LEVELS = ("very low", "low", "medium", "high", "very high")
CHANGES = ("falling fast", "falling", "steady", "rising", "rising fast")


def name_concepts(centres: Matrix, points: Matrix, embedding: Embedding) -> tuple[str, ...]:
    """Each centre's level and change against those of `points`. Equal names get numbers."""
    words = [_words(centres[:, 0] - points[:, 0].mean(), points[:, 0], LEVELS)]
    if centres.shape[1] > 1:
        change, changes = (
            rows[:, 1] if embedding == "differences" else rows[:, 0] - rows[:, 1]
            for rows in (centres, points)
        )
        words.append(_words(change, changes, CHANGES))
    names = [", ".join(parts) for parts in zip(*words, strict=True)]
    counts = Counter(names)
    return tuple(
        f"{name} {names[: i + 1].count(name)}" if counts[name] > 1 else name
        for i, name in enumerate(names)
    )


def _words(offsets: Matrix, values: Matrix, words: tuple[str, ...]) -> list[str]:
    unit = np.abs(values).max() or 1.0  # squares of huge values would overflow
    spread = np.std(values / unit) * unit or unit
    return [words[k] for k in np.digitize(offsets / spread, EDGES)]
