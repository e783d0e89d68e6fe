"""A plain 20-step chain on the actor runtime. Each step appends one event to its run's ledger.

`python -m benchmarks.engines.chain ADMIN_URL NATS_URL` serves it until killed.
"""

import asyncio
import sys
from datetime import timedelta
from functools import partial
from itertools import pairwise
from uuid import UUID, uuid4

import uvloop

from benchmarks.engines.worker import STEPS
from procuregraph_shared.runtime import NOTHING, Effects, Step, record, send
from procuregraph_shared.runtime.actor import Actor
from procuregraph_shared.runtime.broker import Broker, open_broker
from procuregraph_shared.runtime.database import connect
from procuregraph_shared.runtime.ledger import Fact
from procuregraph_shared.runtime.migrate import migrate
from procuregraph_shared.runtime.store import Store
from procuregraph_shared.runtime.topology import Exit, Message, Node, Obeys, Topology
from tests.support.databases import PASSWORD, url_as

NAMES = [f"step_{number}" for number in range(1, STEPS + 1)]


class Go(Message):
    pass


class Stepped(Fact):
    type = "stepped"
    number: int


CHAIN = Topology(
    "chain",
    [
        *(
            Node(name, "worker", "chain", Go, goes_to=(after,), entry=name == NAMES[0])
            for name, after in pairwise(NAMES)
        ),
        Node(NAMES[-1], "worker", "chain", Exit, obeys=Obeys.NOTHING),
    ],
    start=NAMES[0],
    exit=NAMES[-1],
    gateway="gateway",
)


async def handle(number: int, step: Step[Message]) -> Effects:
    onward = NOTHING
    if number < STEPS:
        onward = send(NAMES[number], Go() if number + 1 < STEPS else Exit(reason="done"))
    return record(Stepped(number=number)) + onward


HANDLERS = {name: partial(handle, number) for number, name in enumerate(NAMES, 1)}


async def store_of(service: str, admin_url: str) -> Store:
    return Store(await connect(url_as(admin_url, CHAIN.role(service))), CHAIN)


async def install(admin_url: str) -> None:
    await migrate(admin_url, CHAIN, [], dict.fromkeys(CHAIN.services, PASSWORD))


async def start(gateway: Store, broker: Broker) -> UUID:
    run_id = uuid4()
    await broker.publish(await gateway.submit(run_id, send(CHAIN.start, Go())))
    return run_id


async def serve(admin_url: str, nats_url: str) -> None:
    store = await store_of("worker", admin_url)
    async with open_broker(nats_url, CHAIN) as broker:
        await Actor("worker", HANDLERS, store, broker, lease=timedelta(seconds=15)).run()


if __name__ == "__main__":
    with asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
        runner.run(serve(*sys.argv[1:]))
