"""Steps that are ready to commit at the same moment."""

import asyncio

import asyncpg

from procuregraph_shared.runtime import call
from procuregraph_shared.runtime.group_commit import PATIENCE
from procuregraph_shared.runtime.store import Status, View
from tests.runtime.toy import ready_steps, said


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
