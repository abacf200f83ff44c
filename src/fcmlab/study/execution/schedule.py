"""The order of the runs: long ones first, and short ones in batches."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Iterable

from fcmlab.study.execution.plan import Run

BATCH_SECONDS = 1.0
LEAST_BATCH_SECONDS = 0.05
MAX_BATCH_PROBLEMS = 16
MAX_LOSSES = 5


class Schedule:
    """Runs wait here until a worker takes them. Measured times correct the rough costs."""

    def __init__(self, runs: Iterable[Run]) -> None:
        def rank(run: Run) -> tuple[int, int]:  # runs of like cost stay together, by problem
            return -round(2 * math.log2(run.cost + 1e-9)), run.problem

        self.waiting = deque(sorted(runs, key=rank))
        self.unfinished = Counter(run.problem for run in self.waiting)
        self.left = self.total = len(self.waiting)
        self.seconds_spent, self.batches = 0.0, 0
        self._losses: Counter[bytes] = Counter()
        self._cost_left: defaultdict[int | None, float] = defaultdict(float)
        self._cost_done: defaultdict[int | None, float] = defaultdict(lambda: 1e-3)
        self._seconds: defaultdict[int | None, float] = defaultdict(lambda: 1e-3)
        for run in self.waiting:
            self._cost_left[run.algorithm] += run.cost

    @property
    def seconds_left(self) -> float:
        """The core-seconds that the unfinished runs should take."""
        return sum(cost * self._pace(algorithm) for algorithm, cost in self._cost_left.items())

    def take(self, cores: int) -> list[Run]:
        """The next batch. Batches shrink towards the end, so that all cores finish together."""
        room = min(batch_seconds(cores), max(self.seconds_left / (2 * cores), LEAST_BATCH_SECONDS))
        batch: list[Run] = []
        problems: set[int] = set()
        while self.waiting and room > 0 and len(problems) < MAX_BATCH_PROBLEMS:
            run = self.waiting.popleft()
            batch.append(run)
            problems.add(run.problem)
            room -= run.cost * self._pace(run.algorithm)
        self.batches += bool(batch)
        return batch

    def finish(self, run: Run, seconds: float) -> None:
        self.left -= 1
        self.seconds_spent += seconds
        self.unfinished[run.problem] -= 1
        self._cost_left[run.algorithm] -= run.cost
        self._cost_done[run.algorithm] += run.cost
        self._seconds[run.algorithm] += seconds

    def put_back(self, runs: list[Run]) -> None:
        self.waiting.extendleft(reversed(runs))

    def lose(self, batch: list[Run]) -> list[Run]:
        """Put back a batch whose worker vanished. Its first run takes the blame, and is returned
        instead once it has had all its tries."""
        self._losses[batch[0].key] += 1
        hopeless = batch[:1] if self._losses[batch[0].key] >= MAX_LOSSES else []
        self.put_back(batch[len(hopeless) :])
        return hopeless

    def _pace(self, algorithm: int | None) -> float:
        return self._seconds[algorithm] / self._cost_done[algorithm]


def batch_seconds(cores: int) -> float:
    """Long enough that the scheduler sees at most a hundred batches a second."""
    return max(BATCH_SECONDS, cores / 100)
