"""Many missions race for one grant, through two replicas of the policy service."""

from collections import Counter

import pytest

from procuregraph_shared.domain.money import DOLLAR
from tests.faults.purchases import assert_nothing_is_left_over, until_true
from tests.support.processes import all_but

SENTENCE = "Label these tickets, at least 50% right, for under $1"
SIX_ARE_BLOCKED = """
    SELECT count(*) >= 6 FROM pg_stat_activity
    WHERE datname = current_database() AND wait_event_type = 'Lock'
"""


@pytest.mark.timeout(600)
@pytest.mark.parametrize(
    ("racing", "fitting"), [(20, 5), pytest.param(200, 50, marks=pytest.mark.long)]
)
async def test_a_grant_funds_exactly_as_many_racing_missions_as_it_fits(
    unstarted, processes, racing, fitting
):
    product = unstarted
    processes.serve(*all_but("policy"))
    await product.ready()
    # While the seller is held no mission ends, so none gives its budget back to a rival.
    await product.add_vendor("seller", {"hold": True}, rail="metered")
    key = await product.create_agent("crowd", f"{fitting}.00")
    brief = await product.brief(SENTENCE, key=key, known=120, work=10)
    ids = [
        (await product.call("POST", "/api/missions", brief, key=key))["id"] for _ in range(racing)
    ]
    for id in ids:
        await product.call("POST", f"/api/missions/{id}/run", key=key)
    waiting = "SELECT count(*) = $1 FROM runtime.pending WHERE node = 'fund_mission'"
    await until_true(product, waiting, racing)

    # Holding the grant's row makes sure that several allocations are under way at once.
    async with product.db.acquire() as gate, gate.transaction():
        await gate.execute("SELECT FROM policy.accounts WHERE name = 'grant:crowd' FOR UPDATE")
        processes.serve("policy")
        processes.serve("policy")
        await until_true(product, SIX_ARE_BLOCKED)
    await until_true(product, waiting, 0)
    funded = "SELECT count(*) FROM runtime.ledger WHERE type = 'mission.funded'"
    assert await product.db.fetchval(funded) == fitting
    assert await product.available("crowd") == 0
    # The books would refuse an overdraft anyway, but as an error and not as a clean refusal.
    assert await product.db.fetch("SELECT error FROM runtime.messages WHERE failures > 0") == []

    product.switch("seller")
    await until_true(product, "SELECT count(*) = 0 FROM runtime.pending WHERE NOT aside")
    missions = [await product.mission(id) for id in ids]
    assert Counter((mission["status"], mission["reason"]) for mission in missions) == {
        ("completed", None): fitting,
        ("failed", "insufficient_grant"): racing - fitting,
    }
    await assert_nothing_is_left_over(product, *missions, agent="crowd", granted=fitting * DOLLAR)
    await product.assert_money_is_right(*missions)
