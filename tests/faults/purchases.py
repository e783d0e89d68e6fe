"""Puts a mission where a fault will hurt, and checks afterwards that none did."""

from uuid import UUID

from procuregraph_shared.domain.money import DOLLAR, parse_dollars
from tests.support.waiting import eventually

BUDGET = 20 * DOLLAR
PRICE = 2000
"""What the practice market's vendors ask for an item unless told otherwise."""
LASTING = {"validity": 600, "record": True}
"""Switches under which no authorisation expires, however slow the machine is."""


async def held_in_mid_purchase(product, vendor="seller", **mission):
    """Start a mission, and return its id once its first tranche is delivered, two signed calls of
    the second wait at the seller, and the rest is not begun. `release` lets the seller go on."""
    switches = LASTING | {"hold": True, "after": 2}
    await product.add_vendor(vendor, switches, trial=True, batch=20, concurrency=2)
    id = await product.start(options={"providers": [vendor]}, **mission)

    async def two_are_held():
        return len(signatures_seen(product, vendor)) == 4

    await eventually(two_are_held)
    assert len(product.market.transfers(product.vendors[vendor]["pay_to"])) == 2
    return id


def release(product, vendor="seller", **switches):
    product.switch(vendor, **LASTING, **switches)


def signatures_seen(product, vendor="seller"):
    """The distinct authorisations that reached a recording seller."""
    requests = product.market.requests(product.vendors[vendor]["id"])
    return {request["payment"] for request in requests} - {None}


async def until_true(product, query, *arguments):
    return await eventually(lambda: product.db.fetchval(query, *arguments))


async def until_held_back(product, id):
    """Wait until the runtime has met a flag on every branch, and has set the mission aside."""
    query = """
        SELECT bool_and(due_at > now() + interval '10 minutes')
        FROM runtime.messages JOIN runtime.pending p USING (id) WHERE p.run_id = $1 AND NOT aside
    """
    await until_true(product, query, UUID(id))


async def opened_between(product, id, flag, lifted=None):
    """The calls begun and the payments stored while a flag stood in the ledger."""
    standing, opened = False, []
    for fact in await product.facts(id):
        standing = fact.type == flag or (standing and fact.type != lifted)
        new_call = fact.type == "call.sent" and not fact.resent
        if standing and (new_call or fact.type == "payment.opened"):
            opened.append(fact)
    return opened


async def assert_result_is_complete(product, id):
    labelled = await product.result(id)
    assert list(labelled) == list(product.truth)
    assert set(labelled.values()) <= set(product.known.values())


async def assert_nothing_is_left_over(product, *missions, agent="local", granted=BUDGET):
    assert {mission["reserved"] for mission in missions} == {"0.00"}
    spent = sum(parse_dollars(mission["spent"]) for mission in missions)
    assert await product.available(agent) == granted - spent


async def assert_each_call_was_paid_once(product, id, vendor="seller"):
    """The plan, which is made before any fault, says what the chain must show."""
    entry = product.vendors[vendor]
    planned = await product.db.fetch(
        "SELECT items FROM evidence.planned_calls"
        " WHERE mission_id = $1 AND provider = $2"
        " AND (purpose = 'purchase' OR (purpose = 'audition' AND $3))",
        UUID(id),
        vendor,
        "trial_url" not in entry,
    )
    paid = [transfer.amount for transfer in product.market.transfers(entry["pay_to"])]
    assert sorted(paid) == sorted(items * PRICE for (items,) in planned)
    assert len(signatures_seen(product, vendor)) == len(paid)


async def assert_unharmed(product, id, agent="local"):
    """The deployment's one x402 mission ends just as it would have with no fault."""
    mission = await product.ended(id)
    assert (mission["status"], mission["reason"]) == ("completed", None)
    await assert_result_is_complete(product, id)
    await assert_each_call_was_paid_once(product, id)
    await assert_nothing_is_left_over(product, mission, agent=agent)
    await product.assert_money_is_right(mission)
    assert await product.cases() == []
