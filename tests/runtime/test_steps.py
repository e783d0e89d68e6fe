"""What the runtime promises a handler: timers, joins, refusals and parking."""

import asyncio
from datetime import timedelta
from uuid import uuid4

import asyncpg
import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.trace import SpanKind

from procuregraph_shared.runtime import NOTHING, call, send, telemetry
from procuregraph_shared.runtime.actor import STEPS_AT_ONCE
from procuregraph_shared.runtime.envelope import Envelope, Outgoing
from procuregraph_shared.runtime.store import Delivery, Status, View
from procuregraph_shared.runtime.topology import Exit
from tests.runtime.toy import DONE, HOUR, TOY, Say, does, ready_steps, said
from tests.support.waiting import eventually


def test_the_toy_graph_is_sound():
    assert list(TOY.problems()) == []


async def test_a_timer_waits_even_if_its_message_is_published_early(toy):
    await toy.serve(
        first=does(send("second", Say(), after=timedelta(seconds=1.5))), second=does(DONE)
    )
    await toy.submit(send("first", Say()))
    payload = await toy.until("SELECT payload FROM runtime.messages WHERE node = 'second'")
    await toy.broker.publish([Outgoing(toy.run, "second", payload, None)])
    assert await toy.finished() == ["end:done"]
    assert await toy.admin.fetchval(
        "SELECT handled_at - stored_at >= '1.5 s' FROM runtime.messages WHERE node = 'second'"
    )


async def test_forged_and_altered_messages_do_nothing(toy):
    async def echo(step):
        return said(step.message.word) + DONE

    (stored,) = await toy.gateway.submit(toy.run, send("first", Say(word="real")))
    invented = Envelope(id=uuid4(), run=toy.run, sender="outside", node="first", body={})
    for payload in (stored.payload.replace("real", "fake"), invented.model_dump_json(), "{]"):
        await toy.broker.publish([Outgoing(toy.run, "first", payload, None)])
    await toy.serve(first=echo)
    assert await toy.finished() == ["real", "end:done"]


async def test_only_the_owner_of_a_node_can_commit_its_step(toy):
    (stored,) = await toy.gateway.submit(toy.run, send("first", Say()))
    delivery = Delivery(Envelope.model_validate_json(stored.payload), stored.payload)
    assert (await toy.gateway.commit(delivery, View(), DONE)).status is Status.IGNORED
    assert (await toy.store.commit(delivery, View(), DONE)).status is Status.DONE


async def test_postgresql_refuses_an_undeclared_edge_too(toy):
    (step,) = await ready_steps(toy, 1)
    await toy.admin.execute("UPDATE runtime.nodes SET entry = false, targets = '{second}'")
    with pytest.raises(asyncpg.RaiseError, match="no edge leads from here to first"):
        await toy.submit(send("first", Say()))
    with pytest.raises(asyncpg.RaiseError, match="no edge leads from here to end"):
        await toy.store.commit(step, View(), DONE)


async def test_a_failing_message_is_parked_without_its_text_and_can_be_retried(toy):
    broken = True

    async def first(step):
        if broken:
            raise ValueError("a user's private row")
        return DONE

    await toy.serve(first=first)
    await toy.submit(send("first", Say()))
    parked = await toy.until("SELECT id FROM runtime.pending WHERE parked_at IS NOT NULL")
    error, failures = await toy.admin.fetchrow("SELECT error, failures FROM runtime.pending")
    assert (error.split()[0], failures) == ("ValueError", 2)
    assert "private" not in error
    broken = False
    await toy.submit(call("runtime.retry", message_id=parked))
    assert await toy.finished() == ["end:done"]


@pytest.mark.parametrize("error", [FileNotFoundError, TimeoutError, asyncpg.InterfaceError])
async def test_a_handlers_own_error_is_not_taken_for_an_outage(toy, error):
    async def first(step):
        raise error("of the kind that a lost connection raises")

    await toy.serve(first=first)
    await toy.submit(send("first", Say()))
    await toy.until("SELECT parked_at IS NOT NULL OR relays > 2 FROM runtime.messages")
    assert await toy.admin.fetchval("SELECT error FROM runtime.pending WHERE parked_at IS NOT NULL")


async def test_a_reply_that_the_driver_cannot_decode_is_not_taken_for_an_outage(toy):
    async def first(step):
        await step.db.fetch("SELECT ROW(ARRAY[now()])")

    await toy.serve(first=first)
    await toy.submit(send("first", Say()))
    await toy.until("SELECT parked_at IS NOT NULL OR relays > 2 FROM runtime.messages")
    error = await toy.admin.fetchval("SELECT error FROM runtime.pending")
    assert error.startswith("InternalClientError")


async def test_a_refusal_undoes_the_step_and_takes_the_refusal_edge(toy):
    attempt = said("spent") + send("second", Say()) + call("runtime.refuse", code="no_money")
    await toy.serve(first=does(attempt.if_refused(lambda code: send("end", Exit(reason=code)))))
    await toy.submit(send("first", Say()))
    assert await toy.finished() == ["end:no_money"]


async def test_a_step_that_read_stale_state_reads_again(toy):
    branches, all_have_read = 5, asyncio.Barrier(5)
    seen = set()

    async def count(step):
        before = await step.db.fetchval("SELECT count(*) FROM runtime.ledger")
        if step.message.word not in seen:
            seen.add(step.message.word)
            await all_have_read.wait()
        return said(str(before)) + (DONE if before == branches - 1 else NOTHING)

    fan_out = sum((send("second", Say(word=str(n))) for n in range(branches)), NOTHING)
    await toy.serve(first=does(fan_out), second=count)
    await toy.submit(send("first", Say()))
    assert await toy.finished() == ["0", "1", "2", "3", "4", "end:done"]


@pytest.mark.parametrize(
    ("node", "after_a_step", "after_a_halt"),
    [("first", "stale", "stale"), ("apart", "done", "stale"), ("later", "stale", "done")],
)
async def test_what_makes_a_step_read_again(toy, node, after_a_step, after_a_halt):
    async def status_after(effects, view):
        (sent,) = await toy.gateway.submit(toy.run, send(node, Say()))
        await toy.gateway.submit(toy.run, effects)
        delivery = Delivery(Envelope.model_validate_json(sent.payload), sent.payload)
        version = await toy.admin.fetchval("SELECT version FROM runtime.runs")
        return (await toy.store.commit(delivery, view(version), NOTHING)).status

    assert await status_after(said("news"), lambda _: View()) == after_a_step
    assert await status_after(call("runtime.cancel", run_id=toy.run), View) == after_a_halt


async def test_the_exit_reads_once_and_knows_its_reason(toy):
    halts = []

    async def leave(step):
        halts.append(step.halt)
        return NOTHING

    await toy.serve(first=does(DONE), end=leave)
    await toy.submit(send("first", Say()))
    await toy.finished()
    assert set(halts) == {"done"}


async def test_a_busy_service_leaves_its_backlog_in_the_stream_and_acknowledges_it_all(toy):
    begun, may_finish = [], asyncio.Event()

    async def slowly(step):
        begun.append(step.run_id)
        await may_finish.wait()
        return NOTHING

    async def consumer():
        return await toy.broker.client.jetstream().consumer_info(toy.broker.stream, "actor")

    async def has(**wanted):
        return wanted.items() <= vars(await consumer()).items()

    backlog = 10
    for _ in range(STEPS_AT_ONCE + backlog):
        await toy.gateway.submit(uuid4(), send("first", Say()))
    # Only the publishes below may reach the stream, and none of the relay's.
    stored = await toy.admin.fetch(
        "UPDATE runtime.messages SET due_at = 'infinity'"
        " RETURNING run_id, node, payload, traceparent"
    )
    await toy.broker.publish(Outgoing(*row) for row in stored)
    await toy.serve(first=slowly)
    await eventually(lambda: has(num_pending=backlog))
    await asyncio.sleep(0.2)
    assert (len(begun), (await consumer()).num_pending) == (STEPS_AT_ONCE, backlog)
    may_finish.set()
    await eventually(lambda: has(num_pending=0, num_ack_pending=0, num_redelivered=0))
    assert len(begun) == len(stored)


async def test_trace_context_travels_with_every_message_even_through_the_relay(toy):
    headers = []

    async def note(message):
        headers.append(message.headers["traceparent"])

    await toy.broker.client.subscribe("toy.actor.>", cb=note)
    telemetry.observer.set(telemetry.Observer(tracer=TracerProvider().get_tracer("test")))
    await toy.serve(first=does(send("second", Say(), after=HOUR / 36000)), second=does(DONE))
    with telemetry.run_span(toy.run, "request", SpanKind.PRODUCER):
        await toy.submit(send("first", Say()))
    await toy.finished()
    assert len(headers) >= 3
    assert {header.split("-")[1] for header in headers} == {toy.run.hex}


async def test_the_ledger_cannot_be_rewritten(toy):
    await toy.submit(said("once"))
    with pytest.raises(asyncpg.RaiseError, match="append-only"):
        await toy.admin.execute("UPDATE runtime.events SET body = ''")
