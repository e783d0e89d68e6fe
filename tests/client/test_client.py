"""The client against the real services."""

import asyncio
from decimal import Decimal

import pyarrow
import pytest

from procuregraph import ApiError, AsyncClient, Client, NotAccepted
from procuregraph_sandbox import tickets
from procuregraph_shared.graph import GRAPH
from tests.support.deployment import AGENT_KEY, SENTENCE

ROWS = [{"text": text, "label": label} for text, label in tickets.generate(360, seed=1)]
KNOWN = ROWS[:300]
WORK = [{"id": number, "text": row["text"]} for number, row in enumerate(ROWS[300:])]


def right(records):
    assert [(row["id"], row["text"]) for row in records] == [tuple(row.values()) for row in WORK]
    return sum(a["label"] == b["label"] for a, b in zip(records, ROWS[300:], strict=True))


async def test_records_are_bought_once_however_often_the_call_is_repeated(product):
    await product.add_vendor("acme")
    with Client(product.url, await product.create_agent("bot", "50")) as client:
        first, again = [
            await asyncio.to_thread(client.buy, SENTENCE, WORK, KNOWN, idempotency_key="monday")
            for _ in range(2)
        ]
        listed = await asyncio.to_thread(list, client.missions())

    assert right(first.records()) >= 42 and first.blank_rows == 0
    assert again.content == first.content and listed == [first.mission]
    assert first.mission.model_dump(mode="json") == await product.mission(first.mission.id)
    await product.assert_money_is_right(first.mission.model_dump(mode="json"))


async def test_a_frame_comes_back_as_a_frame_and_failures_say_why(product):
    await product.add_vendor("acme")
    frame = pyarrow.Table.from_pylist(WORK)
    async with AsyncClient(product.url, await product.create_agent("bot", "50")) as client:
        recall = {"metric": "recall", "label": KNOWN[0]["label"], "target_bp": 2000}
        terms = {"budget": Decimal("1E+1"), "goal": "best", "targets": [recall]}
        result = await client.buy(SENTENCE, frame, KNOWN, **terms)
        assert right(result.table().to_pylist()) >= 42 and result.mission.budget == 10
        quality, found = result.mission.quality, await client.mistakes(result.mission.id)
        assert [each.metric for each in quality.metrics] == ["accuracy", "recall"]
        assert (quality.basis, len(found.mistakes)) == ("brought", quality.n - quality.correct)

        with pytest.raises(NotAccepted, match="no_feasible_provider") as failed:
            await client.buy(SENTENCE, frame, KNOWN, quality_bp=9990)
        assert failed.value.result.blank_rows == len(WORK) and failed.value.mission.advice

        for terms in ({"budget": 0.1}, {"bugdet": "1"}):
            with pytest.raises(ApiError, match=next(iter(terms))) as refused:
                await client.preview(SENTENCE, frame, KNOWN, **terms)
            assert (refused.value.status, refused.value.retryable) == (422, False)


async def test_events_resume_across_a_restart_of_the_gateway(unstarted):
    others = [service for service in GRAPH.services if service != "gateway"]
    async with unstarted.in_process(others), AsyncClient(unstarted.url, AGENT_KEY) as client:
        async with unstarted.in_process(["gateway"]):
            await unstarted.ready()
            await unstarted.add_vendor("acme", {"hold": True})
            id = await unstarted.start()
            stream = client.events(id)
            seen = [await anext(stream) for _ in range(3)]

        async def rest():
            return [event async for event in stream]

        reading = asyncio.create_task(rest())
        unstarted.switch("acme")
        async with unstarted.in_process(["gateway"]):
            seen += await reading

    assert [event.seq for event in seen] == list(range(1, len(await unstarted.facts(id)) + 1))
    assert seen[-1].type == "mission.ended"
