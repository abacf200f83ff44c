"""How a study's Dask processes find each other, and the TLS keys with which they talk."""

import socket
from contextlib import suppress
from pathlib import Path

import psutil
import trustme
from distributed import Security

from fcmlab.errors import InputError


def new_keys(file: Path) -> Security:
    """Write a new TLS key and its certificates to `file`, and return Dask's settings to use them.

    Only this user can read the file. The certificates are backdated, since Dask's own would not be
    valid yet on a node whose clock lags.
    """
    authority = trustme.CA()
    key = authority.issue_cert("fcmlab").private_key_and_cert_chain_pem
    file.touch(mode=0o600)
    file.write_bytes(key.bytes() + authority.cert_pem.bytes())
    roles = ("client", "scheduler", "worker")
    files = {f"tls_{role}_{part}": str(file) for role in roles for part in ("cert", "key")}
    return Security(require_encryption=True, tls_ca_file=str(file), **files)


def reachable_host() -> str:
    """The host name or address at which other nodes can reach this one.

    If the host name resolves to loopback, as on Debian, or not at all, it is the node's one other
    IPv4 address. Several such addresses are an InputError, and with none it is 127.0.0.1.
    """
    with suppress(OSError):
        if not socket.gethostbyname(socket.gethostname()).startswith("127."):
            return socket.gethostname()
    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    addresses = {
        name: str(entry.address)
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in up and entry.family == socket.AF_INET and not entry.address.startswith("127.")
    }
    if len(addresses) > 1:
        raise InputError(
            "other nodes cannot reach this one by its host name; in a cluster file, set "
            f"`interface` to the one that they share with it: {', '.join(addresses)}"
        )
    return next(iter(addresses.values()), "127.0.0.1")
