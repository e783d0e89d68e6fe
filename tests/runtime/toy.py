"""A small topology on the real runtime, whose handlers each test supplies."""

from datetime import timedelta
from uuid import uuid4

import orjson

from procuregraph_shared.runtime import call, record, send
from procuregraph_shared.runtime.actor import Actor
from procuregraph_shared.runtime.envelope import Envelope
from procuregraph_shared.runtime.ledger import Fact
from procuregraph_shared.runtime.store import Delivery
from procuregraph_shared.runtime.topology import Exit, Loop, Message, Node, Obeys, Topology
from tests.support.waiting import eventually, running


class Say(Message):
    word: str = ""


class Said(Fact):
    type = "said"
    word: str


TOY = Topology(
    "toy",
    [
        Node("first", "actor", "toy", Say, ("second", "slow", "end"), entry=True, attempts_max=2),
        Node("apart", "actor", "toy", Say, ("end",), independent=True, entry=True),
        Node("later", "actor", "toy", Say, obeys=Obeys.NOTHING, aside=True, entry=True),
        Node("second", "actor", "toy", Say, ("end",)),
        Node("slow", "actor", "toy", Say, ("end",), obeys=Obeys.NOTHING, leased=True, entry=True),
        Node("end", "actor", "toy", Exit, obeys=Obeys.NOTHING),
    ],
    start="first",
    exit="end",
    gateway="gateway",
    loops=[Loop("first", ("first",), 3)],
)
DONE = send("end", Exit(reason="done"))
HOUR = timedelta(hours=1)


def said(word):
    return record(Said(word=word))


def does(effects):
    async def handler(step):
        return effects

    return handler


async def end(step):
    return said(f"end:{step.halt}")


class Toy:
    def __init__(self, stack, admin, gateway, store, broker):
        self.stack, self.admin, self.gateway, self.store = stack, admin, gateway, store
        self.broker, self.run = broker, uuid4()

    async def serve(self, **handlers):
        actor = Actor("actor", {"end": end} | handlers, self.store, self.broker, lease=HOUR / 3600)
        await self.stack.enter_async_context(running(actor.run()))

    async def submit(self, effects):
        outgoing = await self.gateway.submit(self.run, effects)
        await self.broker.publish(outgoing)
        return outgoing

    async def control(self, function, **arguments):
        await self.submit(call(function, run_id=self.run, **arguments))

    async def words(self):
        rows = await self.admin.fetch("SELECT body FROM runtime.events ORDER BY seq")
        return [orjson.loads(row["body"])["data"]["word"] for row in rows]

    async def until(self, query):
        return await eventually(lambda: self.admin.fetchval(query))

    async def finished(self):
        await self.until("SELECT count(*) = 0 FROM runtime.pending")
        return await self.words()

    async def held(self):
        await self.until(
            "SELECT true FROM runtime.messages WHERE handled_at IS NULL"
            " AND due_at > now() + interval '10 minutes'"
        )


async def ready_steps(toy, count):
    """A stored message of each of `count` runs, as a service would receive them."""
    stored = [await toy.gateway.submit(uuid4(), send("first", Say())) for _ in range(count)]
    return [Delivery(Envelope.model_validate_json(m.payload), m.payload) for (m,) in stored]
