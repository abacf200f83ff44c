"""Less garbage collection, for commands that import many libraries and end soon after."""

import atexit
import gc
import sys

import typer


def collect_garbage_rarely(context: typer.Context, every: int) -> None:
    """Collect garbage only after `every` so many new objects, until the command ends.

    Each collection scans the imported libraries' objects, which takes much of a short command's
    time.
    """
    thresholds = gc.get_threshold()

    def restore() -> None:
        """Put the earlier thresholds back, without setting off a collection."""
        # Freezing and thawing moves all objects to the oldest generation without a scan. Otherwise
        # the usual threshold would set off a collection of them all at once.
        gc.freeze()
        gc.unfreeze()
        gc.set_threshold(*thresholds)

    context.call_on_close(restore)
    gc.set_threshold(every)
    atexit.register(_skip_last_collection)


def _skip_last_collection() -> None:
    """Spare Python its collection at exit, after closing the HDF5 files that it would have closed.

    HDF5 crashes if it has to close a file in memory after Python has shut down.
    """
    if h5py := sys.modules.get("h5py"):
        for file in h5py.h5f.get_obj_ids(types=h5py.h5f.OBJ_FILE):
            h5py.File(file).close()
    gc.freeze()
