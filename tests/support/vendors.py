"""Metered vendors, for missions in which the chain is not the point."""

from procuregraph_records.verify import verify
from procuregraph_shared.domain.money import parse_dollars

SENTENCE = "Label these tickets, at least 85% right, for under $20"
LARGE = {"known": 1200, "work": 600}
"""Enough for 400 check rows, and vendors at about 96%."""


async def add_metered(product, id, price, strength="best", **switches):
    await product.add_vendor(id, switches, rail="metered", price=price, strength=strength)


def requests_to(product, id):
    """The bodies that a vendor with the `record` switch has received."""
    return [each["body"] for each in product.market.requests(product.vendors[id]["id"])]


async def receipt_problems(product, mission):
    reply = await product.request("GET", f"/api/missions/{mission['id']}/receipt")
    return verify(reply.content).problems


def spent(*missions):
    return sum(parse_dollars(mission["spent"]) for mission in missions)


def purposes(mission):
    return {payment["purpose"] for payment in mission["payments"]}
