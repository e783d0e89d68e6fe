"""Asks a rail about payments, and works out what its answers mean."""

import asyncio
from contextlib import suppress

from procuregraph_saga.bookkeeping import booking
from procuregraph_saga.decisions.booking import observed
from procuregraph_saga.decisions.records import Order, Payment
from procuregraph_saga.decisions.recovery import Circumstances, Recovery, recover
from procuregraph_saga.outside import Outside
from procuregraph_saga.queries import Tranche
from procuregraph_saga.rails.rail import Rail, RailError
from procuregraph_shared.contracts.messages import WorkTranche
from procuregraph_shared.runtime import NOTHING, Effects, Step

QUESTIONS_AT_ONCE = 8


async def observe(
    rail: Rail, order: Order, payments: list[Payment]
) -> tuple[list[Payment], Effects]:
    """The payments as they now stand, and the effects that book the changes."""
    turn = asyncio.Semaphore(QUESTIONS_AT_ONCE)

    async def current(payment: Payment) -> Payment:
        if payment.held or payment.ruled or rail.watch_for:
            with suppress(RailError):  # No answer changes nothing: the money stays held.
                async with turn:
                    return observed(payment, await rail.observe(order, payment))
        return payment

    updated = await asyncio.gather(*map(current, payments))
    pairs = zip(payments, updated, strict=True)
    return updated, sum((booking(order, before, after) for before, after in pairs), NOTHING)


async def review_tranche(
    outside: Outside, step: Step[WorkTranche], order: Order, tranche: Tranche
) -> tuple[Recovery, Effects]:
    rail = outside.rails[order.rail]
    payments, booked = await observe(rail, order, tranche.payments)
    circumstances = Circumstances(
        now=step.now,
        hurried=order.is_hurried,
        can_resend=rail.can_resend,
        proof_wait=outside.proof_wait,
        stop=step.message.stop or step.halt,
        outage=None if rail.has_witness else outside.outage,
    )
    return recover(tranche.calls, payments, circumstances), booked
