"""Models that behave as their vendors do, and their own bills."""

from datetime import timedelta

from procuregraph_saga.decisions import patience
from procuregraph_shared.domain.money import parse_dollars
from tests.support.vendors import receipt_problems

MODEL = {"api": "openai", "rail": "metered", "batch": 20, "input_price": "1", "output_price": "4"}


async def add_model(product, profile, switches=None, **offer):
    return await product.add_vendor("m", switches, **MODEL | {"profile": profile} | offer)


def skip_pauses(monkeypatch):
    """A failed call is tried again at once, and so no outage ever lasts too long."""
    monkeypatch.setattr(patience, "pause", lambda call: timedelta())


async def calls_of(product, mission, purpose=None):
    reserved = await product.facts(mission["id"], "funds.reserved")
    orders = {each.reservation_id for each in reserved if purpose in (None, each.purpose)}
    calls = await product.facts(mission["id"], "call.ended")
    return [call for call in calls if call.reservation_id in orders]


async def assert_paid_as_billed(product, mission):
    reported = (each["amount"] for each in mission["payments"] if each["basis"] == "reported")
    billed = product.market.bill(product.vendors["m"]["id"])["micros"]
    assert (sum(map(parse_dollars, reported)), mission["reserved"]) == (billed, "0.00")
    await product.assert_money_is_right(mission)
    assert await receipt_problems(product, mission) == []
