"""Pays through an account that the user already has with the provider. A price of zero is free."""

from typing import Any
from uuid import UUID

from procuregraph_saga.decisions.records import Observation, Order, Payment
from procuregraph_saga.labels_api import Request
from procuregraph_saga.rails.rail import LoadPayments, Rail, call_payment, key_headers, provider_key
from procuregraph_saga.transport import NOT_WORKED_ON, Reply, Transport
from procuregraph_shared.runtime.step import Save


class Metered(Rail):
    def __init__(self, transport: Transport) -> None:
        self.transport = transport

    async def prepare(self, order: Order, payment: Payment | None, save: Save) -> None:
        provider_key(order)

    async def authorize(self, order: Order, call_id: UUID, request: Request) -> Payment | None:
        provider_key(order)
        price = order.offer.price(len(request.item_ids))
        return call_payment(order, call_id, price) if price else None

    async def execute(
        self, order: Order, request: Request, payment: Payment | None
    ) -> tuple[Reply, dict[str, Any]]:
        reply = await self.transport.post(order.url, request.body, key_headers(order))
        known = reply.failure is None or reply.failure in NOT_WORKED_ON
        return reply, {"charged": reply.failure is None} if known else {}

    async def observe(self, order: Order, payment: Payment) -> Observation:
        """There is nobody to ask, so a call with no known outcome counts as spent."""
        if "charged" not in payment.details:
            return Observation(held=0, captured=payment.amount, basis="estimated")
        captured = payment.amount if payment.details["charged"] else 0
        return Observation(held=0, captured=captured, basis="reported")

    async def audit(self, load: LoadPayments) -> list[str]:
        return []
