"""Loads the saga's records."""

from dataclasses import fields
from typing import LiteralString
from uuid import UUID

from procuregraph_saga.decisions.records import Call, Order, Payment
from procuregraph_shared.catalogue import Provider
from procuregraph_shared.offers import Offer
from procuregraph_shared.runtime import Database

_ORDER = """
    SELECT r.id, r.mission_id, r.purpose, o.entry AS provider, o.offer, r.rail, r.payee, r.network,
        r.asset, r.amount, r.authorization_seconds, plan.items, plan.tranches,
        EXISTS (SELECT FROM saga.retirements WHERE reservation_id = $1) AS retired
    FROM policy.reservation_states r JOIN evidence.mission_offers o USING (mission_id, provider),
        (SELECT sum(items) AS items, max(tranche) AS tranches FROM evidence.planned_calls
            WHERE proposal_id = $1) plan
    WHERE r.id = $1
"""
_PAYMENTS = f"SELECT {', '.join(field.name for field in fields(Payment))} FROM saga.payments"
_CALLS = f"SELECT {', '.join(field.name for field in fields(Call))} FROM saga.calls"


async def order_of(db: Database, reservation_id: UUID) -> Order:
    (found,) = await db.fetch(_ORDER, reservation_id)
    row = dict(found)
    provider, offer = Provider.model_validate(row.pop("provider")), Offer(**row.pop("offer"))
    audition = row["purpose"] == "audition"
    return Order(provider=provider, offer=offer.for_auditions() if audition else offer, **row)


async def payments(db: Database, condition: LiteralString, *arguments: object) -> list[Payment]:
    rows = await db.fetch(f"{_PAYMENTS} WHERE {condition} ORDER BY created_at", *arguments)
    return [Payment(**row) for row in rows]


async def order_payment(db: Database, order: Order) -> Payment | None:
    """The payment that covers the whole order, on a rail that has one."""
    found = await payments(db, "reservation_id = $1 AND call_id IS NULL", order.id)
    return found[0] if found else None


async def tranche_calls(db: Database, order: Order, tranche: int) -> list[Call]:
    """Oldest attempt first, and so a planned call's latest attempt last."""
    condition = "reservation_id = $1 AND tranche = $2 ORDER BY attempt, state <> 'abandoned'"
    return [Call(**row) for row in await db.fetch(f"{_CALLS} WHERE {condition}", order.id, tranche)]


async def undelivered(db: Database, order: Order, tranche: int) -> list[int]:
    """The numbers of the tranche's planned calls that have brought no labels yet."""
    rows = await db.fetch(
        "SELECT number FROM evidence.planned_calls WHERE proposal_id = $1 AND tranche = $2"
        " EXCEPT SELECT number FROM saga.calls"
        " WHERE reservation_id = $1 AND tranche = $2 AND state = 'delivered' ORDER BY 1",
        order.id,
        tranche,
    )
    return [row["number"] for row in rows]
