"""The run store: a folder that keeps each finished run's record under a key of its content.

Records are kept in files called shards, which are written once and never changed. A shard is named
by the SHA-256 of its bytes, so damage shows, and writers need no lock. It holds three MessagePack
objects: the format's version, the keys, and their records.
"""

import hashlib
import logging
import os
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

import msgpack

from fcmlab.errors import InputError
from fcmlab.files import cache_folder, write_atomically

FORMAT_VERSION = 1
SHARD_BYTES = 32_000_000
log = logging.getLogger(__name__)


def store_folder() -> Path:
    """Where finished runs are kept."""
    return cache_folder("runs")


class Store:
    """Reads and writes the run store in `folder`. Records are bytes, as from `Record.pack`.

    New records wait in memory until a flush, so that each shard holds many.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._pending: dict[bytes, bytes] = {}
        self._pending_bytes = 0
        self._opened = self._flushed = time.monotonic()

    def check_writable(self) -> None:
        """Raise an InputError if a small file cannot be written to the store."""
        probe = self.folder / f".{os.getpid()}-{time.time_ns()}.probe"
        try:
            write_atomically(probe, bytes(8192))  # an empty file would pass a full quota
            probe.unlink()
        except OSError as error:
            cause = str(error).partition(". Nothing")[0]
            remedy = "make room with `fcmlab cache --prune`, or set FCMLAB_CACHE to another folder"
            raise InputError(f"the run store can keep nothing: {cause}; {remedy}") from None

    def find(self, keys: Collection[bytes]) -> Iterator[tuple[bytes, bytes]]:
        """Yield (key, record) once for each of `keys` that is in a shard, in no particular order.

        Records that wait for a flush are not found. A shard that turns out to be damaged is
        deleted.
        """
        wanted = set(keys)
        for shard in sorted(self.folder.glob("*.shard")):
            if not wanted:
                return
            with suppress(FileNotFoundError):  # another study found it damaged
                for key, record in self._read_shard(shard, wanted):
                    if key in wanted:
                        wanted.remove(key)
                        yield key, record

    def read(self, keys: Collection[bytes]) -> Iterator[tuple[bytes, bytes]]:
        """Like `find`, but ends with an InputError if any of the distinct `keys` was not found."""
        left = len(keys)
        for found in self.find(keys):
            left -= 1
            yield found
        if left:
            raise InputError(f"{left:,} runs have gone from the store; run the same command again")

    def add(self, key: bytes, record: bytes) -> None:
        """Keep a record in memory until the next flush."""
        self._pending[key] = record
        self._pending_bytes += len(record)

    def flush_if_due(self) -> None:
        """Flush if over `SHARD_BYTES` are waiting, or an interval has passed since the last flush.

        The interval grows from 1 s to 10 s as the store stays open.
        """
        now = time.monotonic()
        interval = min(max((now - self._opened) / 100, 1), 10)
        if now - self._flushed > interval or self._pending_bytes > SHARD_BYTES:
            self.flush()

    def flush(self) -> None:
        """Write the waiting records as one shard."""
        if self._pending:
            parts = FORMAT_VERSION, list(self._pending), list(self._pending.values())
            content = b"".join(map(msgpack.packb, parts))
            write_atomically(self.folder / f"{hashlib.sha256(content).hexdigest()}.shard", content)
            self._pending = {}
            self._pending_bytes = 0
            self._flushed = time.monotonic()

    def _read_shard(self, shard: Path, wanted: set[bytes]) -> list[tuple[bytes, bytes]]:
        """All (key, record) pairs of a shard; none if it has no `wanted` key, or is damaged.

        A damaged shard is deleted, and a sound one that is read is marked as recently used.
        """
        damage = (msgpack.UnpackException, ValueError, TypeError)
        with shard.open("rb") as file, suppress(*damage):
            head = msgpack.Unpacker(file, read_size=16_384)
            if head.unpack() == FORMAT_VERSION and wanted.isdisjoint(head.unpack()):
                return []
        content = shard.read_bytes()
        if hashlib.sha256(content).hexdigest() != shard.stem:
            log.warning("%s is damaged; its runs will be computed again", shard)
            shard.unlink(missing_ok=True)
            return []
        with suppress(OSError):
            os.utime(shard)  # `fcmlab cache` prunes by the last use
        parts = msgpack.Unpacker(max_buffer_size=len(content))
        parts.feed(content)
        if parts.unpack() > FORMAT_VERSION:
            raise InputError(f"{shard} is from a newer fcmlab; upgrade, or move FCMLAB_CACHE")
        return list(zip(*parts, strict=True))
