"""Finds where delivered work goes wrong."""

from collections import Counter
from collections.abc import Callable, Sequence
from operator import eq

from procuregraph_shared.contracts.facts import MistakesCounted
from procuregraph_shared.contracts.outcomes import Confusion, LabelTally
from procuregraph_shared.domain.grading import score

SHOWN = 5


def count_mistakes(
    graded: Sequence[tuple[str, str | None]], is_right: Callable[[str, str], bool] = eq
) -> MistakesCounted:
    """`graded` holds each check row's known label and the provider's answer."""
    rows = Counter(expected for expected, _ in graded)
    right = Counter(expected for expected, given in graded if given and is_right(given, expected))
    flawed = [
        LabelTally(label=label, n=n, correct=right[label])
        for label, n in rows.items()
        if right[label] < n
    ]
    # By the top of the interval, so that 5 of 20 ranks as weaker than 0 of 1.
    flawed.sort(key=lambda tally: (score(tally.correct, tally.n).high_bp, tally.label))
    wrong = Counter(
        (known, given) for known, given in graded if not (given and is_right(given, known))
    )
    confusions = [
        Confusion(expected=expected, given=given, count=count)
        for (expected, given), count in wrong.items()
    ]
    confusions.sort(key=lambda each: (-each.count, each.expected, each.given or ""))
    return MistakesCounted(weakest_labels=flawed[:SHOWN], confusions=confusions[:SHOWN])
