"""The stream of ledger events, under racing replicas, lost cues, outages and lost data."""

import asyncio
import json
from contextlib import AsyncExitStack, suppress
from uuid import uuid4

import pytest

from procuregraph_gateway.feed import STREAM, Feed, subject_of
from procuregraph_shared.contracts.facts import Administered
from procuregraph_shared.graph import GRAPH
from procuregraph_shared.runtime import record
from procuregraph_shared.runtime.database import connect
from procuregraph_shared.runtime.store import Store
from tests.support.databases import url_as
from tests.support.streams import as_events, fed, ledger, until_fed
from tests.support.waiting import running


class Ledger:
    """One run's ledger, and as many replicas of the feed as a test starts."""

    def __init__(self, stack, admin, db, broker):
        self.stack, self.admin, self.db, self.broker = stack, admin, db, broker
        self.run, self.jetstream = uuid4(), broker.client.jetstream()

    async def start_feed(self):
        await self.stack.enter_async_context(running(Feed(self.db, self.broker).run()))

    async def grow(self, events=1, *, cue=True, action="noted"):
        facts = [Administered(by="owner", action=action)] * events
        await Store(self.db, GRAPH).submit(self.run, record(*facts))
        if cue:
            self.broker.announce_events(self.run)

    async def restore(self):
        return await Feed(self.db, self.broker).restore(self.run)

    async def published(self):
        await until_fed(self.admin)
        return await fed(self.broker.client, self.run)

    async def stored(self):
        return await ledger(self.admin, self.run)


@pytest.fixture
async def run(database, broker, monkeypatch):
    monkeypatch.setattr("procuregraph_gateway.feed.GATHER_SECONDS", 0.005)
    monkeypatch.setattr("procuregraph_gateway.feed.RETRY_SECONDS", 0.05)
    async with AsyncExitStack() as stack:
        urls = database, url_as(database, GRAPH.role("gateway"))
        admin, db = [await stack.enter_async_context(await connect(url)) for url in urls]
        yield Ledger(stack, admin, db, broker)


@pytest.fixture
def eager_sweeps(monkeypatch):
    monkeypatch.setattr("procuregraph_gateway.feed.SWEEP_SECONDS", 0.005)


async def test_racing_replicas_publish_each_event_once_and_in_order(run, eager_sweeps):
    await run.grow(250, cue=False)
    for _ in range(3):
        await run.start_feed()
    for _ in range(20):
        await run.grow(3, cue=False)
    assert await run.published() == await run.stored()


async def test_a_cue_is_enough_and_a_crash_before_the_position_is_saved_repeats_nothing(
    run, monkeypatch
):
    monkeypatch.setattr("procuregraph_gateway.feed.SWEEP_SECONDS", 3600)
    await run.grow(3)
    await run.start_feed()
    await run.published()
    await run.admin.execute("DELETE FROM gateway.feed_positions")
    await run.grow()
    assert await run.published() == await run.stored()


async def test_what_expired_stays_gone_until_it_is_restored_and_consumers_are_kept(run):
    await run.start_feed()
    await run.grow(5)
    await run.published()
    await run.jetstream.purge_stream(STREAM)
    reader = await run.jetstream.pull_subscribe(subject_of("*"), "accounts", STREAM)
    await run.grow()
    assert await run.published() == (await run.stored())[5:]
    await reader.fetch(1)

    assert [await run.restore(), await run.restore()] == [True, False]
    assert await run.published() == await run.stored()
    assert as_events(await reader.fetch(6)) == await run.stored()


async def test_a_ledger_may_grow_while_it_is_restored(run, eager_sweeps):
    async def keep_growing():  # Not for ever, or a fast database would outrun the restore.
        for _ in range(60):
            await run.grow()

    await run.start_feed()
    await run.grow(20)
    await run.published()
    for _ in range(3):
        await run.jetstream.purge_stream(STREAM, keep=1)
        await asyncio.gather(keep_growing(), run.restore(), run.restore())
    assert await run.published() == await run.stored()


async def test_the_feed_stops_even_if_a_request_swallows_the_cancellation(run):
    async def swallowing():
        serving.cancel()
        with suppress(asyncio.CancelledError):
            await asyncio.sleep(0)

    feed = Feed(run.db, run.broker)
    feed.ensure_stream = swallowing
    serving = asyncio.create_task(feed.run())
    await asyncio.wait([serving], timeout=10)
    assert serving.cancelled()


async def test_a_deleted_stream_is_made_again(run):
    await run.start_feed()
    await run.grow(2)
    await run.published()
    await run.jetstream.delete_stream(STREAM)
    await run.grow()
    assert await run.published() == (await run.stored())[2:]


async def test_a_place_in_a_deleted_stream_is_not_taken_for_one_in_the_new(run, monkeypatch):
    monkeypatch.setattr("procuregraph_gateway.feed.SWEEP_SECONDS", 3600)
    other = Feed(run.db, run.broker)
    await other.ensure_stream()
    await run.jetstream.publish(subject_of("elsewhere"), b"{}")
    await run.grow()
    await run.start_feed()
    await run.published()  # Event 1 is the stream's second message.
    await run.jetstream.delete_stream(STREAM)
    await other.ensure_stream()
    await run.grow(cue=False)
    await run.admin.execute("DELETE FROM gateway.feed_positions")
    await run.restore()  # Now event 2 is.
    await run.grow()
    assert await run.published() == await run.stored()


async def test_many_ledgers_grow_at_once(run, monkeypatch):
    monkeypatch.setattr("procuregraph_gateway.feed.RUNS_AT_ONCE", 3)
    monkeypatch.setattr("procuregraph_gateway.feed.EVENTS_AT_ONCE", 4)
    ledgers = [Ledger(run.stack, run.admin, run.db, run.broker) for _ in range(10)]
    await asyncio.gather(*(each.grow(size) for size, each in enumerate(ledgers, 1)))
    await run.start_feed()
    await asyncio.gather(*(each.grow(4) for each in ledgers))
    for each in ledgers:
        assert await each.published() == await each.stored()


@pytest.mark.long
async def test_events_committed_while_nats_is_down_follow_when_it_is_back(run, nats):
    await run.start_feed()
    await run.grow(2)
    await run.published()
    await asyncio.to_thread(nats.stop)
    await run.grow(2)
    await asyncio.to_thread(nats.start)
    assert await run.published() == await run.stored()


async def test_events_that_a_restored_database_never_had_hide_none_of_its_own(run):
    await run.start_feed()
    await run.grow(2)
    await run.published()
    lost = {"Procuregraph-Seq": "3", "Procuregraph-Hash": "00" * 32}
    await run.jetstream.publish(subject_of(run.run), b"{}", headers=lost)
    await run.grow()
    assert [seq for seq, _, _ in await run.published()] == [1, 2, 3, 3]
    assert await run.restore()
    assert await run.published() == await run.stored()


async def test_an_event_too_large_for_nats_is_named_and_holds_up_no_other(run):
    await run.start_feed()
    await run.grow(action="x" * run.broker.client.max_payload)
    await run.grow()
    (_, stand_in, hash), following = await run.published()
    assert json.loads(stand_in) == {"type": "organisation.administered", "too_large": True}
    large, small = await run.stored()
    assert (hash, following) == (large[2], small)
