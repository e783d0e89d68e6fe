import pytest

from procuregraph_evidence.decisions.outlook import NoPlan
from procuregraph_evidence.decisions.planning import make_plan
from procuregraph_evidence.decisions.split import KnownRow, Split
from procuregraph_shared.contracts.mandate import Mandate, Options
from procuregraph_shared.domain.money import DOLLAR
from procuregraph_shared.domain.repeats import Spread
from procuregraph_shared.domain.targets import Target
from tests.support.contests import offer


def plan(
    checks=400,
    quality_bp=8500,
    budget=20 * DOLLAR,
    *,
    one_in=2,
    targets=(),
    spread=None,
    cheap="cheap",
    **options,
):
    terms = {"budget": budget, "quality_bp": quality_bp, "deadline_seconds": None}
    mandate = Mandate(task="", options=Options(**options), label_targets=targets, **terms)
    rows = [
        KnownRow(id, "fine" if id % one_in else "rude", b"", None) for id in range(400 + checks)
    ]
    split = Split(auditions=rows[:400], checks=rows[400:], examples=[], rows=rows)
    offers = [offer(cheap, "0.001"), offer("dear", "0.01")]
    return make_plan(mandate, offers, 5000, split, spread=spread)


def of_rude(metric, target_bp=8000):
    return Target(metric=metric, label="rude", target_bp=target_bp)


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
        "To show 85% conclusively on 400 check rows, the work must measure 88.7%."
    ]


def test_a_conclusive_pass_that_no_score_could_give_is_refused():
    assert refusal(checks=50, quality_bp=9500, conclusive=True).reason == "too_few_known_rows"
    assert plan(checks=50, quality_bp=9500).quotes


def test_few_check_rows_are_warned_of_with_the_width_of_the_interval():
    (warning,) = plan(checks=50).warnings
    assert "from 71% to 92%" in warning


def test_a_key_whose_rows_were_all_shown_to_providers_is_refused():
    assert refusal(checks=0).reason == "too_few_known_rows"


def test_a_target_that_one_label_for_every_row_would_meet_is_pointed_out():
    (warning,) = plan(one_in=50).warnings
    assert warning.startswith('Answering "fine" for every row') and 'recall of "rude"' in warning
    (warning,) = plan(quality_bp=0, targets=[of_rude("recall")]).warnings
    assert warning.startswith('Answering "rude" for every row') and "precision" in warning
    assert plan(targets=[of_rude("recall")]).warnings == []


def test_too_few_rows_of_the_label_that_matters_are_counted_against_those_needed():
    (warning,) = plan(one_in=50, targets=[of_rude("recall")]).warnings
    assert "Only 8 check rows" in warning and "62 check rows are needed" in warning
    assert "108 more than the key has" in warning


@pytest.mark.parametrize("target", [of_rude("f1"), Target(metric="macro_f1", target_bp=8000)])
def test_a_label_that_cannot_be_graded_at_all_is_refused(target):
    refused = refusal(one_in=1000, targets=[target])
    assert refused.reason == "too_few_known_rows" and '"rude"' in refused.detail


def test_a_dominant_text_is_warned_of_and_rules_out_a_conclusive_pass():
    spread = Spread(rows=5000, squares=5000, dominant_rows=5000)
    assert "5,000 of the 10,000 rows" in plan(spread=spread).warnings[0]
    assert "repeated texts" in refusal(spread=spread, conclusive=True).detail


def test_a_mix_keeps_the_name_local_for_its_own_model():
    assert plan(mix=True).mix_cost_max == 20 * DOLLAR
    assert refusal(mix=True, cheap="local").reason == "mix_needs_its_name"
