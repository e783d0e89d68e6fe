import pytest

from procuregraph_mandate.decisions.follow_on import Aftermath, decide, tranches_kept
from procuregraph_shared.contracts.outcomes import Quality, Tally
from procuregraph_shared.domain.grading import score
from procuregraph_shared.domain.money import DOLLAR
from tests.support.contests import offer


def tallies(*correct):
    return [Tally(n=40, correct=each) for each in correct]


def below_target(conclusive):
    verdict = {"target_bp": 8500, "passed": False, "conclusive": conclusive}
    quality = Quality(**score(300, 400).model_dump(), **verdict)
    return {"reason": "quality_below_target", "stop": None, "quality": quality}


def fallback(**changes):
    usual = {
        "reason": "quality_dropped",
        "stop": "quality_dropped",
        "quality": None,
        "paused": False,
        "target_bp": 8500,
        "tranches": tallies(38, 37, 30, 18),
        "labelled": [1000, 990, 1000, 1000],
        "work_rows": 10_000,
        "check_rows": 400,
        "runners_up": [offer("second", "0.002"), offer("third", "0.001")],
        "unspent": 20 * DOLLAR,
        "seconds_left": None,
    }
    return decide(Aftermath(**usual | changes))


def test_the_runner_up_gets_the_missing_and_suspect_rows_and_the_unspent_budget():
    plan = fallback()
    assert (plan.provider, plan.tranches_kept, plan.rows) == ("second", 2, 8010)
    assert plan.budget == 20 * DOLLAR


@pytest.mark.parametrize(
    ("correct", "kept"), [((), 0), ((20, 36), 0), ((38, 33, 38), 3), ((38, 32, 35, 20), 1)]
)
def test_what_is_kept_measures_at_the_target_right_up_to_its_end(correct, kept):
    assert tranches_kept(tallies(*correct), 8500) == kept


@pytest.mark.parametrize(
    "ending",
    [
        {"reason": "paid_not_delivered", "stop": "paid_not_delivered"},
        {"reason": None, "stop": "timeout"},
        below_target(conclusive=True),
    ],
)
def test_a_failing_provider_or_a_conclusive_failure_falls_back(ending):
    assert fallback(**ending).provider == "second"


@pytest.mark.parametrize(
    ("ending", "why"),
    [
        ({"reason": "cancelled"}, "cancelled"),
        ({"reason": "deadline_exceeded"}, "deadline_exceeded"),
        ({"reason": "agent_cap_exceeded", "stop": None}, "agent_cap_exceeded"),
        ({"reason": "settlement_mismatch", "stop": "settlement_mismatch"}, "settlement_mismatch"),
        ({"reason": "rail_unavailable", "stop": "rail_unavailable"}, "rail_unavailable"),
        ({"reason": None, "stop": None}, "accepted"),
        (below_target(conclusive=False), "may yet be"),
        ({"paused": True}, "paused"),
        ({"seconds_left": 0}, "no time"),
        ({"runners_up": []}, "no other provider"),
        ({"unspent": 8 * DOLLAR}, "8,010 rows need $8.41 and $8.00 is left"),
    ],
)
def test_otherwise_nothing_more_is_spent_and_the_reason_is_given(ending, why):
    plan = fallback(**ending)
    assert (plan.provider, plan.budget) == (None, 0)
    assert why in plan.why


def test_a_runner_up_that_is_now_too_dear_gives_way_to_the_next():
    assert fallback(unspent=10 * DOLLAR).provider == "third"
