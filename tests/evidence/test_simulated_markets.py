from benchmarks.buying import SEED, missed_targets, simulate


def test_the_rules_meet_their_targets_on_the_benchmarks_first_markets():
    assert missed_targets(simulate(known_rows=1200, markets=500, seed=SEED)) == []
