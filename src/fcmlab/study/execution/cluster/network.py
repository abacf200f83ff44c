"""How a study's Dask processes talk: over TLS, with keys that last one command."""

import shutil
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from distributed import Security

from fcmlab.errors import InputError


@contextmanager
def temporary_keys(folder: Path) -> Iterator[Security]:
    """Make new keys in a folder that only this user can read, and remove them afterwards.

    The certificate is backdated, since Dask's own is not yet valid on a node whose clock lags.
    """
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name, year = x509.Name.from_rfc4514_string("CN=fcmlab"), timedelta(days=365)
    certificate = x509.CertificateBuilder(
        name, name, key.public_key(), x509.random_serial_number()
    ).not_valid_before(now - year)
    signed = certificate.not_valid_after(now + year).sign(key, hashes.SHA256())
    pem, file = serialization.Encoding.PEM, folder / "tls.pem"
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    shutil.rmtree(folder, ignore_errors=True)  # left by a command that was killed
    folder.mkdir(mode=0o700)
    try:
        file.touch(mode=0o600)
        file.write_bytes(signed.public_bytes(pem) + private)
        roles = ("client", "scheduler", "worker")
        files = {f"tls_{role}_{part}": str(file) for role in roles for part in ("cert", "key")}
        yield Security(require_encryption=True, tls_ca_file=str(file), **files)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def reachable_host() -> str:
    """The name or address at which other nodes can reach this one.

    That is its host name, unless the name stands for loopback, as it does on Debian and Ubuntu.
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
