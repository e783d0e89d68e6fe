"""Pays through an account that the user already has with the provider. A price of zero is free."""

from typing import Any
from uuid import UUID

from procuregraph_saga.apis import Answers, Request
from procuregraph_saga.decisions.records import Observation, Order, Payment
from procuregraph_saga.rails.rail import (
    LoadPayments,
    Rail,
    call_payment,
    key_headers,
    price_limit,
    provider_key,
)
from procuregraph_saga.transport import NOT_WORKED_ON, Reply, Transport
from procuregraph_shared.domain.money import DOLLAR, Micros, format_dollars
from procuregraph_shared.runtime.step import Save

ABOVE_BOUND = "report_above_bound"
CLAIM_MAX = 10_000 * DOLLAR
"""No call costs this much, and larger claims could overflow the sums in the books."""


class Metered(Rail):
    has_witness = False
    authorizes_alone = True

    def __init__(self, transport: Transport) -> None:
        self.transport = transport

    async def prepare(self, order: Order, payment: Payment | None, save: Save) -> None:
        provider_key(order)

    async def authorize(self, order: Order, call_id: UUID, request: Request) -> Payment | None:
        provider_key(order)
        price = price_limit(order, request)
        return call_payment(order, call_id, price) if price else None

    async def execute(
        self, order: Order, request: Request, payment: Payment | None
    ) -> tuple[Reply, dict[str, Any]]:
        reply = await self.transport.post(order, request.body, key_headers(order))
        known = reply.failure is None or reply.failure in NOT_WORKED_ON
        return reply, {"charged": reply.failure is None} if known else {}

    async def observe(self, order: Order, payment: Payment) -> Observation:
        """There is nobody to ask, so a call with no known outcome counts as spent."""
        charged, reported = payment.details.get("charged"), payment.details.get("reported")
        at_ceiling = Observation(held=0, captured=payment.amount, basis="estimated")
        if charged is None or (charged and reported is None and order.offer.tokens):
            return at_ceiling
        if reported is None:
            reported = payment.amount if charged else 0
        if reported > payment.amount:  # It will be on the invoice, so the books must show it.
            return Observation(
                held=0,
                captured=max(payment.amount, min(reported, CLAIM_MAX)),
                basis="reported",
                mismatch=ABOVE_BOUND,
                reference=f"reported as ${format_dollars(reported)}",
            )
        return Observation(held=0, captured=reported, basis="reported")

    async def audit(self, load: LoadPayments) -> list[str]:
        return []


def reported_cost(order: Order, answers: Answers) -> Micros | None:
    """The provider's own figure if it gives one, or else its count of tokens at our prices."""
    if order.is_trial:
        return None
    if answers.cost is not None or not (answers.usage and order.offer.tokens):
        return answers.cost
    return order.offer.charge(len(answers.labels), answers.usage, answers.cached_tokens)
