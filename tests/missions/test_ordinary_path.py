"""Whole missions, from a sentence to a labelled file, with money checked on the chain."""

import pytest

from procuregraph_shared.domain.money import DOLLAR, parse_dollars
from tests.support.waiting import eventually


@pytest.fixture
async def market_of_four(product):
    await product.add_vendor("cheap", rail="metered", price="0.0001", strength="weak")
    await product.add_vendor("trial", price="0.0004", strength="weak", trial=True)
    await product.add_vendor("strong", price="0.002", strength="best", batch=20)
    await product.add_vendor("broken", price="0.0002", switches={"fault": "down"})
    return product


async def test_a_mission_auditions_chooses_pays_and_verifies(market_of_four):
    product = market_of_four
    before = product.market.balance(product.market.buyer_address)
    mission = await product.buy()

    assert (mission["status"], mission["reason"], mission["provider"]) == (
        "completed",
        None,
        "strong",
    )
    assert {each["provider"]: each["rejected"] for each in mission["auditions"]} == {
        "strong": None,
        "cheap": "below_target",
        "trial": "below_target",
        "broken": "provider_unavailable",
    }
    assert mission["quality"]["passed"] and mission["quality"]["n"] == 100
    labelled = await product.result(mission["id"])
    assert list(labelled) == list(product.truth)
    assert sum(labelled[text] == label for text, label in product.truth.items()) >= 0.7 * len(
        labelled
    )

    paid = {(p["provider"], p["purpose"], p["rail"], p["basis"]) for p in mission["payments"]}
    assert paid == {
        ("cheap", "audition", "metered", "reported"),
        ("strong", "audition", "x402", "confirmed"),
        ("strong", "purchase", "x402", "confirmed"),
    }
    on_account = sum(
        parse_dollars(p["amount"]) for p in mission["payments"] if p["rail"] == "metered"
    )
    left_wallet = before - product.market.balance(product.market.buyer_address)
    assert left_wallet + on_account == parse_dollars(mission["spent"])
    assert mission["reserved"] == "0.00"
    assert await product.available() == 20 * DOLLAR - parse_dollars(mission["spent"])
    await product.assert_money_is_right(mission)

    async def story():
        return [
            event["narration"]
            for event in await product.events(mission["id"])
            if event["narration"]
        ]

    assert (await eventually(story))[-1].startswith(
        f"The mission is complete. It spent ${mission['spent']}"
    )


async def test_a_target_that_nobody_meets_pays_only_for_auditions(market_of_four):
    product = market_of_four
    mission = await product.buy("Label these tickets, at least 99.5% right, for under $20")
    assert (mission["status"], mission["reason"]) == ("failed", "no_feasible_provider")
    assert {payment["purpose"] for payment in mission["payments"]} == {"audition"}
    assert await product.available() == 20 * DOLLAR - parse_dollars(mission["spent"])
    await product.assert_money_is_right(mission)
