"""The policy engine: each rule alone, all together, and against an independent model."""

from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from procuregraph_policy.decisions.engine import RULES, Situation, evaluate
from procuregraph_shared.contracts.base import BadSettings, read_toml
from procuregraph_shared.contracts.catalogue import USDC
from procuregraph_shared.contracts.policy import Policy
from procuregraph_shared.domain.money import DOLLAR, format_dollars

NOW = datetime(2026, 12, 1, tzinfo=UTC)
BASE, ELSEWHERE = "eip155:8453", "eip155:1"
PAYEE, STRANGER = "0x" + "a" * 40, "0x" + "b" * 40
TERMS = {"provider": "acme", "rail": "x402", "payee": PAYEE, "network": BASE, "asset": USDC[BASE]}
AMOUNT = 10 * DOLLAR


def situation(*changes):
    """An honest $10 purchase, with changes like {"policy.caps.per_payment": "9"}."""
    values = {
        "proposal": TERMS
        | {"id": uuid4(), "version": 1, "purpose": "purchase", "work": "labels"}
        | {"items": 1000, "amount": AMOUNT, "ceiling": AMOUNT},
        "policy": {},
        "mandate": {"task": "Label", "budget": 20 * DOLLAR, "quality_bp": 9000}
        | {"deadline_seconds": None, "options": {}},
        "offer": TERMS | {"price_per_item": "0.01", "max_batch": 500},
        "calls": {500: 2},
        "available": 20 * DOLLAR,
        "now": NOW,
        "deadline": None,
        **dict.fromkeys(
            ["mission_committed", "ceiling_used", "agent_used", "organisation_used"], 0
        ),
        **dict.fromkeys(["agent_frozen", "grant_revoked", "approved"], False),
    }
    for change in changes:
        for path, value in change.items():
            *parents, name = path.split(".")
            place = values
            for parent in parents:
                place = place.setdefault(parent, {})
            place[name] = value
    return Situation.model_validate(values)


def objections(*changes):
    return {result.code for result in evaluate(situation(*changes)).results if result.code}


def both(field, value):
    return {f"proposal.{field}": value, f"offer.{field}": value}


SECURITY = {
    "merchant_not_allowed": [
        {"proposal.payee": STRANGER},
        {"proposal.provider": "other"},
        {"proposal.rail": "metered"},
        {"offer.network": ELSEWHERE},
        {"offer.asset": STRANGER},
        {"offer": None, "approved": True},
    ],
    "outside_mandate_scope": [
        {"proposal.work": "gift_cards"},
        {"mandate.options.providers": ["other"]},
        {"mandate.options.compare_only": True},
    ],
    "task_link_missing": [
        {"proposal.items": 999},
        {"calls": {}, "proposal.items": 0, "proposal.amount": 0},
    ],
    "price_mismatch": [
        {"proposal.amount": AMOUNT + 1, "proposal.ceiling": AMOUNT + 1},
        {"proposal.amount": AMOUNT - 1},
        {"proposal.ceiling": AMOUNT - 1},
        {"ceiling_used": 1},
    ],
}
VALIDATION = {
    "exceeds_envelope": [{"available": AMOUNT - 1}],
    "payment_cap_exceeded": [
        {"policy.caps.per_payment": "9.999999"},
        {"payee_committed": 490 * DOLLAR + 1, "approved": True},
    ],
    "mission_cap_exceeded": [{"mission_committed": 990 * DOLLAR + 1}],
    "agent_cap_exceeded": [{"agent_used": 990 * DOLLAR + 1}],
    "organisation_cap_exceeded": [{"organisation_used": 4990 * DOLLAR + 1}],
    "asset_not_allowed": [both("asset", STRANGER), {"policy.x402.assets": {BASE: STRANGER}}],
    "data_sharing_not_allowed": [
        {"policy.data.deny": ["acme", "other"]},
        {"policy.data.allow": []},
        {"policy.data.allow": ["acme"], "policy.data.deny": ["acme"]},
    ],
    "deadline_exceeded": [{"deadline": NOW}],
    "agent_frozen": [{"agent_frozen": True}],
    "grant_revoked": [{"grant_revoked": True}],
}
ESCALATION = {
    "approval_needed": [
        {"policy.approvals.threshold": "9.999999"},
        {"proposal.ceiling": 25 * DOLLAR + 1},
        {"payee_committed": 15 * DOLLAR + 1},
        {"payee_committed": 20 * DOLLAR + 1, "plan_committed": 5 * DOLLAR},
        {"offer.listed": False},
        {"offer.listed": False, "policy.approvals": {"threshold": "9", "unlisted_threshold": "99"}},
    ]
}
BREACHES = {"security_block": SECURITY, "validation_block": VALIDATION, "escalate": ESCALATION}


@pytest.mark.parametrize(
    ("verdict", "code", "change"),
    [
        pytest.param(verdict, code, change, id=f"{code}-{number}")
        for verdict, breaches in BREACHES.items()
        for code, changes in breaches.items()
        for number, change in enumerate(changes)
    ],
)
def test_each_rule_alone(verdict, code, change):
    assert objections(change) == {code}
    assert evaluate(situation(change)).verdict == verdict


def test_another_network_has_no_allowed_asset_either():
    assert objections(both("network", ELSEWHERE)) == {"network_not_allowed", "asset_not_allowed"}


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"available": AMOUNT, "policy.caps.per_payment": "10", "proposal.ceiling": 25 * DOLLAR},
        {"payee_committed": 20 * DOLLAR, "plan_committed": 5 * DOLLAR},
        {"payee_committed": 490 * DOLLAR, "approved": True},
        {"mission_committed": 990 * DOLLAR, "agent_used": 990 * DOLLAR},
        {"organisation_used": 4990 * DOLLAR, "deadline": NOW + timedelta(microseconds=1)},
        both("asset", USDC[BASE].lower()),
        {"policy.data.allow": ["acme"], "policy.data.deny": ["other"]},
        {"offer.listed": False, "approved": True, "proposal.ceiling": 99 * DOLLAR},
        {"mandate.options.compare_only": True, "proposal.purpose": "audition"},
        {"offer.price_per_item": "0", "proposal.amount": 0, "agent_used": 9999 * DOLLAR},
    ],
)
def test_a_proposal_at_a_limit_is_allowed(change):
    assert evaluate(situation(change)).verdict == "allow"


def test_every_rule_runs_and_the_gravest_decides():
    changes = [both("network", ELSEWHERE)]
    for verdict in ("validation_block", "escalate", "security_block"):
        changes += [each[0] for each in BREACHES[verdict].values()]
        decision = evaluate(situation(*changes))
        assert decision.verdict == (verdict if verdict != "escalate" else "validation_block")
        assert len(decision.results) == len(RULES)
    assert [result.code for result in decision.results] == [code for _, _, code in RULES]
    assert set(decision.codes) == set(SECURITY)


def test_rounds_of_an_audition_share_a_digest_and_purchases_do_not():
    def digests(purpose):
        changes = ({"proposal.purpose": purpose, "proposal.version": n} for n in (1, 2, 3))
        return {situation(change).proposal.digest for change in changes}

    assert (len(digests("audition")), len(digests("purchase"))) == (1, 3)


def test_an_approval_lifts_no_block():
    for code, changes in (SECURITY | VALIDATION).items():
        assert objections(changes[0], {"approved": True}) == {code}


def usually(honest, *others):
    return st.sampled_from([*[honest] * 9, *others])


@settings(
    derandomize=True, max_examples=400, deadline=None, suppress_health_check=list(HealthCheck)
)
@given(st.data())
def test_the_engine_agrees_with_an_independent_model(data):
    draw = data.draw
    rail = draw(st.sampled_from(["x402", "card", "metered"]))
    unit_price = draw(st.integers(0 if rail == "metered" else 1, 50_000))
    batches = draw(st.lists(st.integers(1, 500), min_size=1, max_size=4))

    cost = unit_price * sum(batches)
    least = most = cost
    if rail == "card":
        cents = (cost + 9_999) // 10_000
        least = most = (cents * 12 + 9) // 10 * 10_000
    elif rail == "metered":
        most += unit_price * max(batches) * min(2, len(batches))
    amount = draw(usually(least, most, most + 1, max(0, least - 1)))
    earlier = draw(st.integers(0, 30 * DOLLAR))
    ceiling = max(0, earlier + amount + draw(usually(0, -1, 1)))

    def limit(needed):
        return max(0, needed + draw(usually(0, -1, 1, DOLLAR)))

    used = {scope: draw(st.integers(0, DOLLAR)) for scope in ("mission", "agent", "organisation")}
    caps = {scope: limit(so_far + amount) for scope, so_far in used.items()}
    in_this_plan, in_other_plans = draw(st.integers(0, DOLLAR)), draw(st.integers(0, DOLLAR))
    to_payee, planned = in_this_plan + in_other_plans, ceiling and in_other_plans + ceiling
    available, payment_cap = limit(amount), limit(to_payee + amount)
    threshold, unlisted_threshold = limit(planned), limit(planned) // draw(usually(1, 2))
    network, asset = draw(usually(BASE, ELSEWHERE)), draw(usually(USDC[BASE], STRANGER))
    seconds_left = draw(usually(None, -1, 0, 1))
    diverted, off_task, padded, denied, frozen, revoked = (
        draw(usually(False, True)) for _ in range(6)
    )
    listed, approved = draw(st.booleans()), draw(st.booleans())

    security = {
        "merchant_not_allowed": diverted,
        "outside_mandate_scope": off_task,
        "task_link_missing": padded,
        "price_mismatch": amount not in range(least, most + 1) or amount > ceiling - earlier,
    }
    validation = {
        "exceeds_envelope": amount > available,
        "payment_cap_exceeded": amount > max(0, payment_cap - to_payee),
        **{f"{s}_cap_exceeded": amount > max(0, caps[s] - used[s]) for s in used},
        "network_not_allowed": rail == "x402" and network != BASE,
        "asset_not_allowed": rail == "x402" and (network, asset) != (BASE, USDC[BASE]),
        "data_sharing_not_allowed": denied,
        "deadline_exceeded": seconds_left in (-1, 0),
        "agent_frozen": frozen,
        "grant_revoked": revoked,
    }
    large = planned > threshold or (not listed and planned > unlisted_threshold)
    escalation = {"approval_needed": large and not approved}
    ranks = dict(zip(BREACHES, (security, validation, escalation), strict=True))

    change = {
        **both("rail", rail) | both("network", network) | both("asset", asset),
        "offer.price_per_item": format_dollars(unit_price),
        "offer.listed": listed,
        "proposal.payee": STRANGER if diverted else PAYEE,
        "proposal.work": "gift_cards" if off_task else "labels",
        "proposal.items": sum(batches) + padded,
        "proposal.amount": amount,
        "proposal.ceiling": ceiling,
        "calls": {size: batches.count(size) for size in batches},
        "ceiling_used": earlier,
        "payee_committed": to_payee,
        "plan_committed": in_this_plan,
        "available": available,
        "mission_committed": used["mission"],
        "agent_used": used["agent"],
        "organisation_used": used["organisation"],
        "policy.caps.per_payment": format_dollars(payment_cap),
        "policy.caps.per_mission": format_dollars(caps["mission"]),
        "policy.caps.per_agent": format_dollars(caps["agent"]),
        "policy.caps.organisation": format_dollars(caps["organisation"]),
        "policy.approvals.threshold": format_dollars(threshold),
        "policy.approvals.unlisted_threshold": format_dollars(unlisted_threshold),
        "policy.data.deny": ["acme"] if denied else [],
        "deadline": None if seconds_left is None else NOW + timedelta(seconds=seconds_left),
        "agent_frozen": frozen,
        "grant_revoked": revoked,
        "approved": approved,
    }
    expected = {code for rank in ranks.values() for code, broken in rank.items() if broken}
    assert objections(change) == expected
    verdict = next((name for name, rank in ranks.items() if any(rank.values())), "allow")
    assert evaluate(situation(change)).verdict == verdict


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ('[caps]\nper_day = "5"', "caps per_day: no such setting"),
        ('[cap]\nper_payment = "5"', "cap: no such setting"),
        ('per_payment = "5"', "per_payment: no such setting"),
        ("[caps]\nper_payment = 5", "in quotes"),
        ("[caps]\nper_payment = 5.5", "in quotes"),
        ('[caps]\nper_payment = "-5"', "not an amount of dollars"),
        ("[caps]\nwindow_hours = 0", "caps window_hours"),
        ("[caps]\nwindow_hours = true", "caps window_hours"),
        ('[data]\ndeny = "acme"', "data deny"),
        ('[x402.assets]\nbase = "0x1"', "x402 assets base"),
        ('[approvals]\nwebhook_url = "file:///tmp/x"', "http or https"),
        ("[caps", "not valid UTF-8 TOML"),
    ],
)
def test_a_bad_or_unknown_setting_is_refused_by_name(toml, message):
    with pytest.raises(BadSettings, match=message):
        read_toml(Policy, toml.encode())


def test_a_file_changes_only_what_it_names():
    policy = read_toml(Policy, b'\xef\xbb\xbf[caps]\r\nper_payment = "$5"\r\n')
    assert (policy.caps.per_payment, policy.approvals.threshold) == (5 * DOLLAR, 25 * DOLLAR)
    assert read_toml(Policy, b"") == Policy()
