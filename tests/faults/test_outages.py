"""PostgreSQL and NATS fail in mid-purchase, under services that run in a process of their own."""

import asyncio
import shutil

import pytest

from procuregraph_shared.graph import GRAPH
from procuregraph_shared.runtime.broker import open_broker
from procuregraph_shared.runtime.database import UNAVAILABLE
from tests.faults.purchases import assert_unharmed, held_in_mid_purchase, release, until_true
from tests.support.waiting import eventually


@pytest.fixture
async def services(unstarted, processes):
    process = processes.serve(*GRAPH.services)
    await unstarted.ready()
    return process


async def until_paid(product, calls):
    async def paid():
        return len(product.transfers()) == calls

    await eventually(paid)


async def until_postgres_answers(product):
    async def answers():
        try:
            return await product.db.fetchval("SELECT true")
        except UNAVAILABLE:
            return False

    await eventually(answers)
    await product.ready()


@pytest.mark.parametrize(
    "seller",
    [
        pytest.param({}, id="seller_remembers_payments", marks=pytest.mark.long),
        pytest.param({"no_cache": True}, id="seller_answers_only_once"),
    ],
)
async def test_replies_that_come_while_postgresql_is_down_are_kept(
    unstarted, services, postgres, seller
):
    product = unstarted
    id = await held_in_mid_purchase(product)
    started = await product.db.fetchval("SELECT pg_postmaster_start_time()")
    await asyncio.to_thread(postgres.stop)
    try:
        release(product, **seller)
        await until_paid(product, 4)
        await asyncio.sleep(1)  # The replies follow the transfers.
    finally:
        await asyncio.to_thread(postgres.start)
    await until_postgres_answers(product)
    assert await product.db.fetchval("SELECT pg_postmaster_start_time()") > started
    await assert_unharmed(product, id)
    assert services.alive


@pytest.mark.long
async def test_postgresql_is_down_for_longer_than_a_lease(unstarted, processes, postgres):
    product = unstarted
    services = processes.serve(*GRAPH.services, lease_seconds=2)
    await product.ready()
    id = await held_in_mid_purchase(product)
    await asyncio.to_thread(postgres.stop)
    await asyncio.sleep(3)
    await asyncio.to_thread(postgres.start)
    await until_postgres_answers(product)
    release(product)
    await assert_unharmed(product, id)
    assert "cannot reach PostgreSQL" in services.log.read_text()
    assert services.alive


@pytest.mark.parametrize(
    "wiped",
    [pytest.param(False, id="restarted", marks=pytest.mark.long), pytest.param(True, id="wiped")],
)
async def test_messages_stored_while_nats_is_down_are_delivered(unstarted, services, nats, wiped):
    product = unstarted
    id = await held_in_mid_purchase(product)
    await asyncio.to_thread(nats.stop)
    release(product)
    await until_true(product, "SELECT true FROM runtime.pending WHERE node = 'confirm_settlement'")
    if wiped:
        shutil.rmtree(nats.jetstream_dir)
    await asyncio.to_thread(nats.start)
    await product.ready()
    await assert_unharmed(product, id)
    assert services.alive

    async with open_broker(nats.url, GRAPH) as broker:
        first = await broker.client.jetstream().get_msg(broker.stream, 1)
    assert (first.subject == GRAPH.subject("compile_mandate", id)) != wiped


async def test_a_message_that_jetstream_took_and_lost_is_republished(unstarted, processes, nats):
    """As after a power cut: the sender has published, and neither it nor the stream remembers."""
    product = unstarted
    senders = processes.serve(*(service for service in GRAPH.services if service != "verifier"))
    await product.ready()
    await product.add_vendor("seller", {"record": True}, trial=True)
    id = await product.start()
    await until_true(product, "SELECT true FROM runtime.pending WHERE node = 'check_tranche'")
    async with open_broker(nats.url, GRAPH) as broker:
        subject = GRAPH.subject("check_tranche", id)

        async def taken():
            stream = await broker.client.jetstream().stream_info(broker.stream, subject)
            return stream.state.subjects

        await eventually(taken)
    senders.kill()
    await asyncio.to_thread(nats.stop)
    shutil.rmtree(nats.jetstream_dir)
    await asyncio.to_thread(nats.start)
    processes.serve(*GRAPH.services)
    await product.ready()
    await assert_unharmed(product, id)
