import asyncio
from itertools import count

from procuregraph_saga.requests import Requests


async def test_an_error_in_one_lane_lets_the_calls_of_the_others_finish(product, monkeypatch):
    await product.add_vendor("a", {"hold": True, "record": True}, rail="metered", batch=15)
    encode, turns = Requests.encode, count()

    async def failing_while_another_is_in_flight(self, ask):
        if next(turns) != 1:
            return await encode(self, ask)
        while not product.market.requests(product.vendors["a"]["id"]):
            await asyncio.sleep(0.05)
        asyncio.get_running_loop().call_later(0.3, product.switch, "a")
        raise RuntimeError("unexpected")

    monkeypatch.setattr(Requests, "encode", failing_while_another_is_in_flight)
    mission = await product.buy()
    assert mission["status"] == "completed"
    assert {payment["basis"] for payment in mission["payments"]} == {"reported"}
