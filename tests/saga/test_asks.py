"""Finding the rows that a model will not answer."""

from math import ceil, log2

from hypothesis import given
from hypothesis import strategies as st

from procuregraph_saga.decisions.asks import Ask

MADE_UP = -1


def search(rows, answer):
    """The last ask, and the groups that were sent. It stops where a control is refused."""
    ask, sent = Ask(1).about(rows), []
    while ask.search.groups:
        sent.append(group := ask.chosen(list(range(rows)), MADE_UP))
        was_control, labels = ask.is_control, answer(group)
        ask = ask.after(labels, "content_filtered")
        if was_control and not any(labels):
            break
    return ask, sent


@given(st.data(), st.integers(1, 300))
def test_only_bad_rows_stay_blank_and_each_costs_a_logarithm_of_calls(data, rows):
    bad = data.draw(st.sets(st.integers(0, rows - 1)))
    ask, sent = search(rows, lambda group: [None if bad & {*group} else f"#{n}" for n in group])
    assert ask.so_far == [None if row in bad else f"#{row}" for row in range(rows)]
    assert ask.search.set_aside == {str(row): "content_filtered" for row in bad}
    assert len(sent) <= 2 + 2 * len(bad) * ceil(log2(rows))


@given(st.integers(1, 10_000))
def test_a_request_that_is_at_fault_is_noticed_within_four_calls(rows):
    _, sent = search(rows, lambda group: [None] * len(group))
    assert len(sent) <= 4 and sent[-1] == [MADE_UP]


def test_only_gaps_are_asked_about_again():
    ask, sent = search(4, lambda group: ["x", *[None] * (len(group) - 1)])
    assert (sent, ask.so_far) == ([[0, 1, 2, 3], [1, 2, 3], [2, 3], [3]], ["x"] * 4)


def test_after_an_adjustment_the_same_rows_go_again():
    ask = Ask(1).about(4).after([None] * 4, "cut_off", adjusted=True)
    assert (ask.part, ask.chosen(list("abcd"), "")) == (2, list("abcd"))


def search_past_errors(rows, fails):
    """As a lane does it: an error counts once it is the third in a row, or meets a suspect."""
    ask, sent, tries = Ask(1).about(rows), [], 0
    while ask.search.groups:
        sent.append(group := ask.chosen(list(range(rows)), MADE_UP))
        tries += 1
        if not fails(group, len(sent)):
            ask, tries = ask.after([f"#{n}" for n in group], "unanswered"), 0
        elif not ask.is_control and (tries == 3 or ask.is_suspect):
            ask, tries = ask.after_errors("server_error"), 0
    return ask, sent


@given(st.data(), st.integers(1, 300))
def test_rows_that_make_the_server_fail_are_found_in_a_logarithm_of_calls(data, rows):
    bad = data.draw(st.sets(st.integers(0, rows - 1)))
    ask, sent = search_past_errors(rows, lambda group, _: bad & {*group})
    assert ask.so_far == [None if row in bad else f"#{row}" for row in range(rows)]
    assert ask.search.set_aside == {str(row): "server_error" for row in bad}
    assert len(sent) <= 5 + len(bad) * (10 + 2 * ceil(log2(rows)))


@given(st.integers(1, 30), st.integers(0, 100), st.integers(2, 5))
def test_an_outage_and_a_shaky_recovery_blame_no_row(rows, outage, every):
    ask, _ = search_past_errors(rows, lambda _, call: call <= outage or call % every == 0)
    assert all(ask.so_far) and not ask.search.set_aside


def test_any_reply_to_the_made_up_row_shows_that_the_server_is_up():
    control = Ask(1).about(4).after_errors("server_error")
    assert control.is_control and not control.tests_the_request
    assert control.after([None], "unanswered").chosen(list("abcd"), "") == list("abcd")
