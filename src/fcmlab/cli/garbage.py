"""Less garbage collection, for commands that import many libraries and end soon after."""

import atexit
import gc

import typer


def collect_garbage_rarely(context: typer.Context) -> None:
    """Make garbage collection rare until the command ends, and skip the one at exit.

    Each collection scans the objects of the imported libraries, which is much of a short command.
    """
    thresholds = gc.get_threshold()

    def restore() -> None:
        # Freezing and thawing moves all objects to the oldest generation without a scan. Otherwise
        # the usual threshold would set off a collection of them all at once.
        gc.freeze()
        gc.unfreeze()
        gc.set_threshold(*thresholds)

    context.call_on_close(restore)
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
