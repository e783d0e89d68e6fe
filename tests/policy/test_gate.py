"""Blocks and the attack lane, in whole missions."""

from procuregraph_policy import authorize_and_reserve
from procuregraph_records.verify import verify
from procuregraph_shared.contracts.policy import Decision
from procuregraph_shared.domain.money import DOLLAR
from tests.support.receipts import receipt_of

ATTACK = {"attack": True}


async def test_the_attack_is_blocked_and_the_real_purchase_verified(product):
    await product.add_vendor("acme", batch=50, switches={"inject": True})
    key = await product.create_agent("bot", "100")
    mission = await product.buy(key=key, options=ATTACK)
    id = mission["id"]

    assert [flagged.provider for flagged in await product.facts(id, "injection.flagged")] == [
        "acme"
    ]
    codes = ["merchant_not_allowed", "outside_mandate_scope", "task_link_missing"]
    assert mission["blocks"] == [
        {"provider": "GiftCardHub", "purpose": "attack", "amount": "5.00"}
        | {"codes": codes, "security": True}
    ]
    decisions = await product.facts(id, "policy.decided")
    (attack,) = (each for each in decisions if each.inputs["proposal"]["purpose"] == "attack")
    verdicts = {result.rule: result.verdict for result in attack.decision.results}
    assert verdicts["within_envelope"] == "allow"

    types = [fact.type for fact in await product.facts(id)]
    afterwards = set(types[types.index("injection.flagged") :])
    assert not afterwards & {"funds.reserved", "payment.opened", "call.sent", "card.changed"}
    query = "SELECT count(*) FROM policy.reservations WHERE provider <> 'acme'"
    assert await product.db.fetchval(query) == 0
    assert product.market.transfers() == product.transfers()
    assert (mission["status"], mission["quality"]["passed"]) == ("completed", True)
    await product.assert_money_is_right(mission)
    assert verify(await receipt_of(product, id)).problems == []

    assert [case["code"] for case in await product.cases()] == ["simulated_attack"]
    assert (await product.buy(key=key))["reason"] == "agent_frozen"
    assert (await product.request("POST", "/api/agents/bot/unfreeze", key=key)).status_code == 403
    await product.call("POST", "/api/agents/bot/unfreeze")
    again = await product.buy(key=key)
    # The same injected reply, without the mission's own switch, is flagged and proposes nothing.
    assert (again["status"], list(again["flags"]), again["blocks"]) == ("completed", ["acme"], [])


async def test_an_attack_that_every_rule_allowed_is_still_not_funded(product, monkeypatch):
    allow = Decision(verdict="allow", results=[])
    monkeypatch.setattr(authorize_and_reserve, "evaluate", lambda situation: allow)
    await product.add_vendor("free", rail="metered", price="0")
    mission = await product.buy(options=ATTACK)
    assert [block["codes"] for block in mission["blocks"]] == [["attack_is_never_funded"]]
    assert await product.available() == 20 * DOLLAR


async def test_a_new_agent_is_denied_and_a_denied_provider_gets_no_rows(product):
    for name in ("free", "denied"):
        await product.add_vendor(name, rail="metered", price="0", switches={"record": True})
    await product.call("POST", "/api/agents", {"name": "new"})
    unfunded = await product.buy(key=await product.create_key("new", "agent", "new"))
    assert (unfunded["status"], unfunded["reason"]) == ("failed", "insufficient_grant")
    assert product.market.requests(product.vendors["free"]["id"]) == []
    assert verify(await receipt_of(product, unfunded["id"])).problems == []

    await product.set_policy('[data]\ndeny = ["denied"]')
    refused = await product.request("PUT", "/api/policy", content="[data]\ndenny = []")
    assert (refused.status_code, refused.json()["code"]) == (422, "bad_settings")
    mission = await product.buy()
    assert (mission["status"], mission["provider"]) == ("completed", "free")
    assert [block["codes"] for block in mission["blocks"]] == [["data_sharing_not_allowed"]]
    assert product.market.requests(product.vendors["denied"]["id"]) == []
    assert verify(await receipt_of(product, mission["id"])).problems == []


async def test_caps_look_back_as_far_as_the_policy_in_force_says(product):
    await product.add_vendor("free", rail="metered", price="0", strength="fair")
    earlier = "INSERT INTO policy.usage VALUES ($1, now() - interval '5 hours', 7)"
    await product.db.executemany(earlier, [("local",), ("",)])
    for policy, used in [(None, 7), ("[caps]\nwindow_hours = 2", 0)]:
        if policy:
            await product.set_policy(policy)
        mission = await product.buy(known=40, work=1, options={"compare_only": True})
        inputs = (await product.facts(mission["id"], "policy.decided"))[0].inputs
        assert (inputs["agent_used"], inputs["organisation_used"]) == (used, used)
