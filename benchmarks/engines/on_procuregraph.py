"""Our runtime. Like a peer's, each process both starts runs and works on them."""

import asyncio
import sys
from datetime import timedelta
from uuid import UUID, uuid4

import uvloop
from nats.aio.msg import Msg

from benchmarks.engines import chain
from benchmarks.engines.worker import STEPS, work_in_tasks
from procuregraph_shared.runtime import send
from procuregraph_shared.runtime.actor import Actor
from procuregraph_shared.runtime.broker import open_broker
from procuregraph_shared.runtime.ledger import Fact
from procuregraph_shared.runtime.telemetry import current_run

ENDS = "chain.ended"


async def work(admin_url: str, nats_url: str) -> None:
    gateway, store = (
        await chain.store_of("gateway", admin_url),
        await chain.store_of("worker", admin_url),
    )
    waiting: dict[UUID, asyncio.Event] = {}

    async def hear(message: Msg) -> None:
        if ended := waiting.pop(UUID(message.data.decode()), None):
            ended.set()

    def on_commit(fact: Fact) -> None:
        """The last step has been committed, perhaps for a run that the other process started."""
        if isinstance(fact, chain.Stepped) and fact.number == STEPS:
            group.create_task(broker.client.publish(ENDS, str(current_run.get()).encode()))

    async def run() -> None:
        ended = waiting[id := uuid4()] = asyncio.Event()
        await broker.publish(await gateway.submit(id, send(chain.CHAIN.start, chain.Go())))
        await ended.wait()

    async with open_broker(nats_url, chain.CHAIN) as broker, asyncio.TaskGroup() as group:
        await broker.bind("worker")
        await broker.client.subscribe(ENDS, cb=hear)
        lease = timedelta(seconds=15)
        actor = Actor("worker", chain.HANDLERS, store, broker, lease=lease, on_commit=on_commit)
        serving = group.create_task(actor.run())
        await work_in_tasks(run)
        serving.cancel()


if __name__ == "__main__":
    uvloop.run(work(*sys.argv[2:]))
