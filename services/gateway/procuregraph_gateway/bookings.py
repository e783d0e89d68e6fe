"""Finds the payment and the call behind each entry of the journal.

An entry names only its reservation. A booking commits with the entries that it causes, so a
reservation's bookings in the ledger and its entries in the journal have the same order and sums.
"""

from collections import defaultdict
from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

import orjson

from procuregraph_shared.contracts.outcomes import Basis
from procuregraph_shared.domain.money import Micros

EVENTS_AT_ONCE = 5000

_EVENTS = """
    SELECT type, body FROM runtime.ledger WHERE run_id = ANY($1) AND type = ANY($2)
    ORDER BY run_id, seq
"""


class Call(NamedTuple):
    request_id: str | None = None
    input_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None

    @classmethod
    def of(cls, ended: dict[str, Any]) -> "Call":
        counts = [ended.get(name, 0) for name in cls._fields[1:]]
        return cls(ended.get("request_id"), *counts if any(counts) else ())


@dataclass(slots=True)
class Paid:
    id: str
    reservation_id: str
    call: Call
    basis: Basis | None = None
    captured: Micros = 0
    refunded: Micros = 0


@dataclass(slots=True)
class _Booking:
    payment: Paid
    amount: Micros
    is_first: bool


class Bookings:
    """Gives up its bookings newest first, to the entries that they caused."""

    def __init__(self) -> None:
        self._stacks: dict[tuple[str, bool], list[_Booking]] = defaultdict(list)

    @classmethod
    async def of(cls, connection: Any, missions: Collection[UUID], until: datetime) -> "Bookings":
        """Each payment has the basis that it had at `until`."""
        bookings = cls()
        payments: dict[str, Paid] = {}
        by_call: dict[str | None, Paid] = {}
        types = ("payment.opened", "call.ended", "payment.booked")
        async for type, event in _events(connection, missions, types):
            data = event["data"]
            if type == "payment.opened":
                payment = Paid(data["payment_id"], data["reservation_id"], Call())
                payments[payment.id] = by_call[data["call_id"]] = payment
            elif type == "payment.booked":
                payment = payments[data["payment_id"]]
                if not payment.captured or datetime.fromisoformat(event["at"]) < until:
                    payment.basis = data["basis"]
                bookings._add(payment, data["captured"], data["refunded"])
            elif data["call_id"] in by_call:
                by_call[data["call_id"]].call = Call.of(data)
        return bookings

    def _add(self, payment: Paid, captured: Micros, refunded: Micros) -> None:
        changes = {False: captured - payment.captured, True: refunded - payment.refunded}
        for is_refund, amount in changes.items():
            if amount:
                booking = _Booking(payment, amount, not (is_refund or payment.captured))
                self._stacks[payment.reservation_id, is_refund].append(booking)
        payment.captured, payment.refunded = captured, refunded

    def take(
        self, reservation_id: UUID, is_refund: bool, amount: Micros
    ) -> tuple[Paid | None, bool]:
        """The payment behind the last `amount` that is left, and whether that was its first."""
        stack = self._stacks[str(reservation_id), is_refund]
        payment, is_first = None, False
        while amount and stack:
            booking = stack[-1]
            taken = min(amount, booking.amount)
            amount, booking.amount = amount - taken, booking.amount - taken
            payment, is_first = booking.payment, booking.is_first and not booking.amount
            if not booking.amount:
                stack.pop()
        return payment, is_first


async def calls_of(connection: Any, missions: Collection[UUID]) -> dict[str, Call]:
    """What the providers said of these missions' calls, by call id."""
    events = _events(connection, missions, ("call.ended",))
    return {event["data"]["call_id"]: Call.of(event["data"]) async for _, event in events}


async def _events(
    connection: Any, missions: Collection[UUID], types: Collection[str]
) -> AsyncIterator[tuple[str, Any]]:
    # Plain JSON, since a month can have millions of these and a model of each would be slow.
    cursor = await connection.cursor(_EVENTS, list(missions), list(types))
    while rows := await cursor.fetch(EVENTS_AT_ONCE):
        for type, body in rows:
            yield type, orjson.loads(body)
