"""Finds where delivered work goes wrong."""

from collections import Counter
from collections.abc import Callable, Sequence
from operator import eq

from procuregraph_shared.contracts.facts import MistakesCounted
from procuregraph_shared.contracts.outcomes import Confusion, LabelTally
from procuregraph_shared.domain.mistakes import Graded, by_label

SHOWN = 5


def count_mistakes(
    graded: Sequence[tuple[str, str | None]], is_right: Callable[[str, str], bool] = eq
) -> MistakesCounted:
    """`graded` holds each check row's known label and the provider's answer."""
    rows = [Graded(0, "", expected, given) for expected, given in graded]
    flawed = [
        LabelTally(label=each.label, n=each.n, correct=each.correct)
        for each in by_label(rows, is_right)
        if each.correct < each.n
    ]
    wrong = Counter((each.expected, each.given) for each in rows if not each.is_right_by(is_right))
    confusions = [
        Confusion(expected=expected, given=given, count=count)
        for (expected, given), count in wrong.items()
    ]
    confusions.sort(key=lambda each: (-each.count, each.expected, each.given or ""))
    return MistakesCounted(weakest_labels=flawed[:SHOWN], confusions=confusions[:SHOWN])
