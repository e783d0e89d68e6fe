"""Trouble that takes a person: the mission waits, says why, and pays for nothing twice."""

import pytest

from tests.support import sharing
from tests.support.models import add_model, assert_paid_as_billed, calls_of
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
