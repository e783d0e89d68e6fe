import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from procuregraph_mandate.decisions.sentence import Terms, Unclear, read_sentence
from procuregraph_shared.domain.money import parse_dollars

TASK = "Label these tickets"
TWENTY = 20_000_000

BUDGETS = {
    "under $20": "20",
    "for under $20": "20",
    "$1,200.50": "1200.50",
    "20 dollars": "20",
    "USD 20": "20",
    "US$20": "20",
    "$20 USD": "20",
    "20$": "20",
    "20 USDC": "20",
    "50 cents": "0.50",
    "$.50": "0.50",
    "$0.002": "0.002",
    "twenty bucks": "20",
    "twenty-five dollars": "25",
    "a hundred and fifty dollars": "150",
    "two thousand five hundred dollars": "2500",
    "half a dollar": "0.50",
    "under a dollar": "1",
    "$20k": "20000",
    "$1.5k": "1500",
    "$2 thousand": "2000",
    "<= $20": "20",
    "$20 max": "20",
    "$20 or less": "20",
    "budget: $20": "20",
    "with a budget of $20": "20",
    "with a $20 budget": "20",
    "my budget is 20 dollars": "20",
    "no more than $20 in total": "20",
    "don\u2019t spend more than $20": "20",
    "without going over $20": "20",
    "not to exceed $20": "20",
    "I don't want to spend more than $20": "20",
    "cheaper than $20": "20",
    "under \\$20": "20",
    "keep the cost under $20": "20",
    "under \uff04\uff12\uff10": "20",
}
QUALITIES = {
    "at least 90% right": 9000,
    "90 percent": 9000,
    "ninety-five per cent correct": 9500,
    "90%": 9000,
    "90%+ accuracy": 9000,
    "92.5 % accurate": 9250,
    "≥0.9": 9000,
    ">= 0.925": 9250,
    "accuracy of 0.92": 9200,
    "with an accuracy of at least 92%": 9200,
    "9 out of 10": 9000,
    "nine out of ten right": 9000,
    "19/20 correct": 9500,
    "2 out of 3 right": 6667,
    "at most 5% errors": 9500,
    "error rate below 0.05": 9500,
    "no more than 1 in 20 wrong": 9500,
    "no less than 85% right": 8500,
    "right 90% of the time": 9000,
    "get 90% of them right": 9000,
    "90% of the labels must be correct": 9000,
    "100% right": 10000,
    "up to 10% may be wrong": 9000,
}
DEADLINES = {
    "within 2 hours": 7200,
    "in 30 min": 1800,
    "1h30m": 5400,
    "in 1 hour and 30 minutes": 5400,
    "half an hour": 1800,
    "within an hour and a half": 5400,
    "in two and a half hours": 9000,
    "in a quarter of an hour": 900,
    "within the hour": 3600,
    "in the next 2 days": 172_800,
    "in under 1.5 hrs": 5400,
    "deadline: 90s": 90,
    "done in a week": 604_800,
    "2 hours max": 7200,
    "no later than 2 hours from now": 7200,
}


def refusal(sentence, **flags):
    with pytest.raises(Unclear) as error:
        read_sentence(sentence, **flags)
    return str(error.value)


@pytest.mark.parametrize(("phrase", "dollars"), BUDGETS.items())
def test_budgets(phrase, dollars):
    expected = Terms(TASK, parse_dollars(dollars), 9000, None)
    assert read_sentence(f"{TASK}, {phrase}, 90% right") == expected
    assert read_sentence(f"{TASK}, 90% right, {phrase}") == expected


@pytest.mark.parametrize(("phrase", "quality_bp"), QUALITIES.items())
def test_qualities(phrase, quality_bp):
    assert read_sentence(f"{TASK}, {phrase}, under $20") == Terms(TASK, TWENTY, quality_bp, None)


@pytest.mark.parametrize(("phrase", "seconds"), DEADLINES.items())
def test_deadlines(phrase, seconds):
    terms = read_sentence(f"{TASK}, 90% right, under $20, {phrase}")
    assert terms == Terms(TASK, TWENTY, 9000, seconds)


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(
    st.sampled_from(list(BUDGETS)),
    st.sampled_from(list(QUALITIES)),
    st.sampled_from(list(DEADLINES)),
    st.permutations(range(3)),
    st.sampled_from([", ", "; ", ". ", ", and "]),
)
def test_terms_combine_in_any_order(budget, quality, deadline, order, joint):
    phrases = [budget, quality, deadline]
    terms = read_sentence(f"{TASK}, " + joint.join(phrases[i] for i in order))
    assert terms == Terms(
        TASK, parse_dollars(BUDGETS[budget]), QUALITIES[quality], DEADLINES[deadline]
    )


@pytest.mark.parametrize(
    ("phrase", "cause"),
    [
        ("under $20, at most $30", "differ"),
        ("$0.01 per row", "per row"),
        ("$0.01/row", "per row"),
        ("2 cents each", "per row"),
        ("each row should cost at most 2 cents", "per row"),
        ("a cent a row", "per row"),
        ("price per row of 2 cents", "per row"),
        ("under $20 at $0.01 per row", "per row"),
        ("under €20", "not in US dollars"),
        ("20 euros", "not in US dollars"),
        ("under A$20", "not in US dollars"),
        ("$20 CAD", "not in US dollars"),
        ("20 Canadian dollars", "not in US dollars"),
        ("20 USDT", "not in US dollars"),
        ("$1.000", "thousands or decimals"),
        ("$1,5", "no single reading"),
        ("1 200 dollars", "no single reading"),
        ("$2m", "no single reading"),
        ("$2 million", "no single reading"),
        ("$1e3", "no single reading"),
        ("two point five dollars", "no single reading"),
        ("a few dollars", "no single reading"),
        ("$10-20", "range"),
        ("$10 to $20", "range"),
        ("10\u201320 dollars", "range"),
        ("between $10 and $20", "range"),
        ("between 10 and 20 dollars", "range"),
        ("-$20", "negative"),
        ("under $-20", "negative"),
        ("under $0", "zero"),
        ("at least $20", "no upper limit"),
        ("no less than $20", "no upper limit"),
        ("$20 or more", "no upper limit"),
        ("$0.0000001", "millionth"),
        ("$9999999999", "billion"),
        ("under 0", "single quotes"),
        ("under ", "single quotes"),
        ("under ,200", "single quotes"),
        ("under bash.50", "single quotes"),
        ("with a budget of 5", "single quotes"),
    ],
)
def test_unclear_budgets_are_refused_until_the_flag_settles_them(phrase, cause):
    sentence = f"{TASK}, 90% right, {phrase}"
    message = refusal(sentence)
    assert cause in message and "--budget" in message and "--quality" not in message
    assert read_sentence(sentence, budget=7) == Terms(TASK, 7, 9000, None)


@pytest.mark.parametrize(
    ("phrase", "cause"),
    [
        ("0% right", "above 0%"),
        ("110% right", "over 100%"),
        ("11 out of 10", "over 100%"),
        ("-5% errors", "negative"),
        ("85-90% right", "range"),
        ("85% to 90% right", "range"),
        ("90% right, accuracy of 0.95", "differ"),
        ("at most 90% right", "no lower limit"),
        ("at least 5% errors", "no lower limit"),
        ("accuracy of 90", "no unit"),
        ("at most 5 errors", "no unit"),
        ("92,5% right", "no single reading"),
        ("F1 of 0.9", "not what is measured"),
        ("90% ± 2% right", "range"),
        ("between 85 and 90% right", "range"),
        ("90% right, ideally 95%", "differ"),
        ("0.9% right", "too low"),
        ("5%", "too low"),
        ("90% right per class", "not what is measured"),
        ("90% recall", "not what is measured"),
    ],
)
def test_unclear_qualities_are_refused_until_the_flag_settles_them(phrase, cause):
    sentence = f"{TASK}, {phrase}, under $20"
    message = refusal(sentence)
    assert cause in message and "--quality" in message and "--budget" not in message
    assert read_sentence(sentence, quality_bp=8000) == Terms(TASK, TWENTY, 8000, None)


@pytest.mark.parametrize(
    ("phrase", "cause"),
    [
        ("by Friday", "clock"),
        ("tomorrow", "clock"),
        ("by 5pm tomorrow", "clock"),
        ("before 2027-01-05", "clock"),
        ("by the end of the day", "clock"),
        ("next week", "not a length of time"),
        ("within 2", "not a length of time"),
        ("by 5", "not a length of time"),
        ("in 2-3 hours", "range"),
        ("in a few hours", "no single reading"),
        ("in 1h30", "no single reading"),
        ("within 2 business days", "no fixed length"),
        ("within 1 hour, in 2 hours", "differ"),
        ("in 0 minutes", "no time"),
    ],
)
def test_unclear_deadlines_are_refused_until_the_flag_settles_them(phrase, cause):
    sentence = f"{TASK}, 90% right, under $20, {phrase}"
    message = refusal(sentence)
    assert cause in message and "--deadline" in message
    assert read_sentence(sentence, deadline_seconds=60) == Terms(TASK, TWENTY, 9000, 60)


@pytest.mark.parametrize(
    "task",
    [
        "Sort these 500 tickets into 3 classes",
        "Label tickets from the last 2 days",
        "Label tickets opened in the past 24 hours",
        "Flag tickets older than 3 days",
        "Label today's tickets by product",
        "Label the tickets from today",
        "Label tickets opened before Friday",
        "Tag reviews that mention a 20% discount",
        "Rate the quality 1 to 5",
        "Classify these 500 errors",
        "Tag customers under 18",
        "Mark each as spam or not",
        "Sort these by cost",
        "Label films in 1990s",
        "Say whether it names a dollar amount",
        "给这些工单分类",
    ],
)
def test_numbers_and_words_of_the_task_stay_in_it(task):
    expected = Terms(task, TWENTY, 9000, None)
    assert read_sentence(f"{task}, at least 90% right, under $20") == expected
    assert read_sentence(f"{task} for under $20 at 90% accuracy") == expected
    assert read_sentence(task, budget=TWENTY, quality_bp=9000) == expected


@pytest.mark.parametrize(
    ("task", "rest", "flag"),
    [
        ("Label 50% of these", "90% right, under $20", "quality"),
        ("Label half of these", "90% right, under $20", "quality"),
        ("Flag discounts over 30%", "under $20", "quality"),
        ("Label refunds under $50 as small", "90% right", "budget"),
        ("Label tickets about the $5 fee", "90% right, under $20", "budget"),
        ("Flag refunds under $50", "90% right", "budget"),
        ("Flag our refunds under $50", "90% right", "budget"),
        ("Flag my invoices for $50", "90% right", "budget"),
        ("Label orders that cost under $500", "90% right", "budget"),
        ("Say if it is under $50", "90% right", "budget"),
        ("Say whether it is new and under $50", "90% right", "budget"),
        ("Label these tickets as over or under $500", "90% right", "budget"),
        ("Label these listings priced under $900", "90% right", "budget"),
        ("Mark invoices with a total of $500", "90% right", "budget"),
        ("Flag customers spending under $50", "90% right", "budget"),
        ("Label tickets asking for $50", "90% right", "budget"),
        ("Flag invoices for under $50", "90% right", "budget"),
        ("Flag charges under $500", "90% right, under $20", "budget"),
        ("Say whether the battery is at 80%", "under $20", "quality"),
        ("Flag tests that score at least 0.8", "under $20", "quality"),
        ("Flag tickets closed within 2 hours", "90% right, under $20", "deadline"),
    ],
)
def test_a_figure_that_may_belong_to_the_task_is_never_a_term(task, rest, flag):
    assert f"--{flag}" in refusal(f"{task}, {rest}")
    terms = read_sentence(f"{task}, {rest}", budget=TWENTY, quality_bp=9000, deadline_seconds=60)
    assert terms.task == task


@pytest.mark.parametrize(
    ("sentence", "task"),
    [
        ("Label these tickets at least 90% right under $20 within 2 hours", TASK),
        ("Label these tickets under $20 at 90%", TASK),
        ("Label these 500 invoices for $20 at 90%", "Label these 500 invoices"),
        ("Sort tickets by topic with a budget of $20, 90% right", "Sort tickets by topic"),
        ("Say if it is spam and keep it under $20, 90% right", "Say if it is spam"),
        ("Say if it is spam at 90% accuracy under $20", "Say if it is spam"),
        ("For under $20, label these tickets with 90% accuracy.", "label these tickets."),
        ("Label these tickets (90% right, $20 max) by topic", f"{TASK} by topic"),
        ("Label these tickets. Budget is $20. I need 90% accuracy.", f"{TASK}."),
        ("Classify each error at 90% for $20", "Classify each error"),
        ("Mark as left or right with 90% accuracy for $20", "Mark as left or right"),
        ("Label at least 90% of these tickets correctly for $20", TASK),
        ("Label these tickets, 90% right, $20. Use English.", f"{TASK}. Use English."),
        ("Label\x00 these\ntickets, 90% right and under $20", TASK),
    ],
)
def test_the_task_is_what_is_left(sentence, task):
    terms = read_sentence(sentence)
    assert (terms.task, terms.budget, terms.quality_bp) == (task, TWENTY, 9000)


def test_flags_override_the_sentence_and_the_task_shows_neither():
    terms = read_sentence(
        f"{TASK}, 90% right, under $20, in 2h", budget=5, quality_bp=8500, deadline_seconds=60
    )
    assert terms == Terms(TASK, 5, 8500, 60)


def test_a_doubtful_figure_equal_to_the_term_is_kept_from_providers():
    assert "20" not in read_sentence(f"{TASK} $20 will do", budget=TWENTY, quality_bp=9000).task


@pytest.mark.parametrize("rest", ["under 0 with 90% accuracy", "for under  at least 90% right"])
def test_a_budget_lost_to_the_shell_is_noticed_in_mid_sentence(rest):
    assert "single quotes" in refusal(f"{TASK} {rest}")
    assert read_sentence(f"{TASK} {rest}", budget=7) == Terms(TASK, 7, 9000, None)


def test_everything_wrong_is_named_at_once():
    message = refusal(f"{TASK} by Friday")
    assert all(flag in message for flag in ("--budget", "--quality", "--deadline"))


@pytest.mark.parametrize(
    ("flags", "name"),
    [
        ({"budget": 0}, "--budget is zero"),
        ({"quality_bp": 10_001}, "--quality is over 100%"),
        ({"deadline_seconds": 0}, "--deadline leaves no time"),
    ],
)
def test_flags_are_checked_too(flags, name):
    assert name in refusal(f"{TASK}, 90% right, under $20", **flags)


def test_a_sentence_needs_a_task_and_has_a_limit():
    assert "no task" in refusal("90% right, under $20")
    assert "--instructions" in refusal("x" * 2001, budget=1, quality_bp=1)
    assert read_sentence("x" * 2000, budget=1, quality_bp=1).task == "x" * 2000


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(
    st.lists(
        st.sampled_from([*"$%.,-/ 0159k", " a ", " half ", " of ", " in ", " hours", " dollars"])
        | st.text(max_size=2)
    )
)
def test_any_text_is_read_or_refused(pieces):
    try:
        terms = read_sentence("".join(pieces), quality_bp=9000)
    except Unclear as error:
        assert str(error)
    else:
        assert terms.budget > 0 and "\0" not in terms.task
