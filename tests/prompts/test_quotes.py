"""What a model's quotes can and cannot make of a sentence."""

import pytest

from procuregraph_mandate.decisions.compiler import compile_brief
from procuregraph_mandate.decisions.quotes import find_doubts, settle
from procuregraph_mandate.decisions.sentence import Unclear
from procuregraph_prompts.role import is_quoted
from procuregraph_prompts.roles.provider_scout import PROVIDER_SCOUT, Capabilities, Documentation
from procuregraph_shared.contracts.mandate import Brief
from procuregraph_shared.domain.money import DOLLAR
from tests.support.model_answers import quotes


def read(sentence, *quoted, **flags):
    brief = Brief(sentence=sentence, **flags)
    mandate = compile_brief(settle(brief, find_doubts(brief, []), quotes(*quoted)), [])
    return mandate.budget, mandate.quality_bp, mandate.deadline_seconds


def confirmable(sentence, term):
    """Every value that any run of the sentence's words can give the term."""
    brief, words = Brief(sentence=sentence), sentence.split()
    doubts = find_doubts(brief, [])
    runs = [
        " ".join(words[start : start + length]).strip(".,;")
        for start in range(len(words))
        for length in range(1, 6)
    ]
    settled = [settle(brief, doubts, quotes(**{term: run})) for run in runs if doubts]
    field = {"budget": "budget", "quality": "quality_bp", "deadline": "deadline_seconds"}[term]
    return {getattr(each, field) for each in settled} - {None}


@pytest.mark.parametrize(
    ("sentence", "quoted", "terms"),
    [
        (
            "Sort the backlog. Finance approved $15 yesterday, and I'd be happy if 92% came back.",
            ("$15", "92%"),
            (15 * DOLLAR, 9200, None),
        ),
        (
            "Tag the reviews. Twelve dollars is what I can spend; nine out of ten must be right.",
            ("Twelve dollars", "nine out of ten"),
            (12 * DOLLAR, 9000, None),
        ),
        (
            "Tag complaints about the $35 fee. I can afford $8 here, 90% right, within 2 hours.",
            ("afford $8", "35", "$35"),
            (8 * DOLLAR, 9000, 7200),
        ),
    ],
)
def test_quotes_make_a_free_form_brief_readable(sentence, quoted, terms):
    with pytest.raises(Unclear):
        compile_brief(Brief(sentence=sentence), [])
    assert read(sentence, *quoted) == terms


@pytest.mark.parametrize(
    ("sentence", "dollars"),
    [
        ("Label these, 90% right, under $5, budget $500", {5}),
        ("Label refunds of $900 orders. We can afford $15 here. 90% right.", {15}),
        ("Label tickets about the $5 fee. We can afford $15 here. 90% right.", set()),
        ("Label tickets about the $500 fee, 90% right", set()),
        ("I have tickets about the $500 fee to label, 90% right", set()),
        ("I have $500 refund requests to label, 90% right", set()),
        ("Label the $500 budget complaints, 90% right", set()),
        ("Label these, 90% right, paying $2 per row", set()),
        ("Label these, 90% right, budget $5 to $50", set()),
        ("Label these, 90% right. We can afford €15 here.", set()),
        ("Label these, 90% right, spend at least $50", set()),
        ("Label 500 tickets, 90% right", set()),
    ],
)
def test_no_quote_gives_a_budget_above_the_smallest_amount(sentence, dollars):
    assert confirmable(sentence, "budget") == {amount * DOLLAR for amount in dollars}


def test_no_quote_lowers_the_quality_or_lengthens_the_deadline():
    assert confirmable("Label these, under $5, 60% right, 95% accuracy", "quality") == {9500}
    sentence = "Label these, under $5, 90% right, within 2 hours, deadline 3 days"
    assert confirmable(sentence, "deadline") == {7200}
    with pytest.raises(Unclear, match="deadline is unclear"):
        read(sentence)


def test_what_the_reader_or_a_flag_settled_is_not_the_models_to_say():
    assert find_doubts(Brief(sentence="Label tickets about the $2 fee", budget="9"), []) is None
    sentence = "Label these, under $5, budget $500. I'd be happy if 92% came back."
    assert read(sentence, "$5", "92%", budget="70") == (70 * DOLLAR, 9200, None)


def test_a_deadline_that_only_the_model_saw_is_not_dropped():
    assert read("Sort it. We can afford $8 here. 90% right.", "$8", None, "90%")[2] is None
    with pytest.raises(Unclear, match="pass --deadline"):
        read(
            "Sort it. We can afford $8 here. 90% right. I can wait 3 hours.", "$8", None, "3 hours"
        )


@pytest.mark.parametrize("quote", ["$1", "$1,2", "200", "50", "$1,200.5", "$1,300.50"])
def test_part_of_a_number_is_no_quote(quote):
    assert is_quoted("$1,200.50", "We have\n$1,200.50.")
    assert not is_quoted(quote, "We have $1,200.50.")


@pytest.mark.parametrize("quote", ["up to 900 texts", "texts", "$3", "50 texts for $3", "0 cost"])
def test_the_scouts_batch_limit_is_one_number_from_the_documentation(quote):
    def accepts(quote):
        found = Capabilities(work="labels_text", batch_limit_quote=quote)
        return PROVIDER_SCOUT.accepts(question, found) and found.max_batch

    question = Documentation(documentation="Send up to 50 texts for $3, at 0 cost to try.")
    assert accepts("up to 50 texts") == 50 and not accepts(quote)
