"""The verdict's intervals against a file's true figures, on a benchmark's first missions."""

from functools import partial

import pytest

from benchmarks.verdicts import SEED, generated, simulate


@pytest.mark.parametrize(
    "file",
    [{"prevalence": 0.1}, {"prevalence": 0.02, "in_key": 0.5}, {"prevalence": 0.5, "skew": 1}],
    ids=["alike", "balanced key", "repeats"],
)
def test_each_metrics_interval_holds_the_truth(file):
    found = simulate(partial(generated, **file), check_rows=150, missions=100, seed=SEED)
    # A hundred missions can only show a gross failure. The benchmark holds 93%.
    assert min(found.covered.values()) >= 0.9 and found.width["accuracy"] < 40
    assert found.false_passes < found.passes / 40
