"""A failed purchase, made good by a further order in the same mission."""

from collections import Counter

import pytest

from procuregraph_shared.domain.money import DOLLAR, parse_dollars
from tests.support.results import assert_counts_are_the_files, details, share_right
from tests.support.vendors import LARGE, SENTENCE, add_metered, receipt_problems, requests_to, spent

FALLBACK = {"options": {"fallback": True}}
SMALL = "Label these tickets, at least 70% right, for under $20"
DIES_AFTER_AUDITIONS = {"after": 2, "fault": "down"}


async def test_the_runner_up_finishes_the_file_with_one_total_and_one_verdict(product):
    await product.add_vendor("fadewell", {"degrades_after": 500}, price="0.001")
    await add_metered(product, "steady", "0.002", record=True)
    id = await product.start(SENTENCE, **LARGE, **FALLBACK)
    streamed = await product.events(id)
    mission = await product.mission(id)

    assert (mission["status"], mission["stopped"], mission["follow_on"]) == (
        "completed",
        None,
        None,
    )
    assert streamed[-1]["type"] == "mission.ended"
    assert len((await product.call("GET", "/api/missions"))["items"]) == 1
    assert "fadewell fell short (quality_dropped), and steady was chosen" in mission["fallback"]
    assert await product.available() == 20 * DOLLAR - spent(mission)
    await product.assert_money_is_right(mission)
    assert await receipt_problems(product, mission) == []

    rows = await assert_counts_are_the_files(product, mission)
    assert mission["rows"] == {"filled": 600, "blank": 0, "doubtful": 0}
    assert [source["source"] for source in mission["sources"]] == ["steady", "fadewell"]
    assert mission["provider"] == "steady"
    assert all("the cheapest" in audition["chosen"] for audition in mission["auditions"])
    (verdict,) = await product.facts(id, "outcome.verified")
    assert (verdict.quality.n, verdict.quality.passed) == (400, True)
    assert share_right(product, rows) > 0.9

    # The runner-up gets the rows that are not kept, and the check rows that were among them.
    sent = Counter(
        item["text"] for body in requests_to(product, "steady") for item in body["items"]
    )
    assert set(sent.values()) == {1}
    assert sent.keys() & product.truth == {r["text"] for r in rows if r["label_source"] == "steady"}
    kept = [t for t in mission["tranches"] if t["provider"] == "fadewell" and not t["suspect"]]
    again = [t for t in mission["tranches"] if t["provider"] == "steady"]
    assert sum(t["n"] for t in kept + again) == 400
    assert sum(t["correct"] for t in kept + again) == verdict.quality.correct

    (claim,) = await product.cases()
    assert (claim["provider"], claim["code"]) == ("fadewell", "quality_dropped")
    assert claim["amount"] == mission["sources"][1]["cost"]
    records = {each["provider"]: each for each in await product.call("GET", "/api/track-record")}
    assert [(records[p]["purchases"], records[p]["passed"]) for p in ("fadewell", "steady")] == [
        (1, 0),
        (1, 1),
    ]


async def test_each_provider_that_fails_gives_way_to_the_next_after_more_auditions(product):
    await add_metered(product, "first", "0.001", **DIES_AFTER_AUDITIONS)
    await add_metered(product, "second", "0.002", **DIES_AFTER_AUDITIONS)
    await add_metered(product, "third", "0.003")
    mission = await product.buy(SMALL, **FALLBACK)

    assert (mission["status"], mission["provider"]) == ("completed", "third")
    orders = [(f.provider, f.purpose) for f in await product.facts(mission["id"], "funds.reserved")]
    assert orders[-5:] == [
        ("first", "purchase"),
        ("second", "audition"),
        ("second", "purchase"),
        ("third", "audition"),
        ("third", "purchase"),
    ]
    assert await receipt_problems(product, mission) == []
    await product.assert_money_is_right(mission)


async def waiting_for_a_second_purchase(product):
    await add_metered(product, "first", "0.001", after=4, fault="down")
    await add_metered(product, "second", "0.004")
    await product.set_policy('[approvals]\nthreshold = "0.90"\n')
    key = await product.create_agent("bot", "20")
    id = await product.start(SMALL, key=key, work=200, **FALLBACK)
    mission = await product.until(id, lambda mission: mission["approvals"])
    assert [(each["provider"], each["purpose"]) for each in mission["approvals"]] == [
        ("second", "purchase")
    ]
    return mission


@pytest.mark.parametrize(
    ("control", "ending"),
    [
        ("approve", ("completed", None)),
        ("reject", ("failed", "outage")),
        ("cancel", ("cancelled", "cancelled")),
    ],
)
async def test_a_further_order_passes_policy_and_the_file_is_judged_whatever_comes_of_it(
    product, control, ending
):
    waiting = await waiting_for_a_second_purchase(product)
    await assert_counts_are_the_files(product, waiting)
    names = ("mission_id", "proposal_id", "version", "digest")
    decision = {name: waiting["approvals"][0][name] for name in names}
    await product.call("POST", f"/api/missions/{waiting['id']}/{control}", decision)
    mission = await product.ended(waiting["id"])

    assert (mission["status"], mission["reason"]) == ending
    assert mission["quality"]["passed"] == (control == "approve") == (not mission["rows"]["blank"])
    assert mission["delivered"]["n"] > 0
    assert await receipt_problems(product, mission) == []


@pytest.mark.parametrize(("strength", "budget"), [("weak", "20"), ("best", "1.95")])
async def test_without_a_runner_up_or_the_money_for_it_the_mission_says_so(
    product, strength, budget
):
    await add_metered(product, "first", "0.001", after=2, fault="wrong_body")
    await add_metered(product, "second", "0.01", strength)
    mission = await product.buy(SMALL, budget=budget, **FALLBACK)
    assert (mission["status"], mission["reason"]) == ("failed", "paid_not_delivered")
    assert "no other provider passed its audition within what is left" in mission["fallback"]
    assert parse_dollars(mission["spent"]) <= parse_dollars(budget) // 2
    assert {row["label_standing"] for row in await details(product, mission)} == {"missing"}


async def test_orders_that_are_each_under_the_threshold_need_approval_together(product):
    await add_metered(product, "acme", "0.001")
    await product.set_policy('[approvals]\nthreshold = "0.45"\n')
    id = await product.start(SMALL, key=await product.create_agent("bot", "20"), work=200)
    waiting = await product.until(id, lambda mission: mission["approvals"] or mission["ended_at"])
    (request,) = waiting["approvals"]
    proposed = [fact.proposal.ceiling for fact in await product.facts(id, "payment.proposed")]
    assert request["purpose"] == "purchase"
    assert max(proposed) <= parse_dollars("0.45") < spent(waiting) + proposed[-1]
