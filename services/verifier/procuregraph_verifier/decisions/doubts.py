"""Decides which of a file's answers are doubtful, and how much confidence each deserves."""

from collections.abc import Sequence
from itertools import accumulate
from uuid import UUID

from procuregraph_shared.contracts.base import Contract
from procuregraph_shared.contracts.outcomes import Tally, Trust
from procuregraph_shared.domain.grading import PERFECT_BP, Score, score
from procuregraph_verifier.decisions.stop_loss import Progress, should_stop

RULE = "doubts/1"


class OrderChecks(Contract):
    order_id: UUID
    tranches: list[Tally]
    """From the first on: the check rows whose answer in the file is this tranche's."""
    tranches_kept: int | None = None
    """As it was last decided. A doubt is never lifted: its rows may have been bought again."""


class Checks(Contract):
    target_bp: int
    finished: bool
    """The last purchase ran to its end."""
    orders: list[OrderChecks]

    @property
    def delivered(self) -> Score:
        return _score([tranche for order in self.orders for tranche in order.tranches])


def trust(checks: Checks) -> list[Trust]:
    fell_short = checks.finished and checks.delivered.measured_bp < checks.target_bp
    return [_trust_in(order, checks.target_bp, fell_short) for order in checks.orders]


def _trust_in(order: OrderChecks, target_bp: int, fell_short: bool) -> Trust:
    kept = order.tranches_kept
    if _is_in_doubt(order.tranches[:kept], target_bp, fell_short):
        kept = _before_the_fall(order.tranches[:kept], target_bp)
    return Trust(
        order_id=order.order_id,
        tranches_kept=kept,
        kept_bp=_confidence_bp(order.tranches[:kept]),
        doubtful_bp=None if kept is None else _confidence_bp(order.tranches[kept:]),
    )


def _is_in_doubt(tranches: list[Tally], target_bp: int, fell_short: bool) -> bool:
    """A doubt is paid for twice, so a near miss raises one only if the whole file has missed."""
    measured = _score(tranches)
    return measured.correct < measured.n and (
        should_stop(Progress(target_bp=target_bp, tranches=tranches))
        or (measured.measured_bp if fell_short else measured.high_bp) < target_bp
    )


def _before_the_fall(tranches: Sequence[Tally], target_bp: int) -> int:
    """The tranches up to the point at which the work stood furthest above the target."""
    leads = [0, *accumulate(each.correct * PERFECT_BP - each.n * target_bp for each in tranches)]
    return leads.index(max(leads))


def _confidence_bp(tranches: Sequence[Tally]) -> int | None:
    """The chance that one more answer is right, from a uniform prior. It is never certainty."""
    measured = _score(tranches)
    return (measured.correct + 1) * PERFECT_BP // (measured.n + 2) if measured.n else None


def _score(tranches: Sequence[Tally]) -> Score:
    return score(sum(each.correct for each in tranches), sum(each.n for each in tranches))
