"""The scheduler's side of the network: TLS with keys that last one study, and no web pages."""

import os
import shutil
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import Any

import dask.config
from distributed import Client, Scheduler, Security

from fcmlab.errors import InputError
from fcmlab.study.execution.cluster.profile import Profile

# Dask always opens an HTTP port. This keeps it on loopback, and `quiet_dask` leaves it no routes.
NO_DASHBOARD: dict[str, Any] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}


def quiet_dask() -> dask.config.set:
    return dask.config.set(
        {
            "distributed.scheduler.http.routes": [],
            "distributed.worker.http.routes": [],
            "distributed.scheduler.work-stealing": False,
            "distributed.scheduler.active-memory-manager.start": False,
            "distributed.worker.profile.enabled": False,
            "distributed.admin.system-monitor.gil.enabled": False,
            "distributed.admin.tick.interval": "500ms",
            "distributed.admin.large-graph-warning-threshold": "1TB",
        }
    )


@contextmanager
def temporary_keys(folder: Path) -> Iterator[Security]:
    """New keys in a folder that only this user can read, removed afterwards."""
    shutil.rmtree(folder, ignore_errors=True)  # left by a driver that was killed
    folder.mkdir(mode=0o700)
    try:
        made = Security.temporary().get_tls_config_for_role("worker")
        for part in ("cert", "key"):
            with os.fdopen(
                os.open(folder / f"{part}.pem", os.O_CREAT | os.O_WRONLY, 0o600), "w"
            ) as file:
                file.write(made[part])
        yield read_keys(folder)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def read_keys(folder: Path) -> Security:
    files = {
        f"tls_{role}_{part}": str(folder / f"{part}.pem")
        for role in ("client", "scheduler", "worker")
        for part in ("cert", "key")
    }
    return Security(require_encryption=True, tls_ca_file=str(folder / "cert.pem"), **files)


@asynccontextmanager
async def connected(profile: Profile, keys: Path) -> AsyncIterator[Client]:
    """A client of the profile's existing scheduler, or of a new one in this process."""
    options: dict[str, Any] = {"asynchronous": True, "set_as_default": False, "timeout": 15}
    if profile.address:
        try:
            client = await Client(profile.address, **options)
        except (OSError, TypeError, ValueError) as error:
            raise InputError(
                f"cannot connect to {profile.address}: {error}. Check the address and, for TLS, "
                "distributed.comm.tls in Dask's configuration"
            ) from None
        async with client:
            yield client
        return

    # With no host or interface, Dask would find its own address by probing a public one.
    usual = "127.0.0.1" if profile.cluster == "local" else socket.gethostname()
    host = None if profile.interface else profile.host or usual
    with quiet_dask(), temporary_keys(keys) as security:
        try:
            scheduler = await Scheduler(
                host=host,
                interface=profile.interface,
                port=0,
                protocol="tls",
                security=security,
                **NO_DASHBOARD,
            )
        except (RuntimeError, ValueError) as error:
            raise InputError(
                f"cannot listen on {host or profile.interface}: {error.__cause__ or error}. "
                "Set `host` or `interface` in the cluster file"
            ) from None
        async with scheduler, Client(scheduler.address, security=security, **options) as client:
            yield client
