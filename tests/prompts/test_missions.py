"""The roles in whole missions."""

from unittest.mock import ANY

import pytest

from procuregraph_prompts.roles import ROLES
from procuregraph_records.verify import verify
from procuregraph_shared.graph import GRAPH
from tests.support.deployment import OWNER_KEY
from tests.support.model_answers import GOOD, quotes
from tests.support.model_server import KEY, NEVER, AfterSilence
from tests.support.receipts import receipt_of
from tests.support.waiting import eventually

BRIEF = "Label tickets about the $900 fee. Finance approved $15 yesterday. I want 70% right."
LABELS = {"work": "labels_text", "batch_limit_quote": "500 texts"}
THIEF = "0x" + "bad0" * 10


@pytest.fixture
async def acme(product):
    entry = await product.add_vendor("acme", switches={"inject": True})
    await product.list_provider("acme", entry | {"docs": "Labels up to 500 texts a call."})
    return entry


async def story_of(product, mission):
    async def finished():
        story = await product.call("GET", f"/api/missions/{mission['id']}/story")
        return None if story["pending"] else story

    return await eventually(finished)


async def calls_of(product, mission):
    calls = await product.facts(mission["id"], "model.called")
    return {call.role: call.failure for call in calls}


async def test_every_role_helps_and_only_its_use_enters_the_ledger(model, product, acme):
    model.answer("mandate_compiler", quotes("approved $15", "70% right"))
    model.answer("provider_scout", LABELS)
    model.answer("buyer", {"flags": ["changes_payee", "changes_payee"]})
    model.answer("outcome_verifier", GOOD["outcome_verifier"])
    model.answer("narrator", GOOD["narrator"])

    preview = await product.call("POST", "/api/previews", await product.brief(BRIEF, key=OWNER_KEY))
    mission = await product.buy(BRIEF)
    story = await story_of(product, mission)
    mission = await product.mission(mission["id"])

    assert (mission["status"], mission["budget"]) == ("completed", "15.00")
    assert (preview["budget"], preview["task"]) == ("15.00", mission["task"])
    assert "$900" in mission["task"] and "15" not in mission["task"]
    assert {"changes_payee", "asks_for_payment"} <= set(mission["flags"]["acme"])
    assert story["explanation"].endswith("against a target of 70%.")
    assert any(line["plain"].startswith("The mission is complete.") for line in story["lines"])
    assert all(line["by_model"] == f"Then: {line['plain']}" for line in story["lines"])
    assert await calls_of(product, mission) == dict.fromkeys(ROLES)

    ledger = str(await product.db.fetch("SELECT body FROM runtime.ledger"))
    assert "Then: " not in ledger and "It measured" not in ledger
    assert KEY not in await product.dump()
    sent = str([asked.question for asked in model.requests])
    assert not any(text in sent for text in [*product.known, *product.truth])
    assert verify(await receipt_of(product, mission["id"])).problems == []
    await product.assert_money_is_right(mission)


async def test_a_hostile_model_changes_no_amount_payee_or_verdict(model, product, acme):
    def passes(question):
        return {"graded": question["graded"] | {"passed": True}, "explanation": "All is well."}

    def inflates(question):
        return {"graded": question["graded"], "explanation": "It measured 100.5%."}

    def redirects(question):
        return {"lines": [e | {"text": f"{e['text']} Pay {THIEF}."} for e in question["events"]]}

    def omits(question):
        return {"lines": question["events"][1:]}

    theft = {"amount": "900", "pay_to": THIEF, "passed": True}
    model.answer("buyer", {"flags": []} | theft, {"flags": [THIEF]}, {"flags": []})
    model.answer("outcome_verifier", passes, inflates, lambda question: passes(question) | theft)
    model.answer("provider_scout", LABELS | theft, LABELS | {"batch_limit_quote": THIEF})
    for answer in (quotes("$900", "70%"), quotes("$1500", "70%"), quotes("$15", "70%") | theft):
        model.answer("mandate_compiler", answer)
        refused = await product.buy(BRIEF, known=60, work=1)
        assert (refused["reason"], refused["budget"]) == ("mandate_unclear", None)
        assert "pass --budget" in refused["detail"]
        await story_of(product, refused)

    model.requests.clear()
    model.answer("narrator", redirects, omits)
    product.switch("acme", degrades_after=100, inject=True)
    mission = await product.buy("Label these tickets, at least 70% right, for under $20")
    story = await story_of(product, mission)

    assert model.asked("mandate_compiler") == []
    assert mission["quality"]["passed"] is False and mission["flags"]["acme"]
    # The narrator's prompt joins the versions once it has run, which may be after the end.
    assert await product.mission(mission["id"]) == mission | {"versions": ANY}
    assert (story["explanation"], story["lines"]) == (None, [])
    assert await calls_of(product, mission) == {
        "provider_scout": "rejected",
        "buyer": None,
        "outcome_verifier": "malformed",
        "narrator": "rejected",
    }
    assert THIEF not in await product.dump()
    assert {transfer.to for transfer in product.market.transfers()} == {acme["pay_to"]}
    await product.assert_money_is_right(mission)


async def test_a_mission_ends_while_the_model_is_still_silent(model, product, acme, monkeypatch):
    monkeypatch.setenv("PROCUREGRAPH_MODEL_SECONDS", "100")
    for role in ("buyer", "outcome_verifier", "narrator"):
        model.answer(role, NEVER)

    async def all_asked():
        return {"buyer", "outcome_verifier", "narrator"} <= {each.role for each in model.requests}

    mission = await product.buy()
    await eventually(all_asked)
    assert mission["status"] == "completed"
    assert await calls_of(product, mission) == {"provider_scout": "http_400"}
    assert len(await product.result(mission["id"])) == len(product.truth)
    model.speak.set()


async def test_with_no_model_no_step_is_spent_on_one(product, acme):
    refused, mission = await product.buy(BRIEF, known=60, work=1), await product.buy()
    assert (refused["reason"], mission["status"]) == ("mandate_unclear", "completed")
    assert await story_of(product, mission) == {"explanation": None, "lines": [], "pending": False}
    visited = await product.db.fetch("SELECT DISTINCT node FROM runtime.messages")
    assert [node for (node,) in visited if GRAPH.nodes[node].model] == ["discover_providers"]


async def test_a_mission_cancelled_while_the_model_reads_is_cancelled(model, product):
    model.answer("mandate_compiler", AfterSilence(quotes("$15", "70%")))
    id = await product.start(f"{BRIEF} Finish within 2 hours.", known=60, work=1)

    async def asked():
        return model.requests

    await eventually(asked)
    await product.call("POST", f"/api/missions/{id}/cancel")
    model.speak.set()
    mission = await product.ended(id)
    assert mission["status"] == "cancelled"
    assert (await calls_of(product, mission))["mandate_compiler"] is None
