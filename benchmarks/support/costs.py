"""What a deployment has used so far. Subtract two readings to find what some work cost."""

from collections import defaultdict
from contextlib import suppress

import psutil

from benchmarks.support.deployment import Running

_BYTES = """
    SELECT pg_database_size(current_database()), (pg_current_wal_lsn() - '0/0')::bigint
"""


async def used_by(running: Running) -> dict[str, float]:
    used, services = defaultdict[str, float](float), set(running.processes.values())
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            name = "the services" if process in services else process.name()
            if name in ("the services", "postgres", "nats-server"):
                # PostgreSQL's workers that have ended count as its children.
                used[f"CPU of {name}, ms"] += 1000 * sum(process.cpu_times()[:4])
    ((stored, logged),) = await running.product.db.fetch(_BYTES)
    return {**used, "Stored, kB": stored / 1000, "Write-ahead log, kB": logged / 1000}
