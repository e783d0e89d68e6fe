"""The effects that store each state of a call, in its row and in the ledger."""

from itertools import compress

from procuregraph_saga.apis import Answers, Request
from procuregraph_saga.bookkeeping import remarking
from procuregraph_saga.decisions.records import Call, Order
from procuregraph_saga.requests import Encoded
from procuregraph_shared.contracts.facts import CallEnded, CallSent
from procuregraph_shared.contracts.tokens import Usage
from procuregraph_shared.runtime import Effects, insert, record, update


def begun(order: Order, tranche: int, call: Call, request: Request) -> Effects:
    row = vars(call) | {"reservation_id": order.id, "tranche": tranche}
    return insert("saga.calls", row) + _sent(order, call, request)


def resent(order: Order, call: Call, request: Request) -> Effects:
    stored = update("saga.calls", call.id, state="sent", sends=call.sends, failure=None)
    return stored + _sent(order, call, request)


def abandoned(call: Call) -> Effects:
    return update("saga.calls", call.id, state="abandoned")


def failed(order: Order, call: Call, latency_ms: int = 0) -> Effects:
    how = {"failure": call.failure, "latency_ms": latency_ms}
    ended = CallEnded.model_validate(
        {"call_id": call.id, "reservation_id": order.id, "answered": 0, **how}
    )
    wait = call.retry_after_seconds
    return record(ended) + update(
        "saga.calls", call.id, state="failed", retry_after_seconds=wait, **how
    )


def delivered(
    order: Order, call: Call, encoded: Encoded, answers: Answers, latency_ms: int
) -> Effects:
    labels, usage = answers.labels, answers.usage or Usage(0, 0)
    ended = CallEnded(
        call_id=call.id,
        reservation_id=order.id,
        answered=len(labels) - labels.count(None),
        filled=sum(compress(encoded.fills, labels)),
        latency_ms=latency_ms,
        failure=None,
        input_tokens=usage.input,
        output_tokens=usage.output,
    )
    merged = encoded.ask.merged(labels)
    stored = update(
        "saga.calls",
        call.id,
        state="delivered",
        answers=merged,
        failure=None,
        latency_ms=latency_ms,
    )
    return record(ended) + stored + remarking(order, answers.remarks)


def _sent(order: Order, call: Call, request: Request) -> Effects:
    return record(
        CallSent(
            call_id=call.id,
            reservation_id=order.id,
            number=call.number,
            items=len(request.item_ids),
            request_sha256=call.request_sha256,
            resent=call.sends > 1,
        )
    )
