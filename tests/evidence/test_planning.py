import pytest

from procuregraph_evidence.decisions.planning import NoPlan, make_plan
from procuregraph_evidence.decisions.split import Split
from procuregraph_shared.contracts.mandate import Mandate, Options
from procuregraph_shared.domain.money import DOLLAR
from tests.support.contests import offer


def plan(checks=400, quality_bp=8500, budget=20 * DOLLAR, **options):
    terms = {"budget": budget, "quality_bp": quality_bp, "deadline_seconds": None}
    mandate = Mandate(task="", options=Options(**options), **terms)
    split = Split(auditions=list(range(400)), checks=list(range(checks)), examples=[])
    return make_plan(mandate, [offer("cheap", "0.001"), offer("dear", "0.01")], 5000, split)


def refusal(**terms):
    with pytest.raises(NoPlan) as refused:
        plan(**terms)
    return refused.value


def test_a_quote_counts_the_check_rows_and_an_offer_over_budget_gets_no_rows():
    (quote,) = plan().quotes
    assert (quote.provider, quote.cost, quote.audition_cost_max) == ("cheap", 5_400_000, 400_000)
    assert (plan().left_out, plan().warnings) == ({"dear": "over_budget"}, [])


def test_a_budget_that_fits_nobody_names_the_least_that_would():
    refused = refusal(budget=5 * DOLLAR)
    assert refused.reason == "budget_too_small" and "$5.40" in refused.detail


def test_a_conclusive_pass_says_what_it_will_take():
    assert plan(conclusive=True).warnings == [
        "To show 85% conclusively on 400 check rows, the work must measure 88.5%."
    ]


def test_a_conclusive_pass_that_no_score_could_give_is_refused():
    assert refusal(checks=50, quality_bp=9500, conclusive=True).reason == "too_few_known_rows"
    assert plan(checks=50, quality_bp=9500).quotes


def test_few_check_rows_are_warned_of_with_the_width_of_the_interval():
    (warning,) = plan(checks=50).warnings
    assert "from 71% to 92%" in warning


def test_a_key_whose_rows_were_all_shown_to_providers_is_refused():
    assert refusal(checks=0).reason == "too_few_known_rows"
