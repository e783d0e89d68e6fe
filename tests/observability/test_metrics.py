"""Gauges, which are read from JetStream and the books at each export."""

from uuid import uuid4

import pytest

from procuregraph_shared.domain.money import parse_dollars
from procuregraph_shared.graph import GRAPH
from procuregraph_shared.runtime.broker import open_broker


@pytest.mark.parametrize("cards", ["lithic"], indirect=True)
async def test_a_hold_shows_as_an_open_case_until_its_money_is_spent(collector, cards, product):
    await product.list_provider("legacybatch", cards.entry)
    await cards.switch_merchant(capture_after_seconds=None)
    held = parse_dollars((await product.buy())["reserved"])
    assert held
    await collector.until_reported("procuregraph.cases.open", {"kind": "hold"}, 1)
    await collector.until_reported("procuregraph.reserved", {}, held)

    await cards.happen("capture")
    await collector.until_reported("procuregraph.cases.open", {"kind": "hold"}, 0)
    await collector.until_reported("procuregraph.reserved", {}, 0)
    await collector.until_reported("procuregraph.spent", {}, held)


async def test_lag_is_reported_for_a_service_that_is_down(collector, unstarted, nats):
    product, lag = unstarted, "procuregraph.consumer.lag"
    async with open_broker(nats.url, GRAPH) as broker:
        await broker.bind("mandate")
        for _ in range(3):
            await broker.client.jetstream().publish(GRAPH.subject(GRAPH.start, uuid4()), b"{}")
    async with product.in_process(["gateway"]):
        await collector.until_reported(lag, {"consumer": "mandate"}, 3)
        async with product.in_process(["mandate"]):
            await collector.until_reported(lag, {"consumer": "mandate"}, 0)
