"""A failed purchase, made good by one follow-on mission within the same budget."""

import csv
import io
from uuid import UUID, uuid4

import asyncpg
import pytest

from procuregraph_shared.domain.money import DOLLAR, parse_dollars
from procuregraph_shared.graph import GRAPH
from procuregraph_shared.reading.lookups import events_of
from procuregraph_shared.reading.summary import summarise
from tests.support.databases import url_as
from tests.support.vendors import LARGE, SENTENCE, add_metered, receipt_problems, requests_to, spent

FALLBACK = {"options": {"fallback": True}}
SMALL = "Label these tickets, at least 70% right, for under $20"
DIES_AFTER_AUDITIONS = {"after": 2, "fault": "down"}


async def own_labels(product, id):
    reply = await product.request("GET", f"/api/missions/{id}/result", params={"merged": False})
    rows = csv.DictReader(io.StringIO(reply.text))
    return {row["text"]: row["label"] for row in rows if row["label"]}


async def test_the_runner_up_finishes_the_file_within_the_one_budget(product):
    await add_metered(product, "fadewell", "0.001", degrades_after=400)
    await add_metered(product, "steady", "0.002", record=True)
    id = await product.start(f"{SENTENCE} within 2 hours", tags=["q4"], **LARGE, **FALLBACK)
    streamed = await product.events(id)
    first = await product.mission(id)
    second = await product.ended(first["follow_on"])

    assert (first["status"], first["reason"]) == ("failed", "quality_dropped")
    assert (streamed[-1]["type"], streamed[-1]["data"]["follow_on"]) == (
        "fallback.decided",
        second["id"],
    )
    assert (second["status"], second["provider"], second["follows"]) == ("completed", "steady", id)
    assert parse_dollars(second["budget"]) == 20 * DOLLAR - spent(first)
    assert (second["deadline"], second["tags"]) == (first["deadline"], ["q4"])
    assert await product.available() == 20 * DOLLAR - spent(first, second)
    await product.assert_money_is_right(first, second)

    merged = await product.result(id)
    assert merged == await product.result(second["id"])
    assert list(merged) == list(product.truth) and all(merged.values())
    assert sum(merged[text] == label for text, label in product.truth.items()) > 0.9 * len(merged)
    before, after = await own_labels(product, id), await own_labels(product, second["id"])
    assert merged == before | after and len(after) < len(merged)
    assert any(after.get(text, label) != label for text, label in before.items())
    assert [first["tranches"][place]["suspect"] for place in (0, -1)] == [False, True]

    assert (second["quality"]["n"], second["items"]) == (400, 400 + len(after))
    requests = requests_to(product, "steady")
    answered = {example["text"] for body in requests for example in body["examples"]}
    assert not answered & {item["text"] for body in requests for item in body["items"]}

    assert await receipt_problems(product, first) == await receipt_problems(product, second) == []
    events = await events_of(product.db, UUID(id))
    for length in range(1, len(events) + 1):
        seen = summarise(UUID(id), events[:length])
        assert seen.follow_on or (seen.ended_at is None and seen.status in ("created", "running"))


async def test_a_follow_on_cannot_itself_fall_back(product):
    await add_metered(product, "first", "0.001", **DIES_AFTER_AUDITIONS)
    await add_metered(product, "second", "0.002", after=3, fault="down")
    await add_metered(product, "third", "0.003")
    first = await product.buy(SMALL, **FALLBACK)
    second = await product.ended(first["follow_on"])

    assert [each["reason"] for each in (first, second)] == ["provider_unavailable"] * 2
    assert (second["provider"], second["follow_on"]) == ("second", None)
    assert len((await product.call("GET", "/api/missions"))["items"]) == 2

    # PostgreSQL holds the mandate service to one follow-on, and to the money that was left.
    mandate = await asyncpg.connect(url_as(product.database_url, GRAPH.role("mandate")))
    for mission, budget, error in [
        (second, "1", "no_follow_on_allowed"),
        (first, "20", "exceeds_unspent_budget"),
        (first, "1", "missions_follows_key"),
    ]:
        with pytest.raises(asyncpg.PostgresError, match=error):
            query = "SELECT gateway.open_follow_on($1, $2, $3, '{0}', '', '', '')"
            await mandate.execute(query, mission["id"], uuid4(), f'{{"budget": "{budget}"}}')
    await mandate.close()


async def test_a_follow_on_passes_policy_like_any_other_mission(product):
    await add_metered(product, "first", "0.001", **DIES_AFTER_AUDITIONS)
    await add_metered(product, "second", "0.002")
    await product.set_policy('[approvals]\nthreshold = "0.45"\n')
    key = await product.create_agent("bot", "20")
    first = await product.buy(SMALL, key=key, work=200, **FALLBACK)
    second = await product.until(first["follow_on"], lambda mission: mission["approvals"])
    assert (second["agent"], second["status"]) == ("bot", "waiting")
    assert second["approvals"][0]["purpose"] == "purchase"


@pytest.mark.parametrize(
    ("strength", "budget", "why"),
    [("weak", "20", "no other provider passed"), ("best", "1.95", "60 rows need $1.60")],
)
async def test_without_a_runner_up_or_the_money_for_it_the_mission_says_so(
    product, strength, budget, why
):
    await add_metered(product, "first", "0.001", **DIES_AFTER_AUDITIONS)
    await add_metered(product, "second", "0.01", strength)
    mission = await product.buy(SMALL, budget=budget, **FALLBACK)
    assert (mission["status"], mission["follow_on"]) == ("failed", None)
    assert why in mission["fallback"]
