"""Pauses, the spending stop, cancels and deadlines."""

from datetime import UTC, datetime, timedelta

import pytest

from procuregraph_shared.runtime import Refusal, call, send
from procuregraph_shared.runtime.envelope import Envelope
from procuregraph_shared.runtime.store import Delivery, Status
from procuregraph_shared.runtime.topology import Exit
from tests.runtime.toy import DONE, HOUR, Say, does, said


async def test_cancelling_gives_a_parked_message_a_way_out(toy):
    await toy.serve(first=does(send("second", Say())), second=does(send("first", Say())))
    await toy.submit(send("first", Say()))
    error = await toy.until("SELECT error FROM runtime.pending WHERE parked_at IS NOT NULL")
    assert error.startswith("UndeclaredEdge")
    await toy.control("runtime.cancel")
    assert await toy.finished() == ["end:cancelled"]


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
    (sent,) = await toy.gateway.submit(toy.run, send("first", Say()))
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


async def test_a_deadline_gives_a_parked_message_a_way_out(toy):
    await toy.serve(first=does(send("apart", Say())))
    await toy.submit(send("first", Say()))
    await toy.until("SELECT true FROM runtime.pending WHERE parked_at IS NOT NULL")
    await toy.control("runtime.set_deadline", deadline=datetime.now(UTC) + HOUR)
    await toy.store.take_due(["first"], 1)
    assert await toy.admin.fetchval("SELECT parked_at FROM runtime.pending")

    await toy.admin.execute("UPDATE runtime.runs SET deadline = now()")
    assert await toy.finished() == ["end:deadline_exceeded"]


async def test_a_step_that_fails_while_winding_down_is_parked_again_and_stays(toy):
    await toy.admin.execute("UPDATE runtime.nodes SET attempts_max = 1")
    await toy.serve(slow=does(send("first", Say())))
    await toy.submit(send("slow", Say()))
    await toy.control("runtime.set_deadline", deadline=datetime.now(UTC))
    parked_at = await toy.until(
        "SELECT parked_at FROM runtime.pending, runtime.runs WHERE halt IS NOT NULL"
    )
    await toy.store.take_due(["slow"], 1)
    assert await toy.admin.fetchval("SELECT parked_at FROM runtime.pending") == parked_at
