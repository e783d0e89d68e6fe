"""Missions that wait for others."""

from uuid import uuid4

from tests.support import sharing
from tests.support.deployment import OWNER_KEY
from tests.support.vendors import add_metered, receipt_problems

pytestmark, product = sharing.ONE_LOOP, sharing.product

HOPELESS = "Label these tickets, at least 100% right, for under $20"


async def waits(product, id, *others):
    def holds(mission):
        return mission["detail"] == f"it waits for mission {', '.join(sorted(others))}"

    mission = await product.until(id, holds)
    assert (mission["status"], mission["reason"]) == ("waiting", "dependency_pending")


async def run(product, id):
    await product.call("POST", f"/api/missions/{id}/run", {"sponsor": True})


async def test_a_mission_is_funded_only_once_all_that_it_waits_for_have_completed(product):
    await add_metered(product, "acme", "0.001")
    first, second = await product.create(), await product.create()
    last = await product.start(after=[first, second, first])
    await waits(product, last, first, second)

    await run(product, first)
    await waits(product, last, second)
    assert await product.facts(last, "mission.funded") == []

    await run(product, second)
    mission = await product.ended(last)
    assert (mission["status"], mission["after"]) == ("completed", [first, second])
    assert await receipt_problems(product, mission) == []
    assert (await product.buy(after=[last]))["status"] == "completed"


async def test_a_failure_ends_every_mission_down_the_line_with_nothing_spent(product):
    await add_metered(product, "acme", "0.001", strength="weak")
    first = await product.create(HOPELESS)
    second = await product.start(after=[first])
    third = await product.start(after=[second])
    await waits(product, third, second)
    await run(product, first)

    for id, cause in [
        (second, f"mission {first} ended with no_feasible_provider"),
        (third, f"mission {second} ended with dependency_failed"),
    ]:
        mission = await product.ended(id)
        assert (mission["status"], mission["reason"]) == ("failed", "dependency_failed")
        assert (mission["detail"], mission["spent"]) == (cause, "0.00")


async def test_a_mission_that_its_fallback_completes_lets_the_next_go_on(product):
    await add_metered(product, "brief", "0.001", after=2, fault="down")
    await add_metered(product, "steady", "0.002")
    first = await product.create(options={"fallback": True})
    second = await product.start(after=[first], options={"providers": ["steady"]})
    await waits(product, second, first)
    await run(product, first)

    assert (await product.ended(second))["status"] == "completed"
    assert (await product.mission(first))["provider"] == "steady"


async def test_a_cancellation_or_the_deadline_ends_the_wait(product):
    await add_metered(product, "acme", "0.001")
    never = await product.create()
    cancelled = await product.start(after=[never])
    await waits(product, cancelled, never)
    await product.call("POST", f"/api/missions/{cancelled}/cancel")
    assert (await product.ended(cancelled))["status"] == "cancelled"

    late = await product.buy(after=[never], deadline_seconds=1)
    assert late["reason"] == "deadline_exceeded"


async def test_another_agents_mission_cannot_be_waited_for(product):
    await add_metered(product, "acme", "0.001")
    key = await product.create_agent("bot", "20")
    brief = await product.brief(key=key)
    for other in (await product.create(key=OWNER_KEY), str(uuid4())):
        body = brief | {"after": [other]}
        reply = await product.request("POST", "/api/missions", json=body, key=key)
        assert reply.status_code == 404 and other in reply.json()["detail"]
