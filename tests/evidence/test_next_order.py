"""Whether buying goes on after a purchase."""

from uuid import uuid4

import pytest

from procuregraph_evidence.decisions.next_order import PURCHASES_MAX, Bought, after_purchase
from procuregraph_shared.contracts.outcomes import Purchase, Tally
from procuregraph_shared.domain.aims import Aims


def following(stop=None, correct=380, **changes):
    checks = Tally(n=400, correct=correct)
    purchase = Purchase(
        order_id=uuid4(), provider="acme", stop=stop, checks=checks, held_to=Aims(target_bp=8500)
    )
    usual = {"purchase": purchase, "number": 1, "may_fall_back": True}
    return after_purchase(Bought(**usual | changes))


@pytest.mark.parametrize(
    "ending", [{"stop": "quality_dropped"}, {"stop": "timeout"}, {"correct": 300}]
)
def test_another_provider_is_sought_after_a_fault_or_work_that_is_surely_poor(ending):
    assert following(**ending).go_on


@pytest.mark.parametrize(
    ("ending", "why"),
    [
        ({}, "finished"),
        ({"correct": 335}, "may be as good as was expected"),
        ({"stop": "agent_cap_exceeded"}, "not at fault (agent_cap_exceeded)"),
        ({"stop": "settlement_mismatch"}, "not at fault"),
        ({"stop": "rail_unavailable", "correct": 0}, "not at fault"),
        ({"stop": "timeout", "may_fall_back": False}, "allows no fallback"),
        ({"stop": "timeout", "number": PURCHASES_MAX}, "at most 100 purchases"),
    ],
)
def test_otherwise_buying_is_over_and_the_reason_is_given(ending, why):
    decided = following(**ending)
    assert not decided.go_on and why in decided.why


@pytest.mark.parametrize(
    ("order", "go_on"),
    [
        ({"number": 1}, True),
        ({"number": 2}, False),
        ({"number": 2, "has_delivered": True}, True),
        ({"number": 2, "has_waited": True}, True),
        ({"number": PURCHASES_MAX, "has_delivered": True}, False),
    ],
)
def test_an_order_that_ran_out_is_followed_unless_failures_could_eat_the_budget(order, go_on):
    assert following("reservation_exhausted", may_fall_back=False, **order).go_on == go_on
