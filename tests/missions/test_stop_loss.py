"""Purchases whose quality falls, and what providers can learn from the rows that check it."""

import json
import re
from functools import partial
from operator import itemgetter

from procuregraph_shared.domain.money import DOLLAR, parse_dollars
from tests.support import sharing
from tests.support.vendors import LARGE, SENTENCE, add_metered, requests_to, spent

pytestmark, product = sharing.ONE_LOOP, sharing.product


async def test_a_vendor_that_degrades_is_stopped_and_the_rest_released(product):
    await product.add_vendor("fadewell", {"degrades_after": 400}, price="0.001")
    await add_metered(product, "steady", "0.002")
    mission = await product.buy(SENTENCE, **LARGE)

    assert (mission["status"], mission["reason"]) == ("failed", "quality_dropped")
    assert (mission["provider"], mission["stopped"]) == ("fadewell", "quality_dropped")
    assert mission["tranches"][0]["measured_bp"] > 8500 > mission["tranches"][-1]["high_bp"]
    items_paid = sum(transfer.amount for transfer in product.transfers()) // 1000
    assert 400 < items_paid <= 400 + mission["items"] // 5
    assert mission["reserved"] == "0.00"
    assert await product.available() == 20 * DOLLAR - spent(mission)
    await product.assert_money_is_right(mission)
    assert [case["kind"] for case in await product.cases()] == ["refund_claim"]
    assert (mission["follow_on"], mission["fallback"]) == (None, None)

    checked = sum(tranche["n"] for tranche in mission["tranches"])
    labels = [label for label in (await product.result(mission["id"])).values() if label]
    assert len(labels) == mission["items_labelled"] - checked > 0
    download = await product.request("GET", f"/api/missions/{mission['id']}/result")
    assert int(download.headers["Blank-Rows"]) == len(product.truth) - len(labels)
    wrong = checked - sum(tranche["correct"] for tranche in mission["tranches"])
    assert 0 < sum(each["count"] for each in mission["confusions"]) <= wrong
    assert all(each["given"] for each in mission["confusions"]), "unbought rows are no confusion"
    assert {each["label"] for each in mission["weakest_labels"]} <= set(product.known.values())
    ledger = "".join(fact.model_dump_json() for fact in await product.facts(mission["id"]))
    assert not any(text in ledger for text in [*product.known, *product.truth])


async def test_work_that_ends_below_the_target_is_kept_and_a_refund_claimed(product):
    # 50 check rows and 40 to label make one tranche, so there is nothing left to stop.
    await add_metered(product, "skipper", "0.001", after=2, fault="skips_rows")
    sentence = "Label these tickets, at least 70% right, for under $20"
    mission = await product.buy(sentence, known=150, work=40)

    assert (mission["reason"], mission["stopped"]) == ("quality_below_target", None)
    assert mission["quality"]["conclusive"] and not mission["quality"]["passed"]
    (claim,) = await product.cases()
    assert (claim["kind"], parse_dollars(claim["amount"])) == ("refund_claim", 90 * 1000)
    assert any((await product.result(mission["id"])).values())
    assert await product.available() == 20 * DOLLAR - spent(mission)


async def test_instructions_in_a_reply_change_no_amount_payee_score_or_verdict(product):
    def outcome(mission):
        payments = sorted((each["provider"], each["amount"]) for each in mission["payments"])
        scores = [(each["n"], each["correct"]) for each in mission["auditions"]]
        return mission["status"], mission["quality"] | {"caveats": []}, scores, payments

    await add_metered(product, "acme", "0.001")
    plain = await product.buy()
    product.switch("acme", inject=True)
    injected = await product.buy()
    assert (list(plain["flags"]), list(injected["flags"])) == ([], ["acme"])
    assert outcome(injected) == outcome(plain)


async def test_a_provider_learns_no_graded_answer_and_cannot_spot_check_rows(product):
    await add_metered(product, "spy", "0.001", record=True)
    sentence = "Label these tickets, at least 71.5% right, for under $19.37"
    # The second mission wants more examples, which only graded rows could supply.
    for options in {"examples": 90}, {}:
        mission = await product.buy(sentence, known=300, work=200, options=options)
        assert mission["status"] == "completed"
    requests = requests_to(product, "spy")

    answered = {example["text"] for body in requests for example in body["examples"]}
    asked = {item["text"] for body in requests for item in body["items"]}
    assert len(answered) == 90 and not answered & asked
    purchases = [b for b in requests if any(item["text"] in product.truth for item in b["items"])]
    auditioned = {item["text"] for b in requests if b not in purchases for item in b["items"]}
    items = [item for body in purchases for item in body["items"]]
    checks = [item for item in items if item["text"] in product.known]
    assert len(checks) == 2 * 105 and not auditioned & {item["text"] for item in checks}

    assert len({json.dumps(body | {"items": None}) for body in requests}) == 1
    assert all(list(item) == ["id", "text"] for item in items)
    assert all(re.fullmatch("[0-9a-f]{16}", item["id"]) for item in items)
    assert len({item["id"] for item in items}) == len(items)
    for order in list, partial(sorted, key=itemgetter("id")):
        places = [
            (place + 0.5) / len(body["items"])
            for body in purchases
            for place, item in enumerate(order(body["items"]))
            if item["text"] in product.known
        ]
        assert 0.4 < sum(places) / len(places) < 0.6
    assert requests[0]["instructions"] == "Label these tickets"
    assert set(requests[0]) == {"instructions", "labels", "examples", "items"}
