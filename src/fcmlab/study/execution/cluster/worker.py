"""The program of each job: one Dask worker, with a thread and a sandbox for each core."""

import argparse
import asyncio
import os
from pathlib import Path

from fcmlab.study.execution.cluster import batches
from fcmlab.study.execution.signals import stop_with


async def work(address: str, name: str, threads: int, keys: Path, timeout: float) -> None:
    from distributed import Worker
    from distributed.comm import get_address_host
    from distributed.utils import get_ip

    from fcmlab.study.execution.cluster.network import NO_DASHBOARD, quiet_dask, read_keys

    with quiet_dask():
        async with Worker(
            address,
            host=get_ip(get_address_host(address)),  # the one interface that faces the scheduler
            name=name,
            nthreads=threads,
            security=read_keys(keys),
            memory_limit=0,
            death_timeout=timeout,
            **NO_DASHBOARD,
        ) as worker:
            await worker.finished()
            os._exit(0)  # without waiting for a thread that watches a long run


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("address")
    parser.add_argument("--name", required=True)
    parser.add_argument("--nthreads", type=int, required=True)
    parser.add_argument("--keys", type=Path, required=True)
    parser.add_argument("--death-timeout", type=float, default=60)
    parser.add_argument("--parent", type=int)
    given, _ = parser.parse_known_args()  # dask-jobqueue adds options for Dask's own worker
    if given.parent:
        stop_with(given.parent)
    batches.idle.extend(batches.Sandbox() for _ in range(given.nthreads))  # while Dask loads
    asyncio.run(work(given.address, given.name, given.nthreads, given.keys, given.death_timeout))


if __name__ == "__main__":
    main()
