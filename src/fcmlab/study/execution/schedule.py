"""Cutting a study's runs into batches: long runs first and alone, and short ones together."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Iterable

from fcmlab.study.execution.plan import Run

BATCH_SECONDS = 1.0
MIN_BATCH_SECONDS = 0.05
MAX_BATCH_PROBLEMS = 16


class Schedule:
    """The runs that Dask has not been given yet, and how long they should take.

    A run's `cost` is a rough guess at its seconds, which is corrected by the measured times.

    One run of each algorithm goes first, alone. So different workers compile different algorithms,
    and each algorithm's speed is known before most of its runs are put in batches.
    """

    def __init__(self, runs: Iterable[Run]) -> None:
        def rank(run: Run) -> tuple[int, int]:
            """A sort key: longest first, and runs of similar cost together by problem."""
            return -round(2 * math.log2(run.cost + 1e-9)), run.problem

        ordered = sorted(runs, key=rank)
        self._firsts = {run.algorithm: run for run in reversed(ordered)}
        self.waiting = deque(sorted(ordered, key=lambda run: not self._is_first(run)))
        self.unfinished = Counter(run.problem for run in ordered)
        """How many runs each problem has left."""
        self.left = len(ordered)
        self.seconds_spent, self.batches = 0.0, 0
        self._cost_left: defaultdict[int | None, float] = defaultdict(float)
        self._cost_done: defaultdict[int | None, float] = defaultdict(lambda: 1e-3)
        self._seconds: defaultdict[int | None, float] = defaultdict(lambda: 1e-3)
        for run in ordered:
            self._cost_left[run.algorithm] += run.cost

    @property
    def seconds_left(self) -> float:
        """The core-seconds that the unfinished runs should take."""
        costs = self._cost_left.items()
        return sum(cost * self._correction(algorithm) for algorithm, cost in costs)

    def take(self, cores: int) -> list[Run]:
        """Remove and return the next batch of waiting runs, for a cluster of that many `cores`.

        Batches shrink towards the end of the study, so that the cores finish together.
        """
        room = min(batch_seconds(cores), max(self.seconds_left / (4 * cores), MIN_BATCH_SECONDS))
        batch: list[Run] = []
        problems: set[int] = set()
        while self.waiting and room > 0 and len(problems) < MAX_BATCH_PROBLEMS:
            run = self.waiting.popleft()
            batch.append(run)
            problems.add(run.problem)
            room -= math.inf if self._is_first(run) else run.cost * self._correction(run.algorithm)
        self.batches += 1
        return batch

    def finish(self, run: Run, seconds: float) -> None:
        """Count a run as ended, and correct its algorithm's estimates by the `seconds` it took."""
        self.left -= 1
        self.seconds_spent += seconds
        self.unfinished[run.problem] -= 1
        self._cost_left[run.algorithm] -= run.cost
        self._cost_done[run.algorithm] += run.cost
        self._seconds[run.algorithm] += seconds

    def put_back(self, runs: list[Run]) -> None:
        """Put runs that were taken but not done back at the head of the line."""
        self.waiting.extendleft(reversed(runs))

    def _is_first(self, run: Run) -> bool:
        """Whether this is the one run of its algorithm that is sent ahead of the others, alone."""
        return self._firsts[run.algorithm] is run

    def _correction(self, algorithm: int | None) -> float:
        """The ratio of measured to estimated seconds over an algorithm's ended runs; 1 at first."""
        return self._seconds[algorithm] / self._cost_done[algorithm]


def batch_seconds(cores: int) -> float:
    """The seconds that a batch should take, so that `cores` finish at most 100 batches a second."""
    return max(BATCH_SECONDS, cores / 100)
