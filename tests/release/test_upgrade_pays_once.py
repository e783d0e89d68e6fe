"""The chain, the issuer and the vendors are the judges of what was paid across the upgrade."""

from collections import Counter
from decimal import Decimal

import pytest

from tests.release import rows
from tests.release.upgrade.scenarios import FINISHED, PRICE, SCENARIOS

pytestmark = pytest.mark.timeout(600)  # The first test to run waits for the whole upgrade.


def on(rail):
    return [each for each in SCENARIOS if each.rail == rail]


def micros(dollars):
    return int(Decimal(dollars) * 10**6)


def payments(upgraded, scenario, side="after"):
    return upgraded[side]["missions"][scenario.name][0]["mission"]["payments"]


def test_the_release_left_a_payment_open_on_each_rail(upgraded):
    left = [payment for each in SCENARIOS for payment in payments(upgraded, each, "before")]
    assert {each["rail"] for each in left if micros(each["held"])} == {"x402", "card", "metered"}


@pytest.mark.parametrize("scenario", on("x402"), ids=lambda each: each.name)
def test_the_chain_shows_each_row_paid_for_once(upgraded, scenario):
    outside = upgraded["after"]["outside"]
    transfers = outside["transfers"][scenario.name]
    texts = set(outside["texts_sent"][scenario.name])
    assert sum(amount for _, amount in transfers) == len(texts) * micros(PRICE) > 0
    booked = [[each["reference"], micros(each["amount"])] for each in payments(upgraded, scenario)]
    assert sorted(booked) == sorted(transfers)


def test_the_issuer_shows_one_closed_card_and_one_charge_for_each_purchase(upgraded):
    booked = [payment for each in on("card") for payment in payments(upgraded, each)]
    cards = upgraded["after"]["outside"]["cards"]
    assert [card["state"] for card in cards] == ["closed"] * len(on("card"))
    charged = [
        [each["settled"] for each in c["charges"] if each["settled"] or each["held"]] for c in cards
    ]
    assert sorted(charged) == sorted([micros(each["amount"]) // 10_000] for each in booked)


def test_no_metered_vendor_was_sent_a_row_twice(upgraded):
    for scenario in on("metered"):
        # A failing vendor is asked again, so the runner-up counts, which may be auditioned twice.
        sent = upgraded["after"]["outside"]["texts_sent"][scenario.runner_up or scenario.name]
        known = {row["text"] for row in rows.read(scenario.file) if row["label"]}
        times = Counter(text for text in sent if not (scenario.runner_up and text in known))
        assert set(times.values()) == {1}, scenario.name


def test_metered_work_is_booked_at_what_the_vendor_served(upgraded):
    for scenario in on("metered"):
        if not (scenario.runner_up or scenario.offer):
            served = upgraded["after"]["outside"]["texts_sent"][scenario.name]
            delivered = [each for each in payments(upgraded, scenario) if each["delivered"]]
            booked = sum(micros(each["amount"]) for each in delivered)
            assert booked == len(served) * micros(PRICE), scenario.name


def test_the_vendors_of_finished_missions_hear_nothing_more(upgraded):
    before, after = (upgraded[side]["outside"]["texts_sent"] for side in ("before", "after"))
    vendors = before.keys() & {name for each in FINISHED for name in (each.name, each.runner_up)}
    assert vendors and [name for name in vendors if after[name] != before[name]] == []
