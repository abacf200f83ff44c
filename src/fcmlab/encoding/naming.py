"""Readable names for concepts, such as "high, falling"."""

from collections import Counter

import numpy as np

from fcmlab.dtypes import Floats
from fcmlab.encoding.splits import root_mean_square

THRESHOLDS = (-1.25, -0.4, 0.4, 1.25)  # between the words, in standard deviations
LEVELS = ("very low", "low", "medium", "high", "very high")
CHANGES = ("falling fast", "falling", "steady", "rising", "rising fast")


def name_concepts(centres: Floats, points: Floats) -> tuple[str, ...]:
    """Name each cluster centre by its level and its latest change, compared with `points`.

    A row of `centres` or `points` holds values of the series, the latest first, and not
    differences. Only the first two columns of `points` are read. Concepts that would share a name
    are told apart by their values, as in "high, falling (81 after 95)".
    """
    mean = points[:, 0].mean()
    words = [_choose_words(centres[:, 0] - mean, points[:, 0], LEVELS)]
    if centres.shape[1] > 1:
        words.append(
            _choose_words(centres[:, 0] - centres[:, 1], points[:, 0] - points[:, 1], CHANGES)
        )
    names = [", ".join(parts) for parts in zip(*words, strict=True)]
    for name, count in Counter(names).items():
        if count > 1:
            alike = [i for i, other in enumerate(names) if other == name]
            for i, values in zip(alike, _distinguishing_texts(centres[alike]), strict=True):
                names[i] = f"{name} ({values})"
    return tuple(names)


def _choose_words(offsets: Floats, values: Floats, words: tuple[str, ...]) -> list[str]:
    """One of the five `words` for each offset, by its size in standard deviations of `values`."""
    deviation = float(root_mean_square(values - values.mean())) or np.abs(values).max() or 1.0
    return [words[k] for k in np.digitize(offsets / deviation, THRESHOLDS)]


def _distinguishing_texts(centres: Floats) -> list[str]:
    """A text of each centre's values, with the fewest digits, from 2, that make all differ.

    A text has the first three values, or all of them if three do not tell the centres apart.
    """
    for digits in range(2, 18):
        for shown in (3, centres.shape[1]):
            texts = [_format_values(centre[:shown], digits) for centre in centres]
            if len(set(texts)) == len(texts):
                return texts
    return texts


def _format_values(values: Floats, digits: int) -> str:
    """A text such as "81 after 95, 90" for values, rounded to `digits` significant digits."""
    rounded = [float(f"{value:.{digits}g}") for value in values]
    latest, *earlier = (f"{value:.{max(digits, 6)}g}" for value in rounded)
    return f"{latest} after {', '.join(earlier)}" if earlier else latest
