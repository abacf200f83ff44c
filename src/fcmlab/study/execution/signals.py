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
    """Call `handler` on each signal that asks a process to stop."""
    for number in STOPPING:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # under nohup
            signal.signal(number, handler)


def exit_on_signals() -> None:
    """Turn the first signal into `SystemExit`, and ignore later ones during the cleanup."""

    def raise_exit(number: int, _: FrameType | None) -> None:
        handle_stopping(lambda *_: None)
        raise SystemExit(128 + number)

    handle_stopping(raise_exit)


def forward_signals() -> None:
    """On a signal to stop Snakemake, end its stages too, which it would otherwise wait for."""
    import psutil

    def stop_stages() -> None:
        """Keep terminating this process's children until it exits."""
        while True:  # a stage may be just about to start
            for stage in psutil.Process().children():
                with suppress(psutil.NoSuchProcess):
                    stage.terminate()
            time.sleep(0.2)

    def forward(number: int, _: FrameType | None) -> None:
        handle_stopping(lambda *_: None)
        threading.Thread(target=stop_stages, daemon=True).start()
        raise SystemExit(128 + number)

    handle_stopping(forward)


def stop_with_parent(parent: int) -> None:
    """Send this process SIGTERM once `parent` has gone, even if that was killed outright."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()
