"""More work than the gateway's limits allow gets 429, and has no effect."""

import asyncio
from contextlib import closing

import pytest

from procuregraph_gateway.concurrency import ConcurrencyLimit
from procuregraph_gateway.problems import Problem
from tests.support.deployment import AGENT_KEY
from tests.support.vendors import add_metered
from tests.support.waiting import eventually


def limits(**settings):
    named = {f"PROCUREGRAPH_GATEWAY_{name.upper()}": str(settings[name]) for name in settings}
    return pytest.mark.parametrize("more_settings", [named], ids=[""])


def is_overloaded(reply):
    refused = reply.status_code == 429 and reply.json()["code"] == "overloaded"
    return refused and int(reply.headers["Retry-After"]) > 0


async def run(product, id):
    return await product.request("POST", f"/api/missions/{id}/run")


@limits(missions_in_progress=3)
async def test_of_many_starts_at_once_only_those_that_fit_are_admitted(unstarted):
    product = unstarted
    async with product.in_process(["gateway"]):  # With no other service, none of them ends.
        await product.ready()
        brief = await product.brief(known=40, work=1)
        ids = [(await product.call("POST", "/api/missions", brief))["id"] for _ in range(16)]
        replies = await asyncio.gather(*(run(product, id) for id in ids))
        refused = [id for id, reply in zip(ids, replies, strict=True) if is_overloaded(reply)]
        admitted = [id for id, reply in zip(ids, replies, strict=True) if reply.is_success]
        assert (len(admitted), len(refused)) == (3, 13)

        assert await product.facts(refused[0], "mission.admitted") == []
        assert (await run(product, admitted[0])).json()["code"] == "already_running"
        await product.call("POST", f"/api/missions/{refused[0]}/cancel")


@limits(missions_in_progress=1)
async def test_missions_that_have_ended_or_wait_leave_room(product):
    await add_metered(product, "acme", "0.001")
    await product.set_policy('[approvals]\nthreshold = "0.001"\n')
    agent = await product.create_agent("bot", "100")
    small = {"key": agent, "known": 40, "work": 1}

    async def start(**more):
        id = await product.create(**small, **more)

        async def admitted():
            return not is_overloaded(await run(product, id))

        await eventually(admitted)
        return id

    needs_a_person = await start()
    await product.until(needs_a_person, lambda mission: mission["approvals"])
    dependent = await start(after=[needs_a_person])
    await product.until(dependent, lambda mission: mission["reason"] == "dependency_pending")
    cancelled = await product.create(**small)
    await product.call("POST", f"/api/missions/{cancelled}/cancel")
    await product.ended(cancelled)
    assert (await run(product, await product.create(**small))).status_code == 202


@limits(files_at_once=1, requests_waiting=0)
async def test_files_are_not_read_while_the_readers_are_busy(unstarted):
    product = unstarted
    async with product.in_process(["gateway"]):
        await product.ready()
        brief = await product.brief(known=40, work=1)
        id = (await product.call("POST", "/api/missions", brief))["id"]
        unread = brief | {"instructions": "Read the files anew."}
        blocked = "SELECT true FROM pg_locks WHERE locktype = 'relation' AND NOT granted"

        async with product.db.acquire() as connection, connection.transaction():
            await connection.execute("LOCK gateway.rows")
            reading = asyncio.create_task(product.request("POST", "/api/missions", json=unread))
            await eventually(lambda: product.db.fetchval(blocked))
            for method, path, body in [
                ("POST", "/api/missions", unread),
                ("POST", "/api/previews", unread),
                ("POST", "/api/samples", {"data": brief["data"], "rows": 1}),
                ("GET", f"/api/datasets/{brief['data']}/head", None),
                ("GET", f"/api/missions/{id}/result", None),
            ]:
                assert is_overloaded(await product.request(method, path, json=body)), path
            await product.call("POST", "/api/missions", brief)  # Its files have been read already.

        assert (await reading).status_code == 201
        assert (await product.request("GET", f"/api/missions/{id}/result")).is_success


async def test_an_upload_that_falls_silent_gives_up_its_turn(unstarted, monkeypatch):
    monkeypatch.setattr("procuregraph_gateway.body_limit.UPLOAD_SILENCE_SECONDS", 0.05)
    async with unstarted.in_process(["gateway"]):
        await unstarted.ready()
        reader, writer = await asyncio.open_connection("127.0.0.1", unstarted.http.base_url.port)
        with closing(writer):
            head = (
                f"POST /api/datasets HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {AGENT_KEY}\r\n"
                "Content-Type: multipart/form-data; boundary=b\r\nContent-Length: 9\r\n\r\n"
            )
            writer.write(head.encode())
            assert await reader.readline() == b"HTTP/1.1 408 Request Timeout\r\n"


async def test_a_limit_serves_a_few_lets_some_wait_and_regains_its_room():
    limit, served, done = (
        ConcurrencyLimit("jobs", at_once=1, waiting_max=2),
        [],
        asyncio.Event(),
    )

    async def job(name):
        async with limit.turn():
            served.append(name)
            await done.wait()

    first, leaves, waits = (asyncio.create_task(job(name)) for name in ("first", "leaves", "waits"))
    await asyncio.sleep(0)
    with pytest.raises(Problem) as refusal:
        await job("refused")
    assert (refusal.value.status_code, served) == (429, ["first"])

    leaves.cancel()
    await asyncio.wait([leaves])
    late = asyncio.create_task(job("late"))
    await asyncio.sleep(0)
    done.set()
    await asyncio.gather(first, waits, late)
    assert served == ["first", "waits", "late"]
