"""How far the runs have got: a bar on a terminal, and plain lines in the log."""

import logging
import sys
import time
from datetime import timedelta

from fcmlab.study.execution.schedule import Schedule

log = logging.getLogger(__name__)


class Progress:
    """Shows how many runs are done and how long the rest should take.

    Lines come every 5 s at first, and more rarely as the study goes on.
    """

    def __init__(self) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, TextColumn
        from rich.progress import Progress as Bar

        self.started = self.last_line = time.monotonic()
        self.bar = Bar(
            BarColumn(),
            TextColumn("{task.description}"),
            console=Console(stderr=True),
            auto_refresh=False,
            transient=True,
            disable=not sys.stderr.isatty(),
        )
        self.task = self.bar.add_task("starting workers")

    def __enter__(self) -> "Progress":
        self.bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self.bar.disable:
            self.bar.stop()

    def show(self, done: int, total: int, schedule: Schedule, cores: int, queued: int) -> None:
        """Update the bar, and log a line if one is due.

        `done` and `total` count runs, `cores` the connected cores, and `queued` the jobs that wait.
        """
        left = schedule.seconds_left
        line = f"{done:,} of {total:,} runs"
        if cores:
            line += f", {cores} at a time, about {timedelta(seconds=round(left / cores))} left"
        if queued or not cores:
            line += f", jobs in the queue: {queued}" if queued else ", waiting for workers"
        spent = schedule.seconds_spent
        self.bar.update(self.task, description=line, completed=spent, total=spent + left + 1e-9)
        self.bar.refresh()
        now = time.monotonic()
        if now - self.last_line > max(5, (now - self.started) / 20):
            self.last_line = now
            log.log(logging.INFO if self.bar.disable else logging.DEBUG, "%s", line)
