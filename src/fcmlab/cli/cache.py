"""`fcmlab cache`: the size of what fcmlab keeps between commands, and pruning it."""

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
    """What can be pruned. Downloads stay, since a node may have no network to fetch them again."""

    runs = "runs"
    compiled = "compiled"
    archives = "archives"


ENTRIES = {
    Part.runs: "*.shard",
    Part.compiled: "[0-9a-f]" * 16,  # NUMBA_CACHE_DIR may hold other programs' code too
    Part.archives: "[0-9a-f]" * 64,
}


@commands.command()
def cache(
    prune: Annotated[
        bool, Option("--prune", help="Delete what has not been used for --days.")
    ] = False,
    days: Annotated[float, Option(min=0, metavar="N", help="0 means everything.")] = 30,
    only: Annotated[Part | None, Option(help="Prune just this part.")] = None,
) -> None:
    """Show the size of the stored runs, compiled code and downloads, or prune them."""
    from tabulate import tabulate

    from fcmlab.files import cache_folder
    from fcmlab.kernels.jit.caching import cache_root

    cutoff, rows, freed = time.time() - days * 86_400, [], 0
    for part, pattern in ENTRIES.items():
        folder = cache_root() if part is Part.compiled else cache_folder(part)
        kept = unused = 0
        for entry in folder.glob(pattern):
            with suppress(FileNotFoundError):  # another command pruned it
                size, is_unused = _size(entry), entry.stat().st_mtime < cutoff
                if is_unused and prune and only in (None, part):
                    shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
                    freed += size
                else:
                    kept += size
                    unused += size if is_unused else 0
        rows.append([part.value, _megabytes(kept), _megabytes(unused), folder])
    rows.append(["downloads", _megabytes(_size(cache_folder("data"))), "", cache_folder("data")])
    headers = ["", "size", f"unused for {days:g} days", "folder"]
    print(tabulate(rows, headers, "plain", colalign=("left", "right", "right", "left")))
    if prune:
        print(f"Deleted {_megabytes(freed)}.")


def _size(path: Path) -> int:
    return sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file())


def _megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"
