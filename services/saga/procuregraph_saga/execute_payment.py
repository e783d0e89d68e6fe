"""Sends a tranche's calls. Whatever leaves this process has been committed first."""

import asyncio
import time
from collections.abc import Iterator
from dataclasses import asdict, replace
from uuid import uuid4

from procuregraph_saga import queries
from procuregraph_saga.bookkeeping import noting, opening, remarking
from procuregraph_saga.decisions.records import Call, Order, Payment
from procuregraph_saga.labels_api import Answers, LabelsApi, Request
from procuregraph_saga.outside import Outside
from procuregraph_saga.rails.rail import Rail, RailError
from procuregraph_shared.facts import CallEnded, CallSent
from procuregraph_shared.messages import WorkTranche
from procuregraph_shared.runtime import (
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

_TASK = """
    SELECT concat_ws(E'\\n\\n', nullif(task, ''), nullif(instructions, '')) AS instructions, labels
    FROM gateway.briefs JOIN mandate.tasks USING (mission_id) WHERE mission_id = $1
"""
_EXAMPLES = """
    SELECT text, label FROM evidence.examples WHERE mission_id = $1 AND position <= $2
    ORDER BY position
"""
_TEXTS = """
    SELECT (SELECT text FROM gateway.texts WHERE workload_id = brief.workload_id AND id = row.id)
    FROM evidence.planned_calls plan JOIN gateway.briefs brief USING (mission_id),
        unnest(plan.row_ids) WITH ORDINALITY row (id, position)
    WHERE plan.proposal_id = $1 AND plan.number = $2 ORDER BY position
"""


async def execute_payment(outside: Outside, step: Step[WorkTranche]) -> Effects:
    onward = step.message.model_copy(update={"resend": ()})
    if step.takeover:
        return send("reconcile_rail_status", onward)  # Ask the rail what happened before acting.

    order = await queries.order_of(step, onward.reservation_id)
    instructions, labels = await step.row(_TASK, step.run_id)
    examples = await step.db.fetch(_EXAMPLES, step.run_id, order.offer.max_examples)
    api = LabelsApi(instructions, labels, [dict(example) for example in examples])
    covering = await queries.order_payment(step.db, order)
    sender = _Sender(step, order, outside.rails[order.rail], api, covering)
    await sender.send_tranche()
    return send("reconcile_rail_status" if sender.troubled else "confirm_settlement", onward)


class _Sender:
    def __init__(
        self,
        step: Step[WorkTranche],
        order: Order,
        rail: Rail,
        api: LabelsApi,
        covering: Payment | None,
    ) -> None:
        self.step, self.order, self.rail, self.api = step, order, rail, api
        self.covering = covering
        self.troubled = False
        self.interrupted = False

    async def send_tranche(self) -> None:
        message, db = self.step.message, self.step.db
        calls = await queries.tranche_calls(db, self.order, message.tranche)
        latest = {call.number: call for call in calls}
        resends = (call for call in calls if call.id in message.resend)
        # While any call's payment is in doubt, nothing new is signed.
        in_doubt = message.stop or any(call.state in ("sent", "failed") for call in calls)
        numbers = [] if in_doubt else await queries.undelivered(db, self.order, message.tranche)
        fresh = ((number, latest.get(number)) for number in numbers)
        async with asyncio.TaskGroup() as lanes:
            for _ in range(self.order.offer.concurrency):
                lanes.create_task(self._lane(resends, fresh))

    async def _lane(
        self, resends: Iterator[Call], fresh: Iterator[tuple[int, Call | None]]
    ) -> None:
        for call in resends:
            await self._resend(call)
        for number, earlier in fresh:
            if self.troubled or self.interrupted:
                return
            try:
                await self._buy(number, earlier)
            except Interrupted:
                self.interrupted = True

    async def _buy(self, number: int, earlier: Call | None) -> None:
        request = await self._request(number)
        attempt = earlier.attempt + (earlier.failure is not None) if earlier else 1
        call = Call(uuid4(), number, attempt, "sent", sends=1, request_sha256=request.sha256)
        place = {"reservation_id": self.order.id, "tranche": self.step.message.tranche}
        stored = insert("saga.calls", asdict(call) | place)
        await self.step.save(stored + self._sent(call, request), starts_work=True)
        try:
            payment = await self.rail.authorize(self.order, call.id, request)
            if payment:
                await self.step.save(opening(payment), starts_work=True)
        except Interrupted:
            await self.step.save(update("saga.calls", call.id, state="abandoned"))
            raise
        except (RailError, Refusal) as error:
            wait = error.retry_after_seconds if isinstance(error, RailError) else None
            failed = replace(call, failure=error.code, retry_after_seconds=wait)
            await self.step.save(self._ended(failed, None, latency_ms=0))
        else:
            await self._send(call, request, payment or self.covering)

    async def _resend(self, call: Call) -> None:
        request = await self._request(call.number)
        if request.sha256 != call.request_sha256:
            raise ValueError("a call must be resent with the very bytes that were paid for")
        (payment,) = await queries.payments(self.step.db, "call_id = $1", call.id)
        call = replace(call, sends=call.sends + 1)
        stored = update("saga.calls", call.id, state="sent", sends=call.sends, failure=None)
        await self.step.save(stored + self._sent(call, request))
        await self._send(call, request, payment)

    async def _send(self, call: Call, request: Request, payment: Payment | None) -> None:
        began = time.monotonic()
        crash_point("before_call", self.order.purpose)
        reply, notes = await self.rail.execute(self.order, request, payment)
        crash_point("after_call", self.order.purpose)
        latency_ms = round(1000 * (time.monotonic() - began))
        answers = None if reply.failure else self.api.decode(request, reply.body)
        failure = None if answers else reply.failure or "malformed_reply"
        call = replace(call, failure=failure, retry_after_seconds=reply.retry_after_seconds)
        effects = self._ended(call, answers, latency_ms)
        await self.step.save(effects + noting(payment, notes) if payment else effects)

    async def _request(self, number: int) -> Request:
        rows = await self.step.db.fetch(_TEXTS, self.order.id, number)
        return self.api.encode(self.order.id, number, [row[0] for row in rows])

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

    def _ended(self, call: Call, answers: Answers | None, latency_ms: int) -> Effects:
        self.troubled |= answers is None
        labels = answers.labels if answers else []
        ended = CallEnded(
            call_id=call.id,
            reservation_id=self.order.id,
            answered=len(labels) - labels.count(None),
            latency_ms=latency_ms,
            failure=call.failure,
        )
        stored = update(
            "saga.calls",
            call.id,
            state="delivered" if answers else "failed",
            answers=labels or None,
            failure=call.failure,
            retry_after_seconds=call.retry_after_seconds,
            latency_ms=latency_ms,
        )
        return record(ended) + stored + remarking(self.order, answers.remarks if answers else "")
