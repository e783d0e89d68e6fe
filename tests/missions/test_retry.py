"""Going on from an ended mission, and paying only for what is missing or doubtful."""

import pytest

from procuregraph import ApiError, AsyncClient
from tests.faults.purchases import held_in_mid_purchase, release
from tests.support.deployment import AGENT_KEY, as_csv
from tests.support.results import assert_counts_are_the_files, details, share_right
from tests.support.vendors import (
    LARGE,
    SENTENCE,
    add_metered,
    purposes,
    receipt_problems,
    requests_to,
)


async def retry(product, mission, **changes):
    request = await product.call("GET", f"/api/missions/{mission['id']}/retry", key=AGENT_KEY)
    created = await product.call("POST", "/api/missions", request | changes, key=AGENT_KEY)
    await product.call("POST", f"/api/missions/{created['id']}/run", {"sponsor": True})
    retried = await product.ended(created["id"])
    assert await receipt_problems(product, retried) == []
    return retried


def work_sent(product, vendor, after=0):
    bodies = requests_to(product, vendor)[after:]
    return sorted(i["text"] for body in bodies for i in body["items"] if i["text"] in product.truth)


def open_texts(rows):
    return sorted(row["text"] for row in rows if row["label_standing"] != "ok")


async def test_after_a_fall_only_missing_and_doubtful_rows_are_bought_from_another(product):
    await add_metered(product, "fadewell", "0.001", degrades_after=500)
    await add_metered(product, "steady", "0.002", record=True)
    first = await product.buy(SENTENCE, tags=["q4"], **LARGE)
    before = await details(product, first)
    product.switch("fadewell")  # It would now pass an audition again.

    request = await product.call("GET", f"/api/missions/{first['id']}/retry")
    preview = await product.call("POST", "/api/previews", request)
    assert preview["rows_to_buy"] == first["rows"]["blank"] + first["rows"]["doubtful"]
    second = await retry(product, first)

    assert (second["status"], second["retries"], second["tags"]) == (
        "completed",
        first["id"],
        ["q4"],
    )
    assert float(second["budget"]) == pytest.approx(20 - float(first["spent"]))
    assert work_sent(product, "steady") == open_texts(before)
    rows = await assert_counts_are_the_files(product, second)
    assert [r for r in rows if r["label_source"] == "fadewell"] == [
        r for r in before if r["label_standing"] == "ok"
    ]
    assert second["quality"]["n"] == 400 and share_right(product, rows) > 0.9
    assert await details(product, first) == before

    # Each has its own copy of the answers.
    await product.db.execute("DELETE FROM runtime.messages WHERE node = 'narrate'")
    await product.call("POST", f"/api/missions/{first['id']}/forget")
    assert await details(product, second) == rows
    assert (await product.request("GET", f"/api/missions/{first['id']}/retry")).status_code == 410
    await product.call("POST", f"/api/missions/{second['id']}/forget")
    assert await product.db.fetchval("SELECT count(*) FROM verifier.carried") == 0


async def test_after_a_cancel_the_same_provider_goes_on_without_another_audition(product):
    id = await held_in_mid_purchase(product, work=200)
    async with AsyncClient(product.url, AGENT_KEY) as client:
        with pytest.raises(ApiError, match="has not ended"):
            await client.retry(id)
        await client.cancel(id)
        release(product)
        first = await product.ended(id)
        missing, asked = (
            open_texts(await details(product, first)),
            len(requests_to(product, "seller")),
        )
        result = await client.retry(id)

    second = await product.mission(str(result.mission.id))
    assert (result.blank_rows, purposes(second), second["reused_from"]) == (0, {"purchase"}, id)
    assert sorted(set(work_sent(product, "seller", after=asked))) == missing
    await product.assert_money_is_right(first, second)


async def test_with_nothing_to_buy_a_retry_only_judges_and_a_raised_target_buys_again(product):
    await add_metered(product, "fair", "0.001", "good")
    first = await product.buy("Label these tickets, at least 50% right, for under $20", known=600)
    same = await retry(product, first)
    assert (same["status"], same["spent"], same["quality"]) == (
        "completed",
        "0.00",
        first["quality"],
    )
    assert await product.result(same["id"]) == await product.result(first["id"])

    raised = first["quality"]["measured_bp"] + 100
    request = await product.call("GET", f"/api/missions/{same['id']}/retry")
    preview = await product.call("POST", "/api/previews", request | {"quality_bp": raised})
    assert preview["rows_to_buy"] == 60


async def test_a_larger_key_changes_neither_the_carried_answers_nor_the_checks_on_them(product):
    await add_metered(product, "acme", "0.001", after=4, fault="wrong_body")
    first = await product.buy(work=200)
    before = {row["text"]: row for row in await details(product, first)}
    assert first["rows"]["filled"] and first["rows"]["blank"]
    product.switch("acme", record=True)

    now_known = dict(list(product.truth.items())[::4])
    key = as_csv(["text", "label"], (product.known | now_known).items())
    second = await retry(product, first, answer_key=await product.upload("more.csv", key))

    assert (second["status"], second["quality"]["n"]) == ("completed", first["quality"]["n"])
    for row in await assert_counts_are_the_files(product, second):
        if row["text"] in now_known:
            assert (row["label"], row["label_source"]) == (now_known[row["text"]], "known")
        elif before[row["text"]]["label_standing"] == "ok":
            assert row["label"] == before[row["text"]]["label"]
    bought = set(work_sent(product, "acme")) - now_known.keys()
    assert bought == set(open_texts(before.values())) - now_known.keys()


async def test_a_mission_that_bought_nothing_is_retried_with_changed_terms(product):
    await add_metered(product, "acme", "0.001")
    first = await product.buy(budget="0.01")
    assert first["reason"] == "budget_too_small"
    second = await retry(product, first, budget="5")
    assert (second["status"], second["rows"]["blank"]) == ("completed", 0)

    stranger = await product.create_agent("stranger", "1")
    path = f"/api/missions/{second['id']}/retry"
    assert (await product.request("GET", path, key=stranger)).status_code == 404
    own = await product.brief(key=stranger) | {"retries": second["id"]}
    for route in ("/api/previews", "/api/missions"):
        assert (await product.request("POST", route, json=own, key=stranger)).status_code == 404
