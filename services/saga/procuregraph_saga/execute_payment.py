"""Sends a tranche's calls. Whatever leaves this process has been committed first."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any
from uuid import UUID, uuid4

from procuregraph_saga import queries
from procuregraph_saga.apis import Answers, Request
from procuregraph_saga.asking import Asking
from procuregraph_saga.bookkeeping import booking, noting, opening, remarking
from procuregraph_saga.decisions.asks import Ask
from procuregraph_saga.decisions.booking import observed
from procuregraph_saga.decisions.records import Call, Payment, covering
from procuregraph_saga.outside import Outside
from procuregraph_saga.rails.metered import ABOVE_BOUND, reported_cost
from procuregraph_saga.rails.rail import Rail, RailError, price_limit
from procuregraph_shared.contracts.facts import CallEnded, CallSent
from procuregraph_shared.contracts.messages import WorkTranche
from procuregraph_shared.contracts.tokens import Usage
from procuregraph_shared.procedures.cases import open_case
from procuregraph_shared.runtime import (
    NOTHING,
    Effects,
    Interrupted,
    Refusal,
    Step,
    insert,
    record,
    send,
    update,
)
from procuregraph_shared.runtime.crash import crash_point


async def execute_payment(outside: Outside, step: Step[WorkTranche]) -> Effects:
    onward = step.message.model_copy(update={"resend": ()})
    if step.takeover:
        return send("reconcile_rail_status", onward)  # Ask the rail what happened before acting.

    order = await queries.order_of(step.reads, onward.reservation_id)
    tranche = await queries.tranche_of(step.reads, order, onward.tranche)
    sender = _Sender(step, await Asking.of(step.reads, order), outside.rails[order.rail], tranche)
    await sender.send_tranche()
    if sender.overcharged:
        onward = onward.model_copy(update={"stop": "settlement_mismatch"})
    return send("reconcile_rail_status" if sender.troubled else "confirm_settlement", onward)


class _Sender:
    def __init__(
        self, step: Step[WorkTranche], asking: Asking, rail: Rail, tranche: queries.Tranche
    ) -> None:
        self.step, self.asking, self.order, self.rail = step, asking, asking.order, rail
        self.tranche, self.covering = tranche, covering(tranche.payments)
        self.troubled = self.interrupted = self.overcharged = False
        self.latest = {(call.number, call.part): call for call in tranche.calls}
        self.allowance = 0
        self.in_flight: dict[UUID, asyncio.Event] = {}
        self.turn_to_open = asyncio.Lock()

    async def send_tranche(self) -> None:
        message, calls = self.step.message, self.tranche.calls
        self.allowance = await self.asking.allowance()
        asks_max = self.asking.api.asks_max
        asks = {ask.number: ask for ask in self.tranche.unanswered if ask.part <= asks_max}
        resends = ((call, asks[call.number]) for call in calls if call.id in message.resend)
        # While any call's payment is in doubt, nothing new is signed.
        in_doubt = message.stop or any(call.state in ("sent", "failed") for call in calls)
        with closing(self.asking.in_turn([] if in_doubt else list(asks.values()))) as fresh:
            lanes = (self._lane(resends, fresh) for _ in range(self.order.offer.concurrency))
            # One lane's error must not cut off the others' calls, which may have been paid for.
            errors = await asyncio.gather(*lanes, return_exceptions=True)
        for error in errors:
            if error:
                raise error

    async def _lane(self, resends: Iterator[tuple[Call, Ask]], fresh: Iterator[Ask]) -> None:
        try:
            for call, earlier in resends:
                await self._resend(call, earlier)
            ask = next(fresh, None)
            while ask and not (self.troubled or self.interrupted):
                ask = await self._buy(ask) or next(fresh, None)
        except Interrupted:
            self.interrupted = True
        except Exception:
            self.troubled = True
            raise

    async def _buy(self, ask: Ask) -> Ask | None:
        """Returns what to ask next about the same planned call, if anything."""
        request = await self.asking.request(ask)
        set_aside = price_limit(self.order, request) if ask.part > 1 else 0
        if set_aside > self.allowance:
            return None  # Its rows count as wrong.
        self.allowance -= set_aside

        earlier = self.latest.get((ask.number, ask.part))
        attempt = earlier.attempt + (earlier.failure is not None) if earlier else 1
        call = Call(uuid4(), ask.number, attempt, "sent", 1, request.sha256, part=ask.part)
        place = {"reservation_id": self.order.id, "tranche": self.step.message.tranche}
        unsaved = insert("saga.calls", vars(call) | place) + self._sent(call, request)
        if not self.rail.authorizes_alone:  # Asking a seller's price already sends the rows.
            await self.step.save(unsaved, starts_work=True)
            unsaved = NOTHING
        try:
            payment = await self.rail.authorize(self.order, call.id, request)
            if payment:
                await self._open(call, unsaved + opening(payment))
            elif unsaved is not NOTHING:
                await self.step.save(unsaved, starts_work=True)
        except Interrupted:
            await self.step.save(update("saga.calls", call.id, state="abandoned"))
            raise
        except (RailError, Refusal) as error:
            if ask.part > 1 and error.code == "reservation_exhausted":
                await self.step.save(update("saga.calls", call.id, state="abandoned"))
                return None
            wait = error.retry_after_seconds if isinstance(error, RailError) else None
            failed = replace(call, failure=error.code, retry_after_seconds=wait)
            await self.step.save(unsaved + self._ended(failed, ask, None, latency_ms=0))
            return None

        try:
            answers, payment = await self._send(call, ask, request, payment or self.covering)
        finally:
            if call.id in self.in_flight:
                self.in_flight.pop(call.id).set()
        if set_aside and payment:
            self.allowance += set_aside - payment.captured - payment.held
        return ask.following(answers.labels, self.asking.api.asks_max) if answers else None

    async def _open(self, call: Call, opened: Effects) -> None:
        """Calls in flight hold their bounds, so a reservation that is full may soon have room."""
        async with self.turn_to_open:
            while True:
                other = next(iter(self.in_flight.values()), None)
                try:
                    await self.step.save(opened, starts_work=True)
                    break
                except Refusal:
                    if other is None:
                        raise
                    await other.wait()
            self.in_flight[call.id] = asyncio.Event()

    async def _resend(self, call: Call, ask: Ask) -> None:
        request = await self.asking.request(ask)
        if request.sha256 != call.request_sha256:
            raise ValueError("a call must be resent with the very bytes that were paid for")
        (payment,) = await queries.payments(self.step.db, "call_id = $1", call.id)
        call = replace(call, sends=call.sends + 1)
        stored = update("saga.calls", call.id, state="sent", sends=call.sends, failure=None)
        await self.step.save(stored + self._sent(call, request))
        await self._send(call, ask, request, payment)

    async def _send(
        self, call: Call, ask: Ask, request: Request, payment: Payment | None
    ) -> tuple[Answers | None, Payment | None]:
        began = time.monotonic()
        crash_point("before_call", self.order.purpose)
        reply, notes = await self.rail.execute(self.order, request, payment)
        crash_point("after_call", self.order.purpose)
        latency_ms = round(1000 * (time.monotonic() - began))
        answers = None if reply.failure else self.asking.api.read(request, reply.body)
        failure = None if answers else reply.failure or "malformed_reply"
        call = replace(call, failure=failure, retry_after_seconds=reply.retry_after_seconds)
        effects = self._ended(call, ask, answers, latency_ms)
        if not self.rail.has_witness:
            booked, payment = await self._meter(call, payment, notes, answers)
            effects += booked
        elif payment:
            effects += noting(payment, notes)
        await self.step.save(effects)
        return answers, payment

    async def _meter(
        self, call: Call, payment: Payment | None, notes: dict[str, Any], answers: Answers | None
    ) -> tuple[Effects, Payment | None]:
        """A reply is all the news that a metered call will ever have, so it is booked with it."""
        order = self.order
        reported = reported_cost(order, answers) if answers else None
        overcharged = (reported or 0) > (payment.amount if payment else 0)
        self.overcharged |= overcharged
        self.troubled |= overcharged
        if payment is None:  # It was quoted as free.
            about: dict[str, Any] = {"mission_id": order.mission_id, "provider": order.provider.id}
            incident = open_case("incident", ABOVE_BOUND, subject=call.id, **about)
            return incident if overcharged else NOTHING, None
        notes = notes if reported is None else notes | {"reported": reported}
        seen = await self.rail.observe(order, replace(payment, details=notes))
        after = observed(payment, seen)
        return noting(payment, notes) + booking(order, payment, after), after

    def _sent(self, call: Call, request: Request) -> Effects:
        return record(
            CallSent(
                call_id=call.id,
                reservation_id=self.order.id,
                number=call.number,
                items=len(request.item_ids),
                request_sha256=call.request_sha256,
                resent=call.sends > 1,
            )
        )

    def _ended(self, call: Call, ask: Ask, answers: Answers | None, latency_ms: int) -> Effects:
        self.troubled |= answers is None
        labels = answers.labels if answers else []
        usage = (answers and answers.usage) or Usage(0, 0)
        ended = CallEnded(
            call_id=call.id,
            reservation_id=self.order.id,
            answered=len(labels) - labels.count(None),
            latency_ms=latency_ms,
            failure=call.failure,
            input_tokens=usage.input,
            output_tokens=usage.output,
        )
        stored = update(
            "saga.calls",
            call.id,
            state="delivered" if answers else "failed",
            answers=ask.merged(labels) if answers else None,
            failure=call.failure,
            retry_after_seconds=call.retry_after_seconds,
            latency_ms=latency_ms,
        )
        return record(ended) + stored + remarking(self.order, answers.remarks if answers else "")
