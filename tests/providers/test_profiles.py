"""Whole missions against each vendor's strict profile, with no setting but the prices."""

import pytest

from procuregraph_shared.domain.money import parse_dollars
from tests.support import sharing
from tests.support.models import add_model, assert_paid_as_billed, calls_of, skip_pauses
from tests.support.results import details

pytestmark, product = sharing.ONE_LOOP, sharing.product

PROFILES = ["openai", "azure", "anthropic", "gemini", "mistral", "openrouter", "ollama"]


@pytest.mark.parametrize("profile", PROFILES)
async def test_a_model_that_thinks_finishes_the_file_at_every_vendor(product, profile):
    await add_model(product, profile, thinks=1500)
    mission = await product.buy()
    assert (mission["status"], mission["rows"]["blank"]) == ("completed", 0), mission["detail"]
    await assert_paid_as_billed(product, mission)
    # What the auditions learnt, the purchase knows.
    purchase = await calls_of(product, mission, "purchase")
    assert all(call.answered for call in purchase)
    charges = product.market.bill(product.vendors["m"]["id"])["charges"]
    billed_calls = [call for call in await calls_of(product, mission) if call.input_tokens]
    assert {call.request_id for call in billed_calls} == {each["request_id"] for each in charges}


@pytest.mark.parametrize(
    ("profile", "switch", "why", "calls_max"),
    [
        ("azure", "filters_text", "content_filtered", 12),
        ("gemini", "filters_text", "content_filtered", 12),
        ("openrouter", "filters_text", "content_filtered", 12),
        ("openai", "too_long_text", "too_long", 12),
        ("openai", "fails_on_text", "server_error", 25),
    ],
)
async def test_only_a_bad_row_stays_blank_and_says_why(
    product, monkeypatch, profile, switch, why, calls_max
):
    skip_pauses(monkeypatch)
    await add_model(product, profile)
    id = await product.create(work=200)
    text = max(product.truth, key=len)
    product.switch("m", **{switch: text})
    await product.call("POST", f"/api/missions/{id}/run", {"sponsor": True})
    mission = await product.ended(id)

    assert (mission["status"], mission["set_aside"]) == ("completed", {why: 1})
    blank = [
        (row["text"], row["label_standing"])
        for row in await details(product, mission)
        if not row["label"]
    ]
    assert blank == [(text, f"refused ({why})")]
    sent = [(call.reservation_id, call.number) for call in await product.facts(id, "call.sent")]
    assert max(map(sent.count, sent)) <= calls_max
    await assert_paid_as_billed(product, mission)


@pytest.mark.parametrize(
    ("switches", "offer", "reason"),
    [
        ({"filters_text": "e"}, {}, "request_refused"),
        ({}, {"thinks": 50_000}, "thinks_too_long"),
    ],
)
async def test_a_request_that_can_never_work_is_named_and_not_scored(
    product, switches, offer, reason
):
    await add_model(product, "openrouter", switches, concurrency=1, **offer)
    mission = await product.buy()
    (audition,) = mission["auditions"]
    assert (mission["reason"], audition["n"]) == ("all_auditions_failed", 0)
    assert audition["rejected"] == reason
    assert len(await calls_of(product, mission)) <= 5
    await assert_paid_as_billed(product, mission)


async def test_calls_are_cut_to_a_context_that_the_server_would_overrun_in_silence(product):
    await add_model(product, "ollama", batch=100, context_tokens=2048)
    mission = await product.buy(work=200)
    assert (mission["status"], mission["rows"]["blank"]) == ("completed", 0)
    sent = await product.facts(mission["id"], "call.sent")
    assert [call.items for call in sent] and sum(call.items for call in sent) == sum(
        call.answered for call in await calls_of(product, mission)
    )


async def test_cached_input_is_booked_as_billed(product):
    await add_model(product, "openai", cached_price="0.1", cache_tokens_min=10, examples=30)
    mission = await product.buy()
    assert sum(call.cached_tokens for call in await calls_of(product, mission)) > 0
    await assert_paid_as_billed(product, mission)


@pytest.mark.parametrize("failure", [500, 408, "error_in_200", "finish_error"])
async def test_failures_now_and_then_cost_nothing_and_leave_no_row_blank(
    product, monkeypatch, failure
):
    skip_pauses(monkeypatch)
    await add_model(product, "openrouter", {"fails_every": 4, "fails_with": failure}, concurrency=1)
    mission = await product.buy()
    assert (mission["status"], mission["rows"]["blank"]) == ("completed", 0)
    assert {payment["basis"] for payment in mission["payments"]} == {"reported"}
    await assert_paid_as_billed(product, mission)


@pytest.mark.parametrize("status", [500, 503])
async def test_a_short_outage_is_outlasted_and_blamed_on_no_row(product, monkeypatch, status):
    skip_pauses(monkeypatch)
    outage = {"outage_after": 4, "outage_seconds": 1, "outage_status": status}
    await add_model(product, "openai", outage, concurrency=1)
    mission = await product.buy()
    assert (mission["status"], mission["rows"]["blank"]) == ("completed", 0), mission["detail"]
    await assert_paid_as_billed(product, mission)


async def test_estimates_that_use_up_a_reservation_lead_to_a_further_order(product, monkeypatch):
    skip_pauses(monkeypatch)
    switches = {"fails_every": 2, "fails_with": 502, "proxy_page": True}
    await add_model(product, "openai", concurrency=1, batch=30)
    id = await product.create(work=300, budget="1")
    product.switch("m", **switches)
    await product.call("POST", f"/api/missions/{id}/run", {"sponsor": True})
    mission = await product.ended(id)

    assert (mission["status"], mission["rows"]["blank"]) == ("completed", 0), mission["detail"]
    assert "reservation_exhausted" in [
        r.stop for r in await product.facts(id, "reservation.retired")
    ]
    assert any(parse_dollars(p["amount"]) for p in mission["payments"] if p["basis"] == "estimated")
    await assert_paid_as_billed(product, mission)


async def test_a_limit_on_calls_at_once_is_found_and_kept_to(product):
    await add_model(
        product, "openai", {"concurrent_max": 2, "latency": 0.05}, concurrency=8, batch=5
    )
    mission = await product.buy()
    assert (mission["status"], mission["rows"]["blank"]) == ("completed", 0), mission["detail"]
    await assert_paid_as_billed(product, mission)


async def test_tokens_far_beyond_the_ceiling_are_in_the_totals(product):
    await add_model(product, "openai", {"reports_tokens": 200_000}, concurrency=1)
    mission = await product.buy(budget="0.50")
    billed = product.market.bill(product.vendors["m"]["id"])["micros"]
    assert parse_dollars(mission["spent"]) == billed > parse_dollars("0.50")
    assert mission["auditions"][0]["rejected"] == "settlement_mismatch"


@pytest.mark.parametrize(
    ("profile", "mistake", "reason"),
    [
        ("openai", {"model": "mistyped"}, "unknown_model"),
        ("azure", {"model": "mistyped", "vendor": "azure"}, "unknown_model"),
        ("openrouter", {"api_key_env": "OLD_KEY", "vendor": "openrouter"}, "unauthorized"),
        ("anthropic", {"api_key_env": None}, "provider_key_missing"),
    ],
)
async def test_with_no_preview_a_mistake_is_still_named_before_any_call(
    product, monkeypatch, profile, mistake, reason
):
    monkeypatch.setenv("THE_KEY", "right")
    monkeypatch.setenv("OLD_KEY", "wrong")
    entry = await add_model(product, profile, key="right")
    entry |= {"api_key_env": "THE_KEY"} | mistake
    await product.list_provider("m", {name: value for name, value in entry.items() if value})
    mission = await product.buy()
    assert (mission["auditions"][0]["rejected"], mission["spent"]) == (reason, "0.00")
    assert await product.facts(mission["id"], "call.sent") == []


async def test_a_model_that_only_a_call_shows_to_be_unknown_is_named(product):
    entry = await add_model(product, "openai")
    await product.list_provider("m", entry | {"model": "retired", "skip_check": True})
    (audition,) = (await product.buy())["auditions"]
    assert (audition["rejected"], audition["error"][:3]) == ("unknown_model", "404")
