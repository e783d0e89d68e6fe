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
