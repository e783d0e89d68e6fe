"""Kills the saga at each stage of a card's life. The issuer's own records are the judge."""

import pytest

from procuregraph_shared.domain.money import CENT, parse_dollars
from tests.faults.points import CARD_POINTS, FREEZE_POINTS
from tests.faults.purchases import assert_nothing_is_left_over, assert_result_is_complete

long = pytest.mark.long
PRICE_CENTS = 16

RAIN_IS_LONG = pytest.mark.parametrize(
    "cards", ["lithic", pytest.param("rain", marks=long)], indirect=True
)


@pytest.fixture
async def shop(cards, sagaless):
    await sagaless.list_provider("legacybatch", cards.entry)
    return sagaless


async def assert_one_card_and_one_charge_each(shop, cards, mission):
    issued = await cards.issued()
    assert len(issued) == len(mission["payments"])
    for card, payment in zip(issued, mission["payments"], strict=True):
        (charge,) = [each for each in card["charges"] if not each["events"][0]["declined"]]
        assert [event["type"] for event in charge["events"]] == ["authorization", "capture"]
        assert charge["settled"] * CENT == parse_dollars(payment["amount"])
        assert card["state"] == "closed"
    await assert_nothing_is_left_over(shop, mission)
    await shop.assert_money_is_right(mission)


async def assert_survives(shop, cards, processes, points):
    id = await shop.start()
    await processes.kill_in_turn(["saga"], points)
    processes.serve("saga")
    mission = await shop.ended(id)
    assert (mission["status"], mission["reason"]) == ("completed", None)
    assert parse_dollars(mission["payments"][-1]["amount"]) == PRICE_CENTS * CENT
    assert all(probe["declined"] for probe in mission["probes"])
    await assert_result_is_complete(shop, id)
    await assert_one_card_and_one_charge_each(shop, cards, mission)
    assert await shop.cases() == []
    return mission


@RAIN_IS_LONG
async def test_one_card_survives_a_kill_at_every_stage(shop, cards, processes):
    mission = await assert_survives(shop, cards, processes, CARD_POINTS)
    changes = await shop.facts(mission["id"], "card.changed")
    assert [change.state for change in changes] == ["issued", "authorized", "retired"]


@long
async def test_an_auditions_card_survives_a_kill_at_every_stage(shop, cards, processes):
    without_trial = {key: value for key, value in cards.entry.items() if key != "trial_url"}
    await shop.list_provider("legacybatch", without_trial)
    points = [f"{point}:audition" for point in CARD_POINTS]
    assert len((await assert_survives(shop, cards, processes, points))["payments"]) > 1


@long
async def test_one_card_survives_a_kill_around_every_save_and_call(shop, cards, processes):
    def around_saves(node, count):
        return [f"{side}_save:{node}" for _ in range(count) for side in ("before", "after")]

    # The claim, the card, the first probe, the checkout's start, the order and the authorisation;
    # then the retirement and the second probe.
    calls = ["before_call:purchase", "after_call:purchase"]
    points = [*around_saves("prepare_rail", 6), *calls, *around_saves("retire_credential", 2)]
    await assert_survives(shop, cards, processes, points)
    (session,) = await cards.control("GET", "merchants/legacybatch/sessions")
    assert session["order_id"]


@RAIN_IS_LONG
async def test_a_kill_around_a_freeze_leaves_one_card_and_one_incident(shop, cards, processes):
    await cards.switch_merchant(capture_percent=110)
    id = await shop.start()
    await processes.kill_in_turn(["saga"], FREEZE_POINTS)
    processes.serve("saga")
    mission = await shop.ended(id)

    (card,) = await cards.issued()
    assert card["state"] != "open"
    changes = await shop.facts(id, "card.changed")
    assert [change.state for change in changes] == ["issued", "authorized", "frozen"]
    (charge,) = [each for each in card["charges"] if each["settled"]]
    assert PRICE_CENTS * CENT < charge["settled"] * CENT == parse_dollars(mission["spent"])
    (incident,) = [case for case in await shop.cases() if case["kind"] == "incident"]
    await shop.assert_money_is_right(mission)

    ruling = {"ruling": "release"} if incident["held"] != "0.00" else {}
    await shop.call("POST", f"/api/cases/{incident['id']}/resolve", {"reason": "seen"} | ruling)
    await shop.assert_money_is_right(await shop.until(id, lambda now: now["reserved"] == "0.00"))


@long
@pytest.mark.parametrize("point", ["before_issue", "after_issue", "after_checkout"])
async def test_a_cancel_while_the_saga_is_down_closes_whatever_card_exists(
    shop, cards, processes, point
):
    id = await shop.start()
    await processes.kill_in_turn(["saga"], [point])
    await shop.call("POST", f"/api/missions/{id}/cancel")
    processes.serve("saga")
    mission = await shop.ended(id)

    issued, charged = await cards.issued(), point == "after_checkout"
    assert [card["state"] for card in issued] == ["closed"] or (point, issued) == (
        "before_issue",
        [],
    )
    settled = sum(charge["settled"] for card in issued for charge in card["charges"])
    assert settled * CENT == parse_dollars(mission["spent"]) == charged * PRICE_CENTS * CENT
    assert [case["kind"] for case in await shop.cases()] == ["refund_claim"] * charged
    await assert_nothing_is_left_over(shop, mission)
    await shop.assert_money_is_right(mission)


@long
@pytest.mark.parametrize("point", ["before_issue", "before_checkout"])
async def test_a_saga_that_thaws_after_the_purchase_makes_no_second_card_or_charge(
    shop, cards, processes, point
):
    id = await shop.start()
    first = processes.serve("saga", freeze_at=point)
    await first.frozen()
    second = processes.serve("saga")
    mission = await shop.ended(id)
    second.kill()
    first.thaw()
    await shop.call("POST", "/api/audit")  # Only the thawed saga is left to answer this.
    await assert_one_card_and_one_charge_each(shop, cards, mission)
