"""What a retired reservation leaves behind: holds to watch, and refunds to claim."""

from datetime import datetime, timedelta
from typing import Any

from procuregraph_saga.decisions.booking import owed
from procuregraph_saga.decisions.records import Order, Payment
from procuregraph_saga.rails.rail import Rail
from procuregraph_shared.contracts.messages import ReviewPayment
from procuregraph_shared.contracts.outcomes import CaseKind
from procuregraph_shared.domain.money import Micros
from procuregraph_shared.procedures.cases import case_id, close_case, open_case
from procuregraph_shared.runtime import NOTHING, Effects, Step, send

REVIEW_PAUSE_MIN = timedelta(seconds=1)
REVIEW_PAUSE_MAX = timedelta(hours=6)

_DELIVERIES_AND_CASES = """
    SELECT ARRAY(
        SELECT (id, cardinality(answers)) FROM saga.calls
        WHERE reservation_id = $1 AND state = 'delivered'
    ), ARRAY(SELECT (id, closed_at IS NULL) FROM policy.case_states WHERE payment_id = ANY($2))
"""


async def keep_cases(step: Step[Any], order: Order, payments: list[Payment]) -> Effects:
    """Open the cases that these payments call for, and close those that the rail has settled."""
    found = await step.reads.row(
        _DELIVERIES_AND_CASES, order.id, [payment.id for payment in payments]
    )
    delivered, is_open = map(dict, found)

    def keep(kind: CaseKind, code: str, payment: Payment, amount: Micros) -> Effects:
        id = case_id(kind, payment.id, code)
        if amount and id not in is_open:
            about = {"mission_id": order.mission_id, "payment_id": payment.id}
            return open_case(
                kind, code, subject=payment.id, provider=order.provider.id, amount=amount, **about
            )
        if not amount and is_open.get(id):
            return close_case(id, "the rail has settled it")
        return NOTHING

    effects = NOTHING
    for payment in payments:
        if payment.call_id:
            hold, value = "settlement_unknown", payment.amount * (payment.call_id in delivered)
        else:
            hold, value = "awaiting_capture", order.offer.cost({sum(delivered.values()): 1})
        if not (payment.mismatch or payment.was_lost):  # Its incident stands for the money.
            effects += keep("hold", hold, payment, payment.held)
            effects += keep("refund_claim", "paid_not_delivered", payment, owed(payment, value))
    return effects


def next_review(rail: Rail, payment: Payment, now: datetime) -> Effects:
    """Look again, ever less often, until the rail has given proof and can do nothing more."""
    age = now - payment.created_at
    may_still_land = payment.ruled and age < timedelta(days=2)
    if not (payment.held or may_still_land or age < rail.watch_for):
        return NOTHING
    pause = min(max(age / 10, REVIEW_PAUSE_MIN), REVIEW_PAUSE_MAX)
    return send("review_payment", ReviewPayment(payment_id=payment.id), after=pause)
