"""How a study's processes stop: promptly, tidily, and never leaving a child behind."""

import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from types import FrameType

STOPPING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def handle_stopping(handler: Callable[[int, FrameType | None], None]) -> None:
    """Install `handler` for SIGINT, SIGTERM and SIGHUP. An ignored SIGHUP (nohup) stays ignored."""
    for number in STOPPING:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # under nohup
            signal.signal(number, handler)


def exit_on_signals() -> None:
    """Make the first `STOPPING` signal raise `SystemExit`, and ignore later ones during cleanup."""

    def raise_exit(number: int, _: FrameType | None) -> None:
        """Ignore further signals, and exit with the shell's status for signal `number`."""
        handle_stopping(lambda *_: None)
        raise SystemExit(128 + number)

    handle_stopping(raise_exit)


def forward_signals() -> None:
    """Like `exit_on_signals`, but a signal also terminates this process's children.

    This is for Snakemake's process, which would otherwise wait for its running stages.
    """
    import psutil

    def stop_stages() -> None:
        """Keep terminating this process's children until it exits."""
        while True:  # a stage may be just about to start
            for stage in psutil.Process().children():
                with suppress(psutil.NoSuchProcess):
                    stage.terminate()
            time.sleep(0.2)

    def forward(number: int, _: FrameType | None) -> None:
        """Ignore further signals, start terminating the children, and exit."""
        handle_stopping(lambda *_: None)
        threading.Thread(target=stop_stages, daemon=True).start()
        raise SystemExit(128 + number)

    handle_stopping(forward)


def stop_with_parent(parent: int) -> None:
    """Start a thread that sends this process SIGTERM once its parent, of pid `parent`, has gone.

    This works even if the parent was killed outright.
    """

    def watch() -> None:
        """Wait until this process is orphaned, and then terminate it."""
        while os.getppid() == parent:
            time.sleep(0.1)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()
