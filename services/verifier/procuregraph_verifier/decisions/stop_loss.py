"""Stops a purchase whose hidden rows show that quality has fallen."""

from procuregraph_shared.contracts.base import Contract
from procuregraph_shared.contracts.outcomes import Tally
from procuregraph_shared.domain.grading import chance_of_meeting_bp

RULE = "stop_loss/1"

DOUBT_BP = 10
"""Stop below this chance of meeting the target. It is tiny because there are many looks."""


class Progress(Contract):
    target_bp: int
    tranches: list[Tally]


def should_stop(progress: Progress) -> bool:
    """Look at the last tranche, the last two, and so on: a good start must not hide a fall."""
    n = correct = 0
    for tranche in reversed(progress.tranches):
        n, correct = n + tranche.n, correct + tranche.correct
        if correct < n and chance_of_meeting_bp(correct, n, progress.target_bp) < DOUBT_BP:
            return True
    return False
