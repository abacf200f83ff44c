"""How far the runs have got: a bar on a terminal, and plain lines in the log."""

import logging
import sys
import time
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from fcmlab.study.schedule import Schedule

log = logging.getLogger(__name__)


class Terminal(logging.Handler):
    """Looks `sys.stderr` up for each line, since the bar swaps it to stay below the lines."""

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):  # a closed terminal must not stop the tidying
            print(self.format(record), file=sys.stderr, flush=True)


def start_log(file: Path | None = None) -> None:
    """Send fcmlab's messages to the terminal, and with more detail to `file`."""
    logger = logging.getLogger("fcmlab")
    logger.handlers, logger.propagate = [Terminal(logging.INFO)], False
    logger.setLevel(logging.DEBUG)
    if file:
        logger.addHandler(handler := logging.FileHandler(file, encoding="utf-8"))
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))


class Progress:
    """Lines come every 5 s at first, and more rarely as the study goes on."""

    def __init__(self) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, TextColumn
        from rich.progress import Progress as Bar

        self.started = self.told = time.monotonic()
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
        if now - self.told > max(5, (now - self.started) / 20):
            self.told = now
            log.log(logging.INFO if self.bar.disable else logging.DEBUG, "%s", line)
