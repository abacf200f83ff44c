"""Where fcmlab's messages go while it runs a study."""

import logging
import sys
from contextlib import suppress
from pathlib import Path


class TerminalHandler(logging.Handler):
    """Prints log records above the progress bar.

    Looks `sys.stderr` up for each line, since the bar swaps it to stay below the lines.
    """

    def emit(self, record: logging.LogRecord) -> None:
        """Print the record to the current `sys.stderr`, ignoring a terminal that has closed."""
        with suppress(OSError):  # a closed terminal must not stop the cleanup
            print(self.format(record), file=sys.stderr, flush=True)


def start_log(file: Path | None = None) -> None:
    """Send fcmlab's messages to the terminal and, in more detail, to `file`, and nowhere else.

    An existing `file` is overwritten.
    """
    logger = logging.getLogger("fcmlab")
    for earlier in logger.handlers:
        earlier.close()
    logger.handlers = [TerminalHandler(logging.INFO)]
    logger.propagate = False
    logger.setLevel(logging.DEBUG)
    if file:
        file.parent.mkdir(exist_ok=True)
        handler = logging.FileHandler(file, "w", encoding="utf-8")
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        logger.addHandler(handler)
