"""Throughput and idle latency of the 20-step chain, with durable commits."""

import asyncio
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import chain
from procuregraph_shared.runtime.broker import Broker, open_broker
from procuregraph_shared.runtime.store import Store, connect
from tests.support.databases import url_as
from tests.support.servers import nats_server, postgres_server

RUNS = 300
RUNS_AT_ONCE = 50
ROUNDS = 5


async def run_one(door: Store, broker: Broker) -> float:
    began = time.perf_counter()
    run_id = await chain.start(door, broker)
    heard = await broker.client.subscribe(chain.CHAIN.ledger_subject(run_id))
    query = "SELECT last_seq FROM runtime.run_states WHERE id = $1"
    while missing := chain.STEPS - await door.db.fetchval(query, run_id):
        for _ in range(max(1, missing - 1)):
            await heard.next_msg(timeout=60)
    await heard.unsubscribe()
    return time.perf_counter() - began


async def throughput(door: Store, broker: Broker) -> float:
    async def lane() -> None:
        for _ in range(RUNS // RUNS_AT_ONCE):
            await run_one(door, broker)

    began = time.perf_counter()
    await asyncio.gather(*(lane() for _ in range(RUNS_AT_ONCE)))
    return RUNS / (time.perf_counter() - began)


def summary(values: list[float]) -> str:
    return f"{statistics.median(values):.1f} ({min(values):.1f} to {max(values):.1f})"


async def measure(admin_url: str, nats_url: str) -> None:
    await chain.install(admin_url)
    door = Store(await connect(url_as(admin_url, chain.CHAIN.role("door"))), chain.CHAIN)
    command = [sys.executable, "-m", "benchmarks.chain", admin_url, nats_url]
    workers: list[subprocess.Popen[bytes]] = []
    print("| Processes | Runs per second | Idle latency, ms |\n|---|---|---|")
    async with open_broker(nats_url, chain.CHAIN) as broker:
        await broker.bind("worker")
        try:
            for count in (1, 2):
                workers.append(subprocess.Popen(command))
                await throughput(door, broker)
                rates = [await throughput(door, broker) for _ in range(ROUNDS)]
                latencies = [1000 * await run_one(door, broker) for _ in range(20)]
                print(f"| {count} | {summary(rates)} | {summary(latencies)} |")
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    await door.db.close()


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        postgres_server(Path(folder)) as postgres,
        nats_server(Path(folder)) as nats,
    ):
        asyncio.run(measure(postgres.admin_url, nats.url))
