"""What the runtime promises a handler: timers, flags, joins, refusals, parking and leases."""

import asyncio
from contextlib import AsyncExitStack
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import asyncpg
import orjson
import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.trace import SpanKind

from procuregraph_shared.runtime import NOTHING, Interrupted, Refusal, call, record, send, telemetry
from procuregraph_shared.runtime.actor import STEPS_AT_ONCE, Actor, LeaseLost
from procuregraph_shared.runtime.broker import open_broker
from procuregraph_shared.runtime.database import connect
from procuregraph_shared.runtime.envelope import Envelope, Outgoing
from procuregraph_shared.runtime.group_commit import PATIENCE
from procuregraph_shared.runtime.ledger import Fact
from procuregraph_shared.runtime.migrate import migrate
from procuregraph_shared.runtime.store import Delivery, Status, Store, View
from procuregraph_shared.runtime.topology import Exit, Message, Node, Obeys, Topology
from tests.support.databases import PASSWORD, url_as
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
    door="door",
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
    def __init__(self, stack, admin, door, store, broker):
        self.stack, self.admin, self.door, self.store = stack, admin, door, store
        self.broker, self.run = broker, uuid4()

    async def serve(self, **handlers):
        actor = Actor("actor", {"end": end} | handlers, self.store, self.broker, lease=HOUR / 3600)
        await self.stack.enter_async_context(running(actor.run()))

    async def submit(self, effects):
        outgoing = await self.door.submit(self.run, effects)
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


@pytest.fixture
async def toy(empty_database, nats):
    await migrate(empty_database, TOY, [], dict.fromkeys(TOY.services, PASSWORD))
    async with AsyncExitStack() as stack:
        urls = [empty_database, *(url_as(empty_database, r) for r in ("toy_door", "toy_actor"))]
        admin, door, actor = [await stack.enter_async_context(await connect(url)) for url in urls]
        broker = await stack.enter_async_context(open_broker(nats.url, TOY))
        await broker.bind("actor")
        yield Toy(stack, admin, Store(door, TOY), Store(actor, TOY), broker)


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

    (stored,) = await toy.door.submit(toy.run, send("first", Say(word="real")))
    invented = Envelope(id=uuid4(), run=toy.run, sender="outside", node="first", body={})
    for payload in (stored.payload.replace("real", "fake"), invented.model_dump_json(), "{]"):
        await toy.broker.publish([Outgoing(toy.run, "first", payload, None)])
    await toy.serve(first=echo)
    assert await toy.finished() == ["real", "end:done"]


async def test_only_the_owner_of_a_node_can_commit_its_step(toy):
    (stored,) = await toy.door.submit(toy.run, send("first", Say()))
    delivery = Delivery(Envelope.model_validate_json(stored.payload), stored.payload)
    assert (await toy.door.commit(delivery, View(), DONE)).status is Status.IGNORED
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


async def test_cancelling_gives_a_parked_message_a_way_out(toy):
    await toy.serve(first=does(send("second", Say())), second=does(send("first", Say())))
    await toy.submit(send("first", Say()))
    error = await toy.until("SELECT error FROM runtime.pending WHERE parked_at IS NOT NULL")
    assert error.startswith("UndeclaredEdge")
    await toy.control("runtime.cancel")
    assert await toy.finished() == ["end:cancelled"]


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
        (sent,) = await toy.door.submit(toy.run, send(node, Say()))
        await toy.door.submit(toy.run, effects)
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
        await toy.door.submit(uuid4(), send("first", Say()))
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


@pytest.mark.parametrize("scope", ["run", "everything"])
async def test_a_pause_holds_the_next_step_until_it_is_lifted(toy, scope):
    def paused(on):
        if scope == "run":
            return call("runtime.set_paused", run_id=toy.run, paused=on)
        return call("runtime.set_all_paused", all_paused=on)

    await toy.serve(first=does(said("ran") + DONE))
    await toy.submit(send("first", Say()) + paused(True))
    await toy.held()
    assert await toy.words() == []
    await toy.submit(paused(False))
    assert await toy.finished() == ["ran", "end:done"]


async def test_lifting_the_stop_wakes_a_step_whose_holder_had_died(toy):
    (sent,) = await toy.door.submit(toy.run, send("first", Say()))
    delivery = Delivery(Envelope.model_validate_json(sent.payload), sent.payload)
    assert (await toy.store.claim(delivery, timedelta())).status is Status.DONE
    await toy.submit(call("runtime.set_all_paused", all_paused=True))
    await toy.serve(first=does(DONE))
    await toy.held()
    await toy.submit(call("runtime.set_all_paused", all_paused=False))
    assert await toy.admin.fetchval("SELECT bool_and(isfinite(due_at)) FROM runtime.messages")
    assert await toy.finished() == ["end:done"]


async def test_lifting_the_stop_restores_a_timer_that_was_woken_meanwhile(toy):
    await toy.serve(first=does(DONE))
    await toy.submit(send("first", Say(), after=HOUR))
    await toy.submit(call("runtime.set_all_paused", all_paused=True))
    await toy.control("runtime.set_paused", paused=False)
    await toy.until("SELECT due_at = 'infinity' FROM runtime.messages")
    await toy.submit(call("runtime.set_all_paused", all_paused=False))
    assert await toy.admin.fetchval("SELECT due_at = not_before FROM runtime.messages")


async def test_a_deadline_ends_a_waiting_run_by_itself_and_then_cannot_move(toy):
    await toy.serve(first=does(send("second", Say(), after=HOUR)), second=does(said("ran")))
    await toy.submit(send("first", Say()))
    await toy.held()
    await toy.control("runtime.set_deadline", deadline=datetime.now(UTC) + timedelta(seconds=2))
    assert await toy.finished() == ["end:deadline_exceeded"]
    with pytest.raises(Refusal, match="already_ending"):
        await toy.control("runtime.set_deadline", deadline=datetime.now(UTC) + HOUR)


async def test_one_branch_leaving_takes_the_others_with_it(toy):
    both = send("second", Say(), after=HOUR) + send("end", Exit(reason="blocked"))
    await toy.serve(first=does(both), second=does(said("ran")))
    await toy.submit(send("first", Say()))
    assert await toy.finished() == ["end:blocked", "end:blocked"]


async def test_a_call_longer_than_its_lease_is_not_started_again(toy):
    async def slow(step):
        await step.save(said(f"takeover:{step.takeover}"), starts_work=True)
        await asyncio.sleep(3)
        return DONE

    await toy.serve(slow=slow)
    await toy.serve(slow=slow)
    await toy.submit(send("slow", Say()))
    assert await toy.finished() == ["takeover:False", "end:done"]


async def test_the_old_holder_of_a_lease_is_fenced_out(toy, monkeypatch):
    taken_over, fenced = asyncio.Event(), asyncio.Event()

    async def frozen_renewal(*arguments):
        return True

    async def slow(step):
        if step.takeover:
            taken_over.set()
            await fenced.wait()
            return said("new") + DONE
        await taken_over.wait()
        with pytest.raises(LeaseLost):
            await step.save(said("old"))
        monkeypatch.undo()
        fenced.set()
        return said("old") + DONE

    monkeypatch.setattr(toy.store, "renew", frozen_renewal)
    await toy.serve(slow=slow)
    await toy.submit(send("slow", Say()))
    assert await toy.finished() == ["new", "end:done"]


async def test_a_halted_run_records_work_in_flight_but_starts_none(toy):
    async def slow(step):
        await toy.control("runtime.cancel")
        await step.save(said("result"))
        with pytest.raises(Interrupted):
            await step.save(said("more"), starts_work=True)
        return DONE

    await toy.serve(slow=slow)
    await toy.submit(send("slow", Say()))
    assert await toy.finished() == ["result", "end:cancelled"]


async def test_a_stopping_process_records_work_in_flight_but_starts_none(toy):
    async def slow(step):
        await step.save(said("begun"), starts_work=True)
        serving.cancel()
        await step.save(said("result"))
        with pytest.raises(Interrupted):
            await step.save(said("more"), starts_work=True)
        return said("handed on") + DONE

    actor = Actor("actor", {"slow": slow}, toy.store, toy.broker, lease=HOUR, drain_seconds=90)
    await toy.submit(send("slow", Say()))
    serving = asyncio.create_task(actor.run())
    await asyncio.wait([serving])
    assert await toy.words() == ["begun", "result", "handed on"]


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


async def ready_steps(toy, count):
    """A stored message of each of `count` runs, as a service would receive them."""
    stored = [await toy.door.submit(uuid4(), send("first", Say())) for _ in range(count)]
    return [Delivery(Envelope.model_validate_json(m.payload), m.payload) for (m,) in stored]


async def test_steps_that_are_ready_together_commit_together(toy):
    steps = await ready_steps(toy, 5)
    commits = (toy.store.commit(step, View(), said("once")) for step in [*steps, steps[1]])
    statuses = [outcome.status for outcome in await asyncio.gather(*commits)]
    assert statuses == [Status.DONE] * 5 + [Status.IGNORED]
    sizes = await toy.admin.fetch("SELECT count(*) FROM runtime.events GROUP BY xmin::text")
    assert sorted(size for (size,) in sizes) == [1, 4]  # The first had no company yet.


async def test_a_refused_or_blocked_step_does_not_take_its_group_with_it(toy):
    first, refused, blocked, innocent = await ready_steps(toy, 4)
    async with toy.admin.acquire() as other, other.transaction():
        await other.execute(
            "SELECT FROM runtime.runs WHERE id = $1 FOR UPDATE", blocked.envelope.run
        )
        alone = asyncio.create_task(toy.store.commit(first, View(), said("first")))
        waiting = asyncio.create_task(toy.store.commit(blocked, View(), said("blocked")))
        refusal, outcome = await asyncio.gather(
            toy.store.commit(refused, View(), said("no") + call("runtime.refuse", code="no")),
            toy.store.commit(innocent, View(), said("innocent")),
            return_exceptions=True,
        )
        assert (refusal.code, outcome.status, waiting.done()) == ("no", Status.DONE, False)
    assert (await waiting).status is (await alone).status is Status.DONE
    assert sorted(await toy.words()) == ["blocked", "first", "innocent"]


async def test_a_group_whose_answer_is_lost_is_not_sent_again(toy, monkeypatch):
    steps, fetch = await ready_steps(toy, 3), asyncpg.Connection.fetch

    async def unanswered(connection, *arguments, **options):
        await fetch(connection, *arguments, **options)
        raise asyncpg.ConnectionDoesNotExistError

    with monkeypatch.context() as patch:
        patch.setattr(asyncpg.Connection, "fetch", unanswered)
        saves = (toy.store.commit(step, View(), said("saved"), "save") for step in steps)
        errors = await asyncio.gather(*saves, return_exceptions=True)
    assert {type(error) for error in errors} == {asyncpg.ConnectionDoesNotExistError}
    assert await toy.words() == ["saved"] * 3


async def test_a_group_that_gets_no_answer_holds_up_no_later_step(toy, monkeypatch):
    (first, unlucky, later), fetch = await ready_steps(toy, 3), asyncpg.Pool.fetch
    sent, answered = asyncio.Event(), asyncio.Event()

    async def silent_once(pool, *arguments):
        if arguments[-1] == PATIENCE and not sent.is_set():  # Only a group is sent with that.
            sent.set()
            await answered.wait()
        return await fetch(pool, *arguments)

    monkeypatch.setattr(asyncpg.Pool, "fetch", silent_once)
    stuck = asyncio.gather(*(toy.store.commit(s, View(), said("early")) for s in (first, unlucky)))
    await sent.wait()
    assert (await toy.store.commit(later, View(), said("later"))).status is Status.DONE
    answered.set()
    assert [outcome.status for outcome in await stuck] == [Status.DONE] * 2
