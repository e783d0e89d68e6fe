"""The gateway's way into the graph: it submits effects to runs, and hears when ledgers grow."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from typing import Annotated
from uuid import UUID, uuid4

from fastapi import Depends, Request
from nats.aio.msg import Msg
from opentelemetry import trace

from procuregraph_gateway.problems import Problem
from procuregraph_gateway.settings import GatewaySettings
from procuregraph_shared.facts import Event, ModelCalled
from procuregraph_shared.graph import GRAPH
from procuregraph_shared.lookups import events_of
from procuregraph_shared.runtime import Effects, send
from procuregraph_shared.runtime.broker import Broker
from procuregraph_shared.runtime.ledger import Fact
from procuregraph_shared.runtime.store import Store
from procuregraph_shared.runtime.topology import Message

tracer = trace.get_tracer(__name__)

ORGANISATION = UUID(int=0)
"""The run whose ledger records what admins do outside any mission."""

EVENTS_AT_ONCE = 500
RECHECK_SECONDS = 2


class Door:
    def __init__(self, store: Store, broker: Broker, settings: GatewaySettings) -> None:
        self.store = store
        self.db = store.db
        self.broker = broker
        self.settings = settings
        self._followers: dict[str, set[asyncio.Event]] = defaultdict(set)

    async def listen(self) -> None:
        async def wake_followers(cue: Msg) -> None:
            for follower in self._followers.get(cue.subject, ()):
                follower.set()

        await self.broker.client.subscribe(GRAPH.ledger_subject("*"), cb=wake_followers)

    async def submit(self, run_id: UUID, effects: Effects) -> None:
        """Commit, durably, and only then publish. Raises `Refusal` if a write is refused."""
        with tracer.start_as_current_span(
            "submit", record_exception=False, set_status_on_exception=False
        ):
            outgoing = await self.store.submit(run_id, effects)
        await self.broker.publish(outgoing)
        await self.broker.announce_events(run_id)

    async def follow(self, run_id: UUID, after: int = 0) -> AsyncGenerator[list[Event]]:
        """A run's events for ever, in batches. An empty batch means that it has caught up.

        NATS only says when to look, so a lost cue delays an event and never loses it.
        """
        subject, cue = GRAPH.ledger_subject(run_id), asyncio.Event()
        self._followers[subject].add(cue)
        try:
            while True:
                cue.clear()
                events = await events_of(self.db, run_id, after=after, limit=EVENTS_AT_ONCE)
                if events:
                    after = events[-1].seq
                    yield events
                if len(events) < EVENTS_AT_ONCE:
                    yield []
                    with suppress(TimeoutError):
                        async with asyncio.timeout(RECHECK_SECONDS):
                            await cue.wait()
        finally:
            self._followers[subject].discard(cue)
            if not self._followers[subject]:
                del self._followers[subject]

    async def ask(self, node: str, question: Message, *, seconds: float) -> Fact:
        """Put a question to another service, as a run of its own whose last event is the answer."""
        run_id = uuid4()
        await self.submit(run_id, send(node, question))
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds), aclosing(self.follow(run_id)) as batches:
                async for events in batches:
                    for event in events:
                        if not isinstance(event.fact, ModelCalled):
                            return event.fact
        service = GRAPH.nodes[node].service
        raise Problem(504, "no_answer", f"The {service} service did not answer. Is it running?")


async def _door(request: Request) -> Door:
    door: Door = request.app.state.door
    return door


TheDoor = Annotated[Door, Depends(_door)]
