from collections import Counter
from random import Random

import pytest

from procuregraph_evidence.decisions.calls import purchase_calls, purchase_sizes, tranches

JOBS = [(1, 13, 500), (60, 100, 20), (3080, 400, 500), (10_000, 400, 64), (50_000, 50, 10_000)]


@pytest.mark.parametrize(("work", "checks", "batch"), JOBS)
def test_every_row_is_bought_once_in_calls_of_the_quoted_sizes(work, checks, batch):
    calls = purchase_calls(range(work), range(work, work + checks), batch, Random(0))
    assert sorted(id for call in calls for id in call.row_ids) == list(range(work + checks))
    sizes = Counter(len(call.row_ids) for call in calls)
    assert sizes == purchase_sizes(work, checks, batch)
    assert 0 < min(sizes) <= max(sizes) <= batch


@pytest.mark.parametrize(("work", "checks", "batch"), JOBS)
def test_each_tranche_has_its_share_of_the_check_rows(work, checks, batch):
    rows, hidden = Counter(), Counter()
    for call in purchase_calls(range(work), range(work, work + checks), batch, Random(0)):
        rows[call.tranche] += len(call.row_ids)
        hidden[call.tranche] += sum(id >= work for id in call.row_ids)
    for tranche, size in rows.items():
        assert abs(hidden[tranche] - size * checks / (work + checks)) <= 1


def test_the_first_tranche_is_small_and_none_is_over_a_tenth():
    first, *others = (work for work, _ in tranches(10_000, 400))
    assert first <= 500 and max(others) <= 1000


@pytest.mark.parametrize(("work", "checks", "batch"), [*JOBS, (20_000, 400, 25), (4321, 77, 10)])
@pytest.mark.parametrize("lanes", [2, 8, 64])
def test_lanes_change_neither_what_is_bought_nor_how_soon_it_is_checked(work, checks, batch, lanes):
    calls = purchase_calls(range(work), range(work, work + checks), batch, Random(0), lanes)
    assert sorted(id for call in calls for id in call.row_ids) == list(range(work + checks))
    sizes = Counter(len(call.row_ids) for call in calls)
    assert sizes == purchase_sizes(work, checks, batch, lanes)
    items, cut = work + checks, tranches(work, checks, batch, lanes)
    if cut != tranches(work, checks):
        assert sum(cut[0]) <= items / 20 and max(map(sum, cut)) <= items / 10
        assert all(abs(hidden - (rows + hidden) * checks / items) <= 1 for rows, hidden in cut)


def test_a_large_job_leaves_no_lane_idle_before_its_last_tranche():
    *full, _ = map(sum, tranches(20_000, 333, max_batch=25, lanes=8))
    assert len(full) == 10 and all(size % (25 * 8) == 0 for size in full)


def test_position_says_nothing_about_which_rows_are_checks():
    by_place, by_call = Counter(), Counter()
    for seed in range(40):
        calls = purchase_calls(range(3800), range(3800, 4200), 100, Random(seed))
        for number, call in enumerate(call for call in calls if call.tranche > 1):
            for place, id in enumerate(call.row_ids):
                by_place[place * 10 // len(call.row_ids)] += id >= 3800
                by_call[number % 4] += id >= 3800
    for counts in by_place, by_call:
        assert max(counts.values()) < 1.2 * min(counts.values())


def test_a_sorted_file_is_mixed_so_that_check_rows_do_not_stand_out_by_topic():
    first = purchase_calls(range(10_000), range(10_000, 10_400), 500, Random(0))[0]
    assert {id // 1000 for id in first.row_ids if id < 10_000} == set(range(10))
