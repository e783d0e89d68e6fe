"""Who auditions next, and who is chosen."""

from itertools import permutations

from procuregraph_evidence.decisions.contenders import contender_of
from procuregraph_evidence.decisions.rounds import next_rounds
from procuregraph_evidence.decisions.selection import select
from procuregraph_shared.contracts.outcomes import Grade, Plan
from procuregraph_shared.domain.grading import score
from procuregraph_shared.domain.money import DOLLAR
from tests.support.contests import contender, contest, offer

POOR = contender("poor", "0.0001", 15, 30, seconds=1)
CHEAP = contender("cheap", "0.001", 364, 400, seconds=300)
QUICK = contender("quick", "0.002", 368, 400, seconds=20)
EXACT = contender("exact", "0.004", 392, 400, seconds=600)
SETTLED = (POOR, CHEAP, QUICK, EXACT)
PLAN = Plan(
    work_rows=20_600,
    audition_rows=400,
    check_rows=400,
    example_rows=0,
    quotes=[],
    left_out={},
    warnings=[],
)


def turns(*standings, **terms):
    return [(r.provider, r.start, r.end) for r in next_rounds(contest(*standings, **terms))]


def rejections(*standings, **terms):
    ranking = select(contest(*standings, **terms)).ranking
    return {each.provider: each.rejected for each in ranking if each.rejected}


def grade(round, n, correct, latency_ms):
    counts = {"n": n, "correct": correct, "calls": 1, "latency_ms": latency_ms}
    return Grade(provider="a", round=round, failure=None, **counts)


def test_everyone_has_a_small_first_round_side_by_side():
    assert turns(contender("b", "0.002"), contender("a", "0.001")) == [("a", 0, 30), ("b", 0, 30)]


def test_then_only_the_cheapest_that_could_still_win_goes_on():
    rivals = contender("a", "0.001", 27, 30), contender("b", "0.002", 30, 30)
    assert turns(POOR, *rivals) == [("a", 30, 60)]


def test_auditions_stop_once_the_cheapest_hopeful_is_proven():
    assert turns(POOR, contender("a", "0.001", 58, 60), contender("b", "0.002", 30, 30)) == []


def test_a_lucky_first_round_proves_nothing():
    assert turns(contender("a", "0.001", 30, 30)) == [("a", 30, 60)]


def test_an_unlucky_start_gets_more_rows_only_if_there_is_nobody_else():
    unlucky = contender("a", "0.0001", 22, 30)
    assert turns(unlucky, CHEAP) == []
    assert turns(unlucky, POOR) == [("a", 30, 60)]


def test_no_more_is_spent_on_telling_two_offers_apart_than_it_could_save():
    doubtful = contender("a", "0.001", 72, 80)
    assert turns(doubtful, contender("b", "0.001007", 58, 60)) == [("a", 80, 100)]
    assert turns(doubtful, contender("b", "0.001006", 58, 60)) == []


def test_auditions_never_eat_the_money_for_the_job_or_overdraw_their_pool():
    new = contender("a", "0.001")
    assert turns(new, funds=10_030_000) == [("a", 0, 30)]
    assert turns(new, funds=10_029_999) == turns(new, audition_funds=29_999) == []


def test_each_goal_has_its_own_winner():
    goals = {"cheapest": "cheap", "best": "exact", "fastest": "quick"}
    assert {goal: select(contest(*SETTLED, goal=goal)).winner for goal in goals} == goals


def test_each_goal_auditions_those_that_could_win_it():
    a, b = contender("a", "0.001", 58, 60, seconds=90), contender("b", "0.002", 29, 30, seconds=9)
    assert turns(POOR, a, b, goal="cheapest") == []
    assert turns(POOR, a, b, goal="fastest") == [("b", 30, 60)]
    assert turns(POOR, a, b, goal="best") == [("a", 60, 80), ("b", 30, 60)]


def test_a_comparison_grades_everyone_on_every_row_whatever_the_job_would_cost():
    assert turns(POOR, CHEAP, compare_only=True, funds=DOLLAR // 2) == [("poor", 30, 60)]


def test_offers_that_miss_the_budget_or_the_deadline_are_rejected_however_good():
    terms = {"funds": 30 * DOLLAR, "seconds_left": 100}
    assert rejections(*SETTLED, **terms) == {
        "poor": "below_target",
        "cheap": "too_slow",
        "exact": "over_budget",
    }
    assert select(contest(*SETTLED, **terms)).winner == "quick"
    assert select(contest(*SETTLED, funds=30 * DOLLAR, seconds_left=10)).winner is None


def test_an_offer_that_only_small_calls_make_look_slow_gets_to_show_larger_ones():
    def after(*grades):
        return contender_of(offer("a", max_batch=1000), PLAN, grades)

    first = grade(1, 30, 30, latency_ms=1000)
    assert (after(first).seconds_least, after(first).seconds) == (22, 700)
    assert turns(after(first), seconds_left=600) == [("a", 30, 60)]
    assert turns(after(first), seconds_left=20) == []
    assert rejections(after(first, grade(2, 50, 50, latency_ms=1000)), seconds_left=600) == {}


def test_without_a_safe_choice_the_likeliest_is_taken_with_a_warning():
    selection = select(
        contest(contender("a", "0.001", 341, 400), contender("b", "0.002", 346, 400))
    )
    assert selection.winner == "b"
    assert selection.warning == "b has only a 78% chance of reaching 85%"


def test_the_reported_interval_allows_for_repeated_looks():
    (ranked,), plain = select(contest(CHEAP)).ranking, score(364, 400)
    assert ranked.score.low_bp < plain.low_bp and ranked.score.high_bp > plain.high_bp


def test_nothing_depends_on_the_order_in_which_results_arrive():
    twins = contender("x", "0.001", 28, 30), contender("y", "0.001", 28, 30)
    for goal in "cheapest", "best", "fastest":
        first, *others = (contest(*order, goal=goal) for order in permutations([POOR, *twins]))
        for other in others:
            assert (next_rounds(other), select(other)) == (next_rounds(first), select(first))
    grades = grade(1, 30, 28, 900), grade(2, 30, 25, 200), grade(3, 20, 19, 400)
    first, *others = (contender_of(offer("a"), PLAN, order) for order in permutations(grades))
    assert others == [first] * 5
