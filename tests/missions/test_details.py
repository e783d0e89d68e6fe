"""Each row's source, confidence and standing, and counts that are of the user's file."""

import hashlib

from tests.faults.purchases import held_in_mid_purchase, release
from tests.support import sharing
from tests.support.deployment import AGENT_KEY, as_csv
from tests.support.results import assert_counts_are_the_files, details
from tests.support.vendors import LARGE, SENTENCE, add_metered

pytestmark, product = sharing.ONE_LOOP, sharing.product


async def test_counts_are_of_the_files_rows_with_repeats_and_without_checks(product):
    await add_metered(product, "acme", "0.001")
    request = await product.brief()
    work, (in_key, label) = list(product.truth), next(iter(product.known.items()))
    rows = [*([text, ""] for text in work + work[:5] * 3), [in_key, ""], ["mine", label], ["", ""]]
    numbered = ([number, *row] for number, row in enumerate(rows))
    request["data"] = await product.upload("rows.csv", as_csv(["id", "text", "label"], numbered))
    preview = await product.call("POST", "/api/previews", request, key=AGENT_KEY)
    assert (preview["rows_to_buy"], preview["workload"]["work_rows"]) == (75, 60)

    mission = await product.buy(**request, details=True)
    rows = await assert_counts_are_the_files(product, mission)
    assert [(each["source"], each["rows"]) for each in mission["sources"]] == [
        ("acme", 75),
        ("known", 2),
    ]
    checks = mission["quality"]
    confidence = round((checks["correct"] + 1) * 10_000 // (checks["n"] + 2) / 10_000, 3)
    said = {(r["label_source"], float(r["label_confidence"]), r["label_standing"]) for r in rows}
    assert said == {("acme", confidence, "ok"), ("known", 1, "ok")}

    # The receipt is for the file as it was bought.
    path = f"/api/missions/{mission['id']}"
    bought = (await product.request("GET", f"{path}/result")).content
    plain = (await product.request("GET", f"{path}/result", params={"details": False})).content
    assert bought.startswith(b"id,text,label,label_source,") and b"label_source" not in plain
    receipt = await product.call("GET", f"{path}/receipt")
    assert receipt["result_sha256"] == hashlib.sha256(bought).hexdigest()


async def test_rows_after_a_fall_are_doubtful_and_those_never_bought_are_missing(product):
    await add_metered(product, "fadewell", "0.001", degrades_after=500)
    mission = await product.buy(SENTENCE, **LARGE)
    rows = await assert_counts_are_the_files(product, mission)

    def right(standing):
        marked = [row for row in rows if row["label_standing"] == standing]
        share = sum(row["label"] == product.truth[row["text"]] for row in marked) / len(marked)
        return share, {row["label_confidence"] for row in marked}

    (kept, (kept_confidence,)), (doubtful, (low_confidence,)) = right("ok"), right("doubtful")
    assert kept > 0.8 > doubtful and float(kept_confidence) > 0.8 > float(low_confidence)
    assert right("missing") == (0, {""})


async def test_a_row_that_came_back_without_a_label_is_marked_as_refused(product):
    await add_metered(product, "skipper", "0.001", after=2, fault="skips_rows")
    mission = await product.buy(known=150, work=40)
    blank = [row for row in await details(product, mission) if not row["label"]]
    assert len(blank) == mission["rows"]["blank"] > 0
    assert {(row["label_source"], row["label_standing"]) for row in blank} == {
        ("skipper", "refused")
    }


async def test_a_cancelled_mission_shows_how_good_its_work_is_apart_from_how_much_came(product):
    id = await held_in_mid_purchase(product, work=200)
    await assert_counts_are_the_files(product, await product.mission(id))
    await product.call("POST", f"/api/missions/{id}/cancel")
    release(product)
    mission = await product.ended(id)

    await assert_counts_are_the_files(product, mission)
    delivered, whole = mission["delivered"], mission["quality"]
    assert delivered["n"] == mission["items_labelled"] - mission["rows"]["filled"]
    assert delivered["correct"] == whole["correct"] and delivered["n"] < whole["n"]
    assert (mission["status"], whole["passed"]) == ("cancelled", False)
    assert await product.cases() == []
