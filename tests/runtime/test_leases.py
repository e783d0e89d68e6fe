"""Steps that make slow calls."""

import asyncio

import pytest

from procuregraph_shared.runtime import Interrupted, send
from procuregraph_shared.runtime.actor import Actor, LeaseLost
from tests.runtime.toy import DONE, HOUR, Say, said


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
