"""Whole missions against the sandbox's OpenAI-compatible endpoint."""

import json
import tomllib
from pathlib import Path
from uuid import UUID

import httpx
import pytest

from procuregraph_records.verify import verify
from procuregraph_sandbox.catalogue import default_models
from procuregraph_shared.domain.money import parse_dollars
from procuregraph_shared.reading.lookups import events_of
from tests.support import sharing
from tests.support.deployment import OWNER_KEY
from tests.support.models import MODEL
from tests.support.vendors import requests_to

pytestmark, product = sharing.ONE_LOOP, sharing.product

EXAMPLE = Path(__file__).parents[2] / "examples/five-models.toml"
AUDITION_CALLS = 4
"""Two rounds of 30 rows, in calls of 15."""


def billed(product, vendor):
    """What the model itself counts as owed, call by call."""
    url = f"{product.market.url}/vendors/{vendor['id']}/bill"
    return httpx.get(url, trust_env=False, verify=False).json()


def amounts(mission, **like):
    chosen = (each for each in mission["payments"] if like.items() <= each.items())
    return [parse_dollars(each["amount"]) for each in chosen]


async def assert_sound(product, mission):
    assert mission["reserved"] == "0.00"
    await product.assert_money_is_right(mission)
    receipt = await product.request("GET", f"/api/missions/{mission['id']}/receipt")
    assert verify(receipt.content).problems == []


async def test_the_shipped_example_buys_from_the_cheapest_model_that_is_good_enough(
    product, monkeypatch
):
    (entry,) = tomllib.loads(EXAMPLE.read_text())["provider"]
    monkeypatch.setenv(entry["api_key_env"], "sk-test")
    vendors = []
    for name, like in zip(entry["models"], default_models(), strict=True):
        terms = like.model_dump(exclude={"id", "pay_to"}) | {"model": name}
        vendors.append(product.market.add_vendor(**terms))
        product.market.switch(vendors[-1]["id"], api_key="sk-test")
    local = EXAMPLE.read_text().replace(entry["url"], f"{product.market.url}/v1")
    await product.call("PUT", "/api/providers", content=local)

    mission = await product.buy("Label these, at least 90% right, under $20", known=600, work=300)
    assert (mission["status"], mission["provider"]) == ("completed", "openrouter.gemini-3.8-flash")
    bills = [amount for vendor in vendors for amount in billed(product, vendor)]
    assert sorted(amounts(mission, basis="reported")) == sorted(bills) == sorted(amounts(mission))
    projected = parse_dollars(mission["auditions"][0]["projected_cost"])
    assert sum(amounts(mission, purpose="purchase")) == pytest.approx(projected, rel=0.1)
    await assert_sound(product, mission)


async def test_a_budget_far_below_the_sum_of_the_bounds_is_enough(product):
    vendor = await product.add_vendor("m", **MODEL | {"concurrency": 8, "batch": 5})
    mission = await product.buy("Label these, at least 70% right, under $0.07", work=200)
    assert (mission["status"], mission["stopped"]) == ("completed", None), mission["detail"]
    opened = await product.facts(mission["id"], "payment.opened")
    assert sum(each.held for each in opened) > 2 * 70_000
    assert parse_dollars(mission["spent"]) == sum(billed(product, vendor)) < 70_000


@pytest.mark.parametrize("fault", ["refuses", "cut_off", "skips_rows"])
async def test_unanswered_rows_are_paid_for_and_asked_again(product, fault):
    switches = {"fault": fault, "after": AUDITION_CALLS, "times": 1, "record": True}
    vendor = await product.add_vendor("m", switches, **MODEL)
    mission = await product.buy()
    assert mission["items_labelled"] == mission["items"]
    assert all((await product.result(mission["id"])).values())
    assert sorted(amounts(mission, basis="reported")) == sorted(billed(product, vendor))
    asked = [json.loads(each["messages"][-1]["content"]) for each in requests_to(product, "m")]
    assert 0 < sum(map(len, asked[AUDITION_CALLS:])) - mission["items"] <= 20
    await assert_sound(product, mission)


async def test_a_row_that_is_always_declined_is_the_only_one_left_blank(product):
    await product.add_vendor("m", **MODEL)
    id = await product.create()
    banned = max(product.truth, key=len)
    product.switch("m", refuses_text=banned)
    await product.call("POST", f"/api/missions/{id}/run", {"sponsor": True})
    mission = await product.ended(id)
    assert (mission["items"] - mission["items_labelled"], mission["set_aside"]) == (
        1,
        {"declined": 1},
    )
    assert (await product.result(id))[banned] == ""


async def test_a_429_is_waited_out_and_costs_nothing(product):
    switches = {"fault": "rate_limited", "seconds": 1, "times": 1}
    vendor = await product.add_vendor("m", switches, **MODEL | {"concurrency": 1})
    mission = await product.buy()
    assert mission["status"] == "completed"
    assert amounts(mission) == billed(product, vendor)
    sent = [
        event.at
        for event in await events_of(product.db, UUID(mission["id"]))
        if event.fact.type == "call.sent"
    ]
    assert (sent[1] - sent[0]).total_seconds() >= 1


async def test_missing_usage_is_booked_and_projected_at_the_ceiling(product):
    await product.add_vendor("m", {"fault": "no_usage"}, **MODEL)
    mission = await product.buy()
    assert (mission["status"], mission["stopped"]) == ("completed", None)
    ceilings = [each.amount for each in await product.facts(mission["id"], "payment.opened")]
    assert amounts(mission, basis="estimated") == ceilings
    projected = parse_dollars(mission["auditions"][0]["projected_cost"])
    assert sum(amounts(mission, purpose="purchase")) == pytest.approx(projected, rel=0.15)


async def test_a_reported_cost_is_preferred_until_it_exceeds_the_bound(product):
    await product.add_vendor("m", {"reports_cost": "0.000321"}, **MODEL | {"concurrency": 1})
    cheap = await product.buy()
    assert set(amounts(cheap)) == set(amounts(cheap, basis="reported")) == {321}

    product.switch("m", reports_cost="5000", after=AUDITION_CALLS + 1)
    mission = await product.buy()
    assert mission["stopped"] == "settlement_mismatch"
    assert amounts(mission, purpose="purchase")[1:] == [parse_dollars("5000")]
    assert mission["payments"][-1]["reference"] == "reported as $5000.00"
    assert [case["code"] for case in await product.cases(kind="incident")] == ["report_above_bound"]
    await assert_sound(product, mission)


async def test_a_free_model_that_reports_a_cost_is_stopped(product):
    free = MODEL | {"input_price": "0", "output_price": "0", "concurrency": 1}
    await product.add_vendor("m", {"reports_cost": "0.01"}, **free)
    mission = await product.buy()
    assert (mission["detail"], mission["spent"]) == ("m: settlement_mismatch", "0.00")
    assert [case["code"] for case in await product.cases()] == ["report_above_bound"]


async def test_over_x402_a_resend_is_the_same_bytes_and_is_paid_once(product):
    switches = {"fault": "paid_then_502", "times": 1, "serves_resend": True, "record": True}
    vendor = await product.add_vendor("m", switches, **MODEL | {"rail": "x402", "batch": 100})
    mission = await product.buy()
    assert mission["status"] == "completed"
    first, again, *_ = (each for each in product.market.requests(vendor["id"]) if each["payment"])
    assert first == again
    await assert_sound(product, mission)


async def test_a_model_without_a_price_is_left_out_and_gets_no_rows(product):
    vendor = await product.add_vendor("m", **MODEL)
    unpriced = {name: value for name, value in vendor.items() if not name.endswith("_price")}
    await product.list_provider("gone", unpriced | {"model": "retired"})
    await product.list_provider("mute", unpriced | {"url": f"{product.market.url}/v2"})
    preview = await product.call("POST", "/api/previews", await product.brief(key=OWNER_KEY))
    assert [quote["provider"] for quote in preview["quotes"]] == ["m"]
    assert preview["left_out"] == {"gone": "model_not_listed", "mute": "price_unknown"}
    assert "status 404. Write input_price and output_price" in preview["warnings"][0]
