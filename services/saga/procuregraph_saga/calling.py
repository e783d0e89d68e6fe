"""Makes one call: commits it, then its payment, and only then sends it."""

import time
from dataclasses import dataclass, replace
from enum import Enum, auto
from uuid import uuid4

from procuregraph_saga import call_records
from procuregraph_saga.apis import Answers, Api
from procuregraph_saga.bookkeeping import noting, opening
from procuregraph_saga.decisions.records import Call, Order, Payment
from procuregraph_saga.decisions.recovery import REQUEST_CHANGED
from procuregraph_saga.metering import meter
from procuregraph_saga.rails.rail import Rail, RailError
from procuregraph_saga.requests import Encoded
from procuregraph_saga.room import OpenPayment
from procuregraph_shared.contracts.messages import WorkTranche
from procuregraph_shared.runtime import NOTHING, Effects, Interrupted, Refusal, Step
from procuregraph_shared.runtime.crash import crash_point


class Ending(Enum):
    ANSWERED = auto()
    NO_ROOM = auto()
    """It would have asked again about gaps, and the reservation could not cover that."""
    INTERRUPTED = auto()
    FAILED = auto()
    OVERCHARGED = auto()


@dataclass(frozen=True)
class Outcome:
    ending: Ending
    effects: Effects
    """Still to be saved."""
    answers: Answers | None = None
    payment: Payment | None = None


def unsendable(order: Order, call: Call) -> Outcome:
    """Its request can no longer be built as it was paid for, as may happen after an upgrade."""
    return Outcome(
        Ending.FAILED, call_records.failed(order, replace(call, failure=REQUEST_CHANGED))
    )


@dataclass(frozen=True)
class Caller:
    step: Step[WorkTranche]
    order: Order
    rail: Rail
    api: Api

    async def buy(
        self, encoded: Encoded, attempt: int, credential: Payment | None, open_payment: OpenPayment
    ) -> Outcome:
        """`credential` is the payment for the whole order, on a rail that has one."""
        ask, request, order = encoded.ask, encoded.request, self.order
        call = Call(uuid4(), ask.number, attempt, "sent", 1, request.sha256, part=ask.part)
        unsaved = call_records.begun(order, self.step.message.tranche, call, request)
        try:
            if not self.rail.authorizes_alone:  # Asking a seller's price already sends the rows.
                await self.step.save(unsaved, starts_work=True)
                unsaved = NOTHING
            payment = await self.rail.authorize(order, call.id, request)
            if payment:
                await open_payment(unsaved + opening(payment))
            elif unsaved is not NOTHING:
                await self.step.save(unsaved, starts_work=True)
        except Interrupted:
            return Outcome(Ending.INTERRUPTED, call_records.abandoned(call))
        except (RailError, Refusal) as error:
            if ask.part > 1 and error.code == "reservation_exhausted":
                return Outcome(Ending.NO_ROOM, call_records.abandoned(call))
            wait = error.retry_after_seconds if isinstance(error, RailError) else None
            call = replace(call, failure=error.code, retry_after_seconds=wait)
            return Outcome(Ending.FAILED, unsaved + call_records.failed(order, call))
        return await self._send(call, encoded, payment or credential)

    async def resend(self, call: Call, encoded: Encoded, payment: Payment) -> Outcome:
        call = replace(call, sends=call.sends + 1)
        await self.step.save(call_records.resent(self.order, call, encoded.request))
        return await self._send(call, encoded, payment)

    async def _send(self, call: Call, encoded: Encoded, payment: Payment | None) -> Outcome:
        order, began = self.order, time.monotonic()
        crash_point("before_call", order.purpose)
        reply, notes = await self.rail.execute(order, encoded.request, payment)
        crash_point("after_call", order.purpose)
        latency_ms = round(1000 * (time.monotonic() - began))

        answers = None if reply.failure else self.api.read(encoded.request, reply.body)
        if answers:
            ending = Ending.ANSWERED
            effects = call_records.delivered(order, call, encoded, answers, latency_ms)
        else:
            failure, wait = reply.failure or "malformed_reply", reply.retry_after_seconds
            call = replace(call, failure=failure, retry_after_seconds=wait)
            ending, effects = Ending.FAILED, call_records.failed(order, call, latency_ms)

        if self.rail.has_witness:
            noted = noting(payment, notes) if payment else NOTHING
            return Outcome(ending, effects + noted, answers, payment)
        metered = await meter(self.rail, order, call, payment, notes, answers)
        ending = Ending.OVERCHARGED if metered.overcharged else ending
        return Outcome(ending, effects + metered.effects, answers, metered.payment)
