"""`fcmlab cache`, which shows the size of the files kept between commands, and prunes them."""

import shutil
import time
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

commands = typer.Typer()


class Part(StrEnum):
    """The parts of the cache that can be pruned.

    Downloads are never pruned, since a cluster's node may have no network to fetch them again.
    """

    runs = "runs"
    compiled = "compiled"
    archives = "archives"


# The glob pattern of the files or folders in each part that are deleted as a whole.
ENTRY_PATTERNS = {
    Part.runs: "*.shard",
    Part.compiled: "[0-9a-f]" * 16,  # NUMBA_CACHE_DIR may hold other programs' code too
    Part.archives: "[0-9a-f]" * 64,
}


@commands.command()
def cache(
    prune: Annotated[
        bool, Option("--prune", help="Delete what has not been used for --days.")
    ] = False,
    days: Annotated[
        float,
        Option(
            min=0, metavar="N", help="The days after which an entry counts as unused; 0 for all."
        ),
    ] = 30,
    only: Annotated[Part | None, Option(help="Prune just this part.")] = None,
) -> None:
    """Show the size of fcmlab's cache, or prune it.

    The cache holds stored runs, compiled code, unpacked archives and downloads.
    """
    from tabulate import tabulate

    from fcmlab.files import cache_folder
    from fcmlab.kernels.jit.caching import cache_root

    cutoff = time.time() - days * 86_400
    rows = []
    freed = 0
    for part, pattern in ENTRY_PATTERNS.items():
        folder = cache_root() if part is Part.compiled else cache_folder(part)
        kept = unused = 0
        for entry in folder.glob(pattern):
            with suppress(FileNotFoundError):  # another command pruned it
                size = _total_bytes(entry)
                is_unused = entry.stat().st_mtime < cutoff
                if is_unused and prune and only in (None, part):
                    _delete(entry)
                    freed += size
                else:
                    kept += size
                    unused += size if is_unused else 0
        rows.append([part.value, _format_megabytes(kept), _format_megabytes(unused), folder])
    downloads = cache_folder("data")
    rows.append(["downloads", _format_megabytes(_total_bytes(downloads)), "", downloads])
    headers = ["", "size", f"unused for {days:g} days", "folder"]
    print(tabulate(rows, headers, "plain", colalign=("left", "right", "right", "left")))
    if prune:
        print(f"Deleted {_format_megabytes(freed)}.")


def _delete(path: Path) -> None:
    """Delete a file, or a folder with all that it holds."""
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink()


def _total_bytes(path: Path) -> int:
    """The size in bytes of a file, or of all the files under a folder."""
    return sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file())


def _format_megabytes(size: int) -> str:
    """A size in bytes as text, such as "1,234.5 MB"."""
    return f"{size / 1e6:,.1f} MB"
