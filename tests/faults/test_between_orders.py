"""Kills every service at each step from one purchase's end to the verdict on two."""

from collections import Counter
from uuid import UUID

import pytest

from tests.faults.points import STEP_POINTS
from tests.faults.purchases import (
    LASTING,
    assert_nothing_is_left_over,
    assert_result_is_complete,
    held_in_mid_purchase,
    release,
    signatures_seen,
)
from tests.support.processes import ACTORS, all_but
from tests.support.vendors import receipt_problems

BETWEEN = [
    "retire_credential",
    "plan_next_order",
    "assess_answers",
    "plan_next_order",
    "run_audition",
    "authorize_and_reserve",
    "select_provider",
    "propose_payment",
    "authorize_and_reserve",
    "check_tranche",
    "verify_outcome",
    "remediate_outcome",
]


def all_but_one_are_long(points):
    return [points[0], *(pytest.param(point, marks=pytest.mark.long) for point in points[1:])]


@pytest.mark.timeout(900)
@pytest.mark.parametrize("point", all_but_one_are_long(STEP_POINTS))
async def test_a_kill_between_two_orders_buys_no_row_twice_that_was_kept(
    unstarted, processes, point
):
    product = unstarted
    async with product.in_process(["gateway"]):
        await product.ready()
        # The first seller takes two paid calls, which are its first tranche, and then is gone.
        gone = LASTING | {"after": 2, "fault": "down"}
        await product.add_vendor("first", gone, price="0.001", trial=True, batch=20, concurrency=1)
        await product.add_vendor("second", LASTING, price="0.002", trial=True)
        id = await product.start(options={"fallback": True})
        await processes.kill_in_turn(ACTORS, ["after_commit:check_tranche"])
        await processes.kill_in_turn(ACTORS, [f"{point}:{node}" for node in BETWEEN])
        processes.serve(*ACTORS)

        mission = await product.ended(id)
        assert (mission["status"], mission["provider"]) == ("completed", "second")
        purchases = await product.db.fetch(
            "SELECT provider FROM evidence.purchases ORDER BY number"
        )
        assert [provider for (provider,) in purchases] == ["first", "second"]
        assert len(await product.facts(id, "outcome.verified")) == 1

        planned = await product.db.fetch(
            "SELECT items FROM evidence.planned_calls"
            " WHERE mission_id = $1 AND provider = 'second' AND purpose = 'purchase'",
            UUID(id),
        )
        paid = Counter((transfer.to, transfer.amount) for transfer in product.transfers())
        first, second = (product.vendors[name]["pay_to"] for name in ("first", "second"))
        assert paid == Counter([(first, 16_000)] * 2 + [(second, 2000 * n) for (n,) in planned])
        assert len(signatures_seen(product, "second")) == len(planned)
        await assert_result_is_complete(product, id)
        await assert_nothing_is_left_over(product, mission)
        await product.assert_money_is_right(mission)
        assert await receipt_problems(product, mission) == []


@pytest.mark.long
@pytest.mark.parametrize("point", STEP_POINTS)
async def test_a_kill_as_a_cancelled_mission_winds_up_leaves_one_verdict(
    unstarted, processes, point
):
    product = unstarted
    async with product.in_process(all_but("verifier")):
        await product.ready()
        healthy = processes.serve("verifier")
        id = await held_in_mid_purchase(product)
        healthy.kill()
        await product.call("POST", f"/api/missions/{id}/cancel")
        release(product)
        await processes.kill_in_turn(["verifier"], [f"{point}:wind_up", f"{point}:verify_outcome"])
        processes.serve("verifier")

        mission = await product.ended(id)
        assert mission["status"] == "cancelled"
        assert len(await product.facts(id, "outcome.verified")) == 1
        await assert_nothing_is_left_over(product, mission)
        await product.assert_money_is_right(mission)
