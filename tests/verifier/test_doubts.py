"""Which answers are doubtful, and whether a verdict on two orders' answers tells the truth."""

from random import Random
from uuid import UUID

import pytest

from benchmarks.fallback import simulate
from procuregraph_shared.contracts.outcomes import Tally
from procuregraph_verifier.decisions.doubts import Checks, OrderChecks, trust


def trusted(*correct, finished=False, kept=None, others=()):
    def order(number, tallies, kept=None):
        tranches = [Tally(n=40, correct=each) for each in tallies]
        return OrderChecks(order_id=UUID(int=number), tranches=tranches, tranches_kept=kept)

    orders = [order(1, correct, kept), order(2, others)]
    return trust(Checks(target_bp=8500, finished=finished, orders=orders))[0]


@pytest.mark.parametrize(
    ("correct", "kept"),
    [((38, 37, 30, 18), 2), ((20, 22), 0), ((38, 32, 35, 20), 1), ((38, 33, 38), None), ((), None)],
)
def test_after_a_fall_the_tranches_up_to_the_best_point_are_kept(correct, kept):
    assert trusted(*correct).tranches_kept == kept


def test_a_near_miss_is_doubted_only_if_the_finished_file_misses_too():
    assert trusted(33, 33).tranches_kept is None
    assert trusted(33, 33, finished=True, others=(39, 39)).tranches_kept is None
    assert trusted(33, 33, finished=True).tranches_kept == 0


def test_a_doubt_is_never_lifted():
    assert trusted(39, 40, 40, kept=1).tranches_kept == 1


def test_confidence_is_that_of_the_part_and_never_certainty():
    found = trusted(40, 18)
    assert (found.kept_bp, found.doubtful_bp) == (41 * 10_000 // 42, 19 * 10_000 // 42)
    assert trusted().kept_bp is None


@pytest.mark.parametrize("check_rows", [50, 400])
def test_the_interval_of_a_file_from_two_orders_holds_the_truth(check_rows):
    runs = simulate(check_rows, 400, Random(1))
    assert sum(run.is_covered for run in runs) >= 0.93 * len(runs)
