"""Many subscribers to one mission's events, each of whom hangs up once and resumes."""

import asyncio
import resource
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, field
from random import Random
from uuid import UUID

import httpx
import uvloop

from benchmarks.support.deployment import deployed
from benchmarks.support.figures import print_table, print_target, spread
from benchmarks.support.missions import mission_request
from benchmarks.support.provider import running_providers
from procuregraph_shared.graph import GRAPH
from tests.support.deployment import AGENT_KEY, Deployment
from tests.support.waiting import eventually, running

SUBSCRIBERS = 1000
ROUNDS = 3
ROWS, CALL_MS = 1000, 50
POOL_SIZE = 8
"""The most connections that a service opens, however busy it is."""

_CONNECTIONS = "SELECT count(*) FROM pg_stat_activity WHERE usename = $1"
_LEDGER = "SELECT seq FROM runtime.ledger WHERE run_id = $1 ORDER BY seq"


@dataclass
class Subscriber:
    port: int
    mission_id: str
    hangs_up_after: int
    heard: list[int] = field(default_factory=list)

    async def follow(self) -> None:
        async with aclosing(self._event_ids()) as ids:
            async for id in ids:
                self.heard.append(id)
                if len(self.heard) == self.hangs_up_after:
                    break
        self.heard += [id async for id in self._event_ids()]

    async def _event_ids(self) -> AsyncGenerator[int, None]:
        """HTTP/1.0 on a bare socket, because httpx would need more CPU than the gateway does."""
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port, limit=2**20)
        try:
            writer.write(
                f"GET /api/missions/{self.mission_id}/events HTTP/1.0\r\n"
                f"Authorization: Bearer {AGENT_KEY}\r\n"
                f"Last-Event-ID: {self.heard[-1] if self.heard else 0}\r\n\r\n".encode()
            )
            if b" 200 " not in (status := await reader.readline()):
                raise RuntimeError(f"a subscriber was answered with {status!r}")
            async for line in reader:
                if line.startswith(b"id: "):
                    yield int(line[4:])
        finally:
            writer.close()


@dataclass(frozen=True)
class Round:
    events: int
    missed: int
    repeated: int
    out_of_order: int
    connections: int
    seconds: float


async def watch_mission(product: Deployment, count: int, random: Random) -> Round:
    request = await mission_request(product, ROWS)
    id = (await product.call("POST", "/api/missions", request, key=AGENT_KEY))["id"]
    port = httpx.URL(product.url).port
    subscribers = [Subscriber(port, id, random.randint(2, 60)) for _ in range(count)]
    connections = []

    async def count_connections() -> None:
        while True:
            connections.append(await product.db.fetchval(_CONNECTIONS, GRAPH.role("gateway")))
            await asyncio.sleep(0.1)

    async def all_listen() -> bool:
        return all(subscriber.heard for subscriber in subscribers)

    async with running(count_connections()), asyncio.TaskGroup() as group:
        for subscriber in subscribers:
            group.create_task(subscriber.follow())
        await eventually(all_listen)
        began = time.perf_counter()
        await product.call("POST", f"/api/missions/{id}/run", {"sponsor": True})
    seconds = time.perf_counter() - began

    ledger = {seq for (seq,) in await product.db.fetch(_LEDGER, UUID(id))}
    heard = [subscriber.heard for subscriber in subscribers]
    return Round(
        events=len(ledger),
        missed=sum(len(ledger.difference(ids)) for ids in heard),
        repeated=sum(len(ids) - len(set(ids)) for ids in heard),
        out_of_order=sum(ids != sorted(ids) for ids in heard),
        connections=max(connections),
        seconds=seconds,
    )


async def main() -> None:
    _, files_max = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(4 * SUBSCRIBERS + 256, files_max), files_max))
    random, rounds = Random(0), {1: list[Round](), SUBSCRIBERS: list[Round]()}
    with running_providers() as providers:
        async with deployed() as deployment:
            await deployment.product.list_provider("steady", providers.entry("steady", CALL_MS))
            for count, results in rounds.items():
                for _ in range(ROUNDS):
                    results.append(await watch_mission(deployment.product, count, random))

    print_table(
        ["Subscribers", "Events due", "Missed", "Repeated", "Connections", "Start to last, s"],
        (
            [
                f"{count:,}",
                f"{count * sum(each.events for each in results):,}",
                sum(each.missed for each in results),
                sum(each.repeated for each in results),
                max(each.connections for each in results),
                spread([each.seconds for each in results]),
            ]
            for count, results in rounds.items()
        ),
    )
    faults = sum(each.missed + each.repeated + each.out_of_order for each in rounds[SUBSCRIBERS])
    print_target("no event missed, repeated or out of order", str(faults), met=not faults)
    most = max(each.connections for each in rounds[SUBSCRIBERS])
    print_target(
        f"no database connection beyond the gateway's pool of {POOL_SIZE}",
        str(most),
        met=most <= POOL_SIZE,
    )


if __name__ == "__main__":
    uvloop.run(main())
