"""What a rail's report, or an admin's ruling, does to a payment. Totals only move forward."""

from dataclasses import replace
from typing import Literal

from procuregraph_saga.decisions.records import Observation, Payment
from procuregraph_shared.domain.money import Micros


def observed(payment: Payment, seen: Observation) -> Payment:
    newly_captured = max(0, seen.captured - payment.captured)
    mismatch = payment.mismatch
    if newly_captured and not payment.held:
        mismatch = mismatch or "forced_charge"
    mismatch = mismatch or seen.mismatch
    if newly_captured > payment.held or seen.captured > payment.amount:
        mismatch = mismatch or "overcharged"
    not_yet_taken = max(0, payment.held - newly_captured)
    covers_all = seen.captured >= payment.captured and seen.captured > 0
    return replace(
        payment,
        captured=payment.captured + newly_captured,
        refunded=max(payment.refunded, seen.refunded),
        # After a mismatch the rail's word no longer frees money; only an admin's does.
        held=not_yet_taken if mismatch else min(not_yet_taken, seen.held),
        basis=seen.basis if covers_all else payment.basis,
        reference=seen.reference or payment.reference,
        mismatch=mismatch,
    )


def ruled_on(payment: Payment, ruling: Literal["release", "spend"]) -> Payment:
    if ruling == "spend" and payment.held:
        payment = replace(payment, captured=payment.captured + payment.held, basis="estimated")
    return replace(payment, held=0, ruled=True)


def corrected(payment: Payment, invoiced: Micros, reference: str) -> Payment:
    """Totals only grow, so a lower invoice is a refund, and a higher one a further charge."""
    change = invoiced - (payment.captured - payment.refunded)
    if not change and payment.basis == "reported":
        return payment
    return replace(
        payment,
        captured=payment.captured + max(0, change),
        refunded=payment.refunded + max(0, -change),
        basis="reported",
        reference=reference,
    )


def owed(payment: Payment, delivered_value: Micros) -> Micros:
    """What the provider should pay back for work that it charged for and did not deliver."""
    if payment.basis == "estimated" and payment.captured:
        return 0  # We only assumed the charge.
    # On a retired card, whatever is still held has been authorised, and will be captured.
    charged = payment.captured + (payment.held if payment.call_id is None else 0)
    return max(0, min(charged, payment.amount) - payment.refunded - delivered_value)
