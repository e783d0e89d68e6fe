"""The effects that store a payment and keep the books in step with it."""

from typing import Any
from uuid import uuid5

from procuregraph_saga.cards.redaction import without_long_numbers
from procuregraph_saga.decisions.records import Order, Payment
from procuregraph_shared.contracts.facts import PaymentBooked, PaymentOpened
from procuregraph_shared.procedures import saga_db
from procuregraph_shared.procedures.cases import open_case
from procuregraph_shared.runtime import NOTHING, Effects, record, sql


def opening(payment: Payment) -> Effects:
    """Refused unless the payment goes to its reservation's payee and fits in what is left."""
    assert payment.reservation_id
    opened = PaymentOpened(
        payment_id=payment.id,
        reservation_id=payment.reservation_id,
        call_id=payment.call_id,
        payee=payment.payee,
        amount=payment.amount,
        held=payment.exposure,
    )
    return record(opened) + saga_db.open_payment(terms=vars(payment))


def noting(payment: Payment, notes: dict[str, Any]) -> Effects:
    if not notes:
        return NOTHING
    return sql(
        "UPDATE saga.payments SET details = details || ($1->'notes') WHERE id = ($1->>'id')::uuid",
        id=payment.id,
        notes=notes,
    )


def totals_of(before: Payment, after: Payment) -> Effects:
    """Refused with `payment_changed` if anything else has booked this payment since `before`."""
    booked = PaymentBooked(
        payment_id=after.id,
        captured=after.captured,
        refunded=after.refunded,
        held=after.held,
        basis=after.basis,
        reference=after.reference,
        mismatch=after.mismatch,
    )
    totals = {"id": after.id, "revision": before.revision, "ruled": after.ruled}
    return record(booked) + saga_db.book(totals=booked.model_dump() | totals)


def booking(order: Order | None, before: Payment, after: Payment) -> Effects:
    """The new totals, and an incident if they are not as the payment was authorised."""
    if after == before:
        return NOTHING
    effects = totals_of(before, after)
    charged_again = after.captured > before.captured and after.basis != "estimated"
    if after.mismatch and (charged_again or not before.mismatch):
        effects += open_case(
            "incident",
            after.mismatch,
            mission_id=order.mission_id if order else None,
            payment_id=after.id,
            subject=uuid5(after.id, str(after.captured)),
            provider=order.provider.id if order else None,
            amount=after.captured,
        )
    return effects


def remarking(order: Order, text: str) -> Effects:
    """Keep a provider's own words apart, for the verifier to read."""
    if not text:
        return NOTHING
    return sql(
        "INSERT INTO saga.remarks SELECT * FROM jsonb_populate_record(NULL::saga.remarks, $1)"
        " ON CONFLICT DO NOTHING",
        mission_id=order.mission_id,
        provider=order.provider.id,
        # PostgreSQL stores no NUL, and a merchant might echo a card number.
        text=without_long_numbers(text.replace("\0", "")),
    )
