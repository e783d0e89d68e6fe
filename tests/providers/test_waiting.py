"""Trouble that takes a person: the mission waits, says why, and pays for nothing twice."""

import pytest
from mcp import Client

from procuregraph import AsyncClient, Mission
from procuregraph_cli.mcp.folders import Folders
from procuregraph_cli.mcp.reports import report
from procuregraph_cli.mcp.server import create_server
from procuregraph_cli.views.progress import progress
from tests.support import sharing
from tests.support.deployment import AGENT_KEY
from tests.support.models import add_model, assert_paid_as_billed, calls_of, skip_pauses
from tests.support.vendors import add_metered

pytestmark, product = sharing.ONE_LOOP, sharing.product

IN_THE_PURCHASE = 6


async def waiting(product, **options):
    id = await product.start(work=200, **options)
    return await product.until(id, lambda mission: mission["status"] != "running")


@pytest.mark.parametrize(
    ("profile", "switches", "reason"),
    [
        ("openai", {"fault": "no_credit", "after": IN_THE_PURCHASE}, "no_credit"),
        ("anthropic", {"fault": "no_credit", "after": IN_THE_PURCHASE}, "no_credit"),
        ("openrouter", {"fault": "no_credit"}, "no_credit"),
        ("gemini", {"fault": "key_revoked", "after": IN_THE_PURCHASE}, "unauthorized"),
        ("gemini", {"daily_max": IN_THE_PURCHASE}, "daily_limit"),
        ("mistral", {"outage_after": IN_THE_PURCHASE, "outage_seconds": 3600}, "outage"),
    ],
)
async def test_it_waits_and_then_resumes_where_it_was(product, profile, switches, reason):
    await add_model(product, profile, switches)
    stuck = await waiting(product)
    assert (stuck["status"], stuck["reason"], stuck["wait"]["until"]) == ("waiting", reason, None)

    product.switch("m")
    await product.call("POST", f"/api/missions/{stuck['id']}/resume")
    mission = await product.ended(stuck["id"])
    assert (mission["status"], mission["rows"]["blank"], mission["wait"]) == ("completed", 0, None)
    purchase = await calls_of(product, mission, "purchase")
    assert (
        sum(call.answered for call in purchase) == mission["items"] == 200 + mission["quality"]["n"]
    )
    await assert_paid_as_billed(product, mission)


async def test_resumed_too_soon_it_waits_again_and_a_cancel_returns_the_money(product):
    await add_model(product, "openai", {"fault": "no_credit", "after": IN_THE_PURCHASE})
    id = (await waiting(product))["id"]
    await product.call("POST", f"/api/missions/{id}/resume")
    again = await product.until(id, lambda mission: mission["status"] != "running")
    assert again["reason"] == "no_credit" and "429 insufficient_quota" in again["detail"]

    await product.call("POST", f"/api/missions/{id}/cancel")
    mission = await product.ended(id)
    assert mission["status"] == "cancelled" and mission["rows"]["filled"] > 0
    await assert_paid_as_billed(product, mission)


async def test_with_a_fallback_another_provider_takes_over_instead(product):
    await add_model(product, "openai", {"fault": "no_credit", "after": IN_THE_PURCHASE})
    await add_metered(product, "other", "0.002")
    mission = await waiting(product, options={"fallback": True})
    assert (mission["status"], mission["rows"]["blank"]) == ("completed", 0)
    assert "m fell short (no_credit), and other was chosen" in mission["fallback"]


async def test_a_wait_that_ends_by_itself_is_shown_and_needs_nobody(product):
    limited = {"fault": "rate_limited", "seconds": 3, "times": 1, "after": IN_THE_PURCHASE}
    await add_model(product, "openai", limited, concurrency=1)
    mission = await waiting(product)
    (awaited,) = await product.facts(mission["id"], "provider.awaited")
    assert (awaited.reason, bool(awaited.until)) == ("busy", True)
    assert (mission["status"], mission["rows"]["blank"], mission["wait"]) == ("completed", 0, None)


async def test_an_outage_that_uses_up_reservations_does_not_end_the_mission(product, monkeypatch):
    skip_pauses(monkeypatch)
    await add_model(product, "openai", concurrency=1, batch=100)
    await product.buy(budget="1", options={"compare_only": True})
    product.switch("m", fault="paid_then_502")
    id = await product.start(budget="1", options={"reuse_prior": True})
    for switches in ({"fault": "paid_then_502"}, {}):  # The first resume comes too soon.
        stuck = await product.until(id, lambda mission: mission["status"] != "running")
        assert (stuck["reason"], stuck["rows"]["filled"]) == ("outage", 0), stuck["detail"]
        product.switch("m", **switches)
        await product.call("POST", f"/api/missions/{id}/resume")
    mission = await product.ended(id)
    assert (mission["status"], mission["rows"]["blank"]) == ("completed", 0), mission["detail"]
    stops = [each.stop for each in await product.facts(id, "reservation.retired")]
    assert stops == ["reservation_exhausted", "reservation_exhausted", None]


async def test_the_progress_and_an_agents_report_say_why_it_waits(product, tmp_path, capsys):
    await add_model(product, "openai", {"fault": "no_credit", "after": 2 * IN_THE_PURCHASE})
    stuck = await waiting(product)
    async with (
        AsyncClient(product.url, AGENT_KEY) as client,
        Client(create_server(client, Folders([tmp_path]))) as agent,
    ):
        told = await agent.call_tool("follow_mission", {"mission_id": stuck["id"]})
    assert "no credit left" in told.structured_content["next_step"]
    await product.call("POST", f"/api/missions/{stuck['id']}/cancel")

    def running(filled, **more):
        check = stuck["tranches"][0] | {"tranche": filled}
        rows = {"filled": filled, "blank": 200 - filled, "doubtful": 0}
        state = {"status": "running", "wait": None, "rows": rows, "tranches": [check]}
        return Mission.model_validate(stuck | state | more)

    limited = running(100, wait={"provider": "m", "reason": "busy", "until": stuck["created_at"]})
    assert "m is at its rate limit" in report(limited, product.url).next_step
    with progress() as update:
        for state in (running(0), limited, running(150, status="waiting", wait=stuck["wait"])):
            update(state)
    said = capsys.readouterr().err
    assert "m is at its rate limit" in said and "m needs a person: no credit" in said
    (under_way,) = [line for line in said.splitlines() if line.endswith(" left")]
    assert under_way.startswith("100 of 200 rows labelled") and " spent; " in under_way
