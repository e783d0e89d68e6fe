"""Repeated, forged and parked messages."""

import json
from collections import Counter
from uuid import UUID, uuid4

import pytest

from procuregraph_shared.graph import GRAPH
from procuregraph_shared.runtime.broker import open_broker
from tests.faults.purchases import (
    LASTING,
    assert_unharmed,
    held_in_mid_purchase,
    release,
    until_true,
)
from tests.support.deployment import AGENT_KEY
from tests.support.processes import ACTORS
from tests.support.waiting import eventually

EVERY_MESSAGE = f"{GRAPH.name}.*.*.*"


@pytest.fixture
async def broker(nats):
    async with open_broker(nats.url, GRAPH) as broker:
        yield broker


async def until_all_are_consumed(broker):
    async def consumed():
        jetstream = broker.client.jetstream()
        consumers = [await jetstream.consumer_info(broker.stream, name) for name in ACTORS]
        return not any(each.num_pending or each.num_ack_pending for each in consumers)

    await eventually(consumed)


async def stored_messages(product, id):
    query = "SELECT payload FROM runtime.messages WHERE run_id = $1 ORDER BY stored_at"
    return [payload for (payload,) in await product.db.fetch(query, UUID(id))]


async def publish(broker, payloads):
    """Each is acknowledged by the stream, so each reaches its service."""
    for payload in payloads:
        envelope = json.loads(payload)
        subject = GRAPH.subject(envelope["node"], envelope["run"])
        await broker.client.jetstream().publish(subject, payload.encode())
    await until_all_are_consumed(broker)


def altered(payload, **changes):
    return json.dumps(json.loads(payload) | changes, separators=(",", ":"))


async def test_every_message_delivered_twice_to_two_replicas_pays_once(
    unstarted, processes, broker
):
    product, repeated = unstarted, set()

    async def repeat(message):
        if "Again" not in (message.headers or {}):
            await broker.client.publish(message.subject, message.data, headers={"Again": "1"})
            repeated.add(message.data.decode())

    await broker.client.subscribe(EVERY_MESSAGE, cb=repeat)
    processes.serve(*GRAPH.services)
    processes.serve(*ACTORS)
    await product.ready()
    await product.add_vendor("seller", LASTING, batch=20)
    id = await product.start()
    await assert_unharmed(product, id)
    await until_all_are_consumed(broker)
    assert repeated >= set(await stored_messages(product, id))
    types = Counter(fact.type for fact in await product.facts(id))
    assert types["call.sent"] == types["payment.booked"] == len(product.transfers())


async def test_forged_messages_change_nothing(unstarted, processes, broker):
    product = unstarted
    services = processes.serve(*GRAPH.services)
    await product.ready()
    id = await held_in_mid_purchase(product)
    history, facts = await stored_messages(product, id), await product.facts(id)
    in_flight = json.loads(history[-1])
    assert in_flight["node"] == "execute_payment"
    reservation = {"reservation_id": in_flight["body"]["reservation_id"]}

    def invented(node, body):
        return altered(history[-1], id=str(uuid4()), node=node, body=body)

    await publish(
        broker,
        [
            *history,
            *(altered(payload, id=str(uuid4())) for payload in history),
            *(altered(payload, run=str(uuid4())) for payload in history),
            invented("execute_payment", reservation | {"tranche": 3}),
            invented("retire_credential", reservation | {"stop": None}),
            invented("close_mission", {"reason": "completed"}),
        ],
    )
    await broker.client.jetstream().publish(GRAPH.subject("execute_payment", id), b"\xff{")
    assert await product.facts(id) == facts

    # A message that is due and that nobody holds is the best one to tamper with.
    await product.call("POST", f"/api/missions/{id}/pause")
    release(product)
    waiting = "SELECT payload FROM runtime.messages WHERE due_at = 'infinity'"
    payload = await until_true(product, waiting)
    facts = await product.facts(id)
    await publish(
        broker,
        [
            altered(payload, body=json.loads(payload)["body"] | {"complete": True, "last": True}),
            altered(payload, node="verify_outcome", body={}),
        ],
    )
    assert await product.facts(id) == facts
    await product.call("POST", f"/api/missions/{id}/resume")
    await assert_unharmed(product, id)

    facts = await product.facts(id)
    await publish(broker, await stored_messages(product, id))
    assert await product.facts(id) == facts
    await assert_unharmed(product, id)
    assert services.alive


async def test_an_altered_copy_that_arrives_before_the_real_message_does_nothing(
    sagaless, processes, broker
):
    product = sagaless
    await product.add_vendor("seller", LASTING)
    id = await product.start()
    due = "SELECT payload FROM runtime.messages WHERE node = 'prepare_rail'"
    payload = await until_true(product, due)
    body = json.loads(payload)["body"]
    # With the real one lost and its relay put off, the saga meets only the copies.
    await product.db.execute("UPDATE runtime.messages SET due_at = 'infinity'")
    subject, jetstream = GRAPH.subject("prepare_rail", id), broker.client.jetstream()

    async def published():
        return (await jetstream.stream_info(broker.stream, subject)).state.subjects

    await eventually(published)
    await jetstream.purge_stream(broker.stream, subject=subject)
    await broker.bind("saga")
    processes.serve("saga")
    retire = {"reservation_id": body["reservation_id"], "stop": None}
    await publish(
        broker,
        [
            altered(payload, body=body | {"tranche": 2}),
            altered(payload, node="retire_credential", body=retire),
        ],
    )
    untouched = "SELECT fence = 0 AND handled_at IS NULL FROM runtime.messages WHERE payload = $1"
    assert await product.db.fetchval(untouched, payload)

    await publish(broker, [payload])
    await assert_unharmed(product, id)


async def test_a_parked_message_shows_and_an_admins_retry_finishes_the_mission(product):
    await product.db.execute("REVOKE INSERT ON verifier.tranches FROM procuregraph_verifier")
    await product.add_vendor("seller", LASTING, batch=20)
    id = await product.start()

    mission = await product.until(id, lambda mission: mission["reason"] == "message_parked")
    assert mission["status"] == "waiting"
    assert "check_tranche" in mission["detail"] and "permission denied" in mission["detail"]
    assert mission["reserved"] != "0.00"
    (case,) = await product.cases()
    assert (case["kind"], case["code"], case["mission_id"]) == (
        "parked_message",
        "check_tranche",
        id,
    )
    await product.assert_money_is_right(mission)

    await product.db.execute("GRANT INSERT ON verifier.tranches TO procuregraph_verifier")
    path, why = f"/api/cases/{case['id']}/resolve", {"reason": "the grant is restored"}
    assert (await product.request("POST", path, json=why, key=AGENT_KEY)).status_code == 403
    await product.call("POST", path, why)
    await assert_unharmed(product, id)
    (retried,) = await product.facts(id, "message.retried")
    assert retried.reason == why["reason"]


async def test_a_deadline_returns_the_money_of_a_parked_mission(product):
    await product.db.execute("REVOKE INSERT ON verifier.tranches FROM procuregraph_verifier")
    await product.db.execute(
        "UPDATE runtime.nodes SET attempts_max = 1 WHERE name = 'check_tranche'"
    )
    await product.add_vendor("seller", LASTING, batch=20)
    id = await product.start(deadline_seconds=3600)
    parked = await product.until(id, lambda mission: mission["reason"] == "message_parked")
    assert parked["reserved"] != "0.00"

    await product.db.execute("GRANT INSERT ON verifier.tranches TO procuregraph_verifier")
    await product.db.execute("UPDATE runtime.runs SET deadline = now()")
    await eventually(
        lambda: product.db.fetchval("SELECT count(parked_at) = 0 FROM runtime.pending")
    )
    mission = await product.ended(id)
    assert (mission["status"], mission["reason"]) == ("failed", "deadline_exceeded")
    assert (mission["spent"], mission["reserved"]) == (parked["spent"], "0.00")
    assert await product.cases() == []
    await product.assert_money_is_right(mission)
