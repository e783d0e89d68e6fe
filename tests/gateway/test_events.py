"""The event stream: live, gapless, resumable on any replica, and free of users' rows."""

import asyncio

import httpx
from httpx_sse import aconnect_sse

from tests.support.deployment import OWNER_KEY
from tests.support.ports import free_port
from tests.support.waiting import eventually


async def read(url, mission_id, after=0, most=None):
    headers = {"Authorization": f"Bearer {OWNER_KEY}", "Last-Event-ID": str(after)}
    path, events = f"/api/missions/{mission_id}/events", []
    async with (
        httpx.AsyncClient(base_url=url, timeout=90, verify=False, trust_env=False) as http,
        aconnect_sse(http, "GET", path, headers=headers) as source,
    ):
        async for event in source.aiter_sse():
            assert int(event.id) == event.json()["seq"]
            events.append(event.json())
            if len(events) == most:
                break
    return events


async def test_a_reader_that_keeps_changing_replica_misses_and_repeats_nothing(
    product, monkeypatch
):
    port = free_port()
    monkeypatch.setenv("PROCUREGRAPH_GATEWAY_PORT", str(port))
    for name in ("a", "b", "c"):  # Parallel auditions commit their events side by side.
        await product.add_vendor(name, rail="metered")

    async def second_is_up():
        try:
            return (await product.http.get(f"http://127.0.0.1:{port}/readyz")).is_success
        except httpx.TransportError:
            return False

    async with product.in_process(["gateway"]):
        await eventually(second_is_up)
        id = await product.start()
        steady = asyncio.create_task(read(product.url, id))
        urls, events = [product.url, f"http://127.0.0.1:{port}"], []
        while not events or events[-1]["type"] != "mission.ended":
            urls.reverse()
            events += await read(urls[0], id, after=len(events), most=7)

    everything = list(range(1, len(await product.facts(id)) + 1))
    assert [event["seq"] for event in events] == everything
    assert [event["seq"] for event in await steady] == everything
    assert await read(product.url, id, after=len(events)) == []


async def test_rows_stay_out_of_events_messages_and_the_ledger(product):
    await product.add_vendor("acme", rail="metered")
    mission = await product.buy()
    events = await product.events(mission["id"])
    stored = await product.db.fetch(
        "SELECT body FROM runtime.events UNION ALL SELECT payload FROM runtime.messages"
    )
    everything = str(events) + "".join(row[0] for row in stored)
    assert not any(text[:25] in everything for text in [*product.known, *product.truth])
    assert product.vendors["acme"]["url"] not in everything

    by_type = {event["type"]: event["data"] for event in events}
    assert "inputs" not in by_type["policy.decided"]
    assert by_type["mission.ended"]["spent"] == mission["spent"]
