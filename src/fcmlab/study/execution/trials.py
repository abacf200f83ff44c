"""Tuning one algorithm: which settings (trials) it tries, round by round, and which one wins.

Half of the trials cover the ranges as a Latin hypercube. The rest move around the best so far, in
three rounds of shrinking steps. Only Python's own generator and rounded values are used, so the
same scores lead to the same trials on any machine, and an audit can replay them.
"""

import math
import random
from collections.abc import Mapping
from typing import Any

import numpy as np

from fcmlab.dtypes import Floats
from fcmlab.kinds.descriptions import Measure
from fcmlab.study.config.tune import Span

STEPS = (0.3, 0.2, 0.1)  # the longest move in each later round, as a fraction of each range
SMALLEST = 1e-12  # smaller values enter a geometric mean as this


def round_sizes(trials: int) -> list[int]:
    """How many trials each round holds: half, but at least 2, and then the rest in three rounds.

    Rounds that would be empty are left out.
    """
    first = max(2, math.ceil(trials / 2))
    each, extra = divmod(trials - first, len(STEPS))
    later = [each + 1] * extra + [each] * (len(STEPS) - extra)
    return [first, *(size for size in later if size > 0)]


def trial_score(values: Floats, measure: Measure) -> float:
    """A trial's score: the geometric mean of `values`, which are the measure of each of its runs.

    It is the plain mean if higher is better or any value is negative. NaN values are skipped, and
    the score is NaN if all are.
    """
    known = values[~np.isnan(values)].tolist()
    if not known:
        return math.nan
    if measure.direction == "higher" or min(known) < 0:
        mean = math.fsum(known) / len(known)
    else:
        floor = max(measure.resolution, SMALLEST)
        mean = math.exp(math.fsum(math.log(max(value, floor)) for value in known) / len(known))
    return float(f"{mean:.8g}")


class Trials:
    """The search for one algorithm's parameters: the settings tried so far, and their scores.

    Trial 0 is `start`, the algorithm's untuned parameters.
    """

    def __init__(
        self, spans: Mapping[str, Span], start: Mapping[str, Any], measure: Measure
    ) -> None:
        self.spans = dict(sorted(spans.items()))
        self.measure = measure
        self.settings: list[dict[str, Any]] = []
        self.measured: list[Floats] = []
        """The measure of each trial's runs, over (problem, seed)."""
        self.scores: list[float] = []
        self._start = {name: start[name] for name in self.spans}
        self._random = random.Random(0).random

    def propose(self, round_number: int, count: int) -> list[dict[str, Any]]:
        """Draw the `count` settings of the next round, append them to `settings`, and return them.

        Rounds count from 0, and round 0 opens with the untuned setting. All earlier trials must
        have been recorded.
        """
        if round_number == 0:
            proposed = [self._start, *self._latin_hypercube(count - 1)]
        else:
            proposed = [self._near_best(STEPS[round_number - 1]) for _ in range(count)]
        self.settings += proposed
        return proposed

    def record(self, values: Floats) -> None:
        """Store and score the first unscored trial's `values`: its measure, as (problem, seed)."""
        self.measured.append(values)
        self.scores.append(trial_score(values, self.measure))

    @property
    def best(self) -> int:
        """The number of the trial with the best score; the earliest of equals."""
        scores = np.array(self.scores)
        losses = -scores if self.measure.direction == "higher" else scores
        return int(np.argmin(np.where(np.isnan(losses), np.inf, losses)))

    def _latin_hypercube(self, count: int) -> list[dict[str, Any]]:
        """`count` random settings, with each parameter once in each 1/count of its range."""
        settings: list[dict[str, Any]] = [{} for _ in range(count)]
        for name, span in self.spans.items():
            parts = sorted(range(count), key=lambda _: self._random())
            for setting, part in zip(settings, parts, strict=True):
                setting[name] = _value_at((part + self._random()) / count, span)
        return settings

    def _near_best(self, step: float) -> dict[str, Any]:
        """A random change of the best setting: each parameter moves up to `step` × its range."""
        best = self.settings[self.best]
        return {
            name: _value_at(_position_of(best[name], span) + step * (2 * self._random() - 1), span)
            for name, span in self.spans.items()
        }


def _value_at(position: float, span: Span) -> float:
    """The value at `position` along a range, which is clipped to 0 (low) to 1 (high).

    It is rounded to about three digits, or to an integer if the range is `whole`.
    """
    position = min(max(position, 0.0), 1.0)
    if span.log:
        value = span.low * (span.high / span.low) ** position
        rounded = float(f"{value:.3g}")
    else:
        value = span.low + (span.high - span.low) * position
        rounded = round(value, 3 - math.ceil(math.log10(span.high - span.low)))
    if span.whole:
        return min(max(round(value), math.ceil(span.low)), math.floor(span.high))
    return min(max(rounded, span.low), span.high)


def _position_of(value: Any, span: Span) -> float:
    """Where `value` lies along a range, from 0 to 1; 0.5 if it is no number, such as None."""
    if not isinstance(value, int | float):
        return 0.5
    inside = min(max(float(value), span.low), span.high)
    if span.log:
        return math.log(inside / span.low) / math.log(span.high / span.low)
    return (inside - span.low) / (span.high - span.low)
