"""The effects that store each state of a call, in its row and in the ledger."""

import re
from collections import Counter
from dataclasses import asdict
from itertools import compress
from typing import NamedTuple

from procuregraph_saga.apis import Answers, Request
from procuregraph_saga.bookkeeping import remarking
from procuregraph_saga.decisions.asks import Ask
from procuregraph_saga.decisions.records import Call, Order
from procuregraph_saga.requests import Encoded
from procuregraph_shared.contracts.facts import CallEnded, CallSent
from procuregraph_shared.contracts.tokens import Usage
from procuregraph_shared.runtime import Effects, insert, record, sql, update


class Heard(NamedTuple):
    """What is kept of any response, besides its answers."""

    latency_ms: int = 0
    request_id: str | None = None
    error: str | None = None


def request_id_among(*candidates: object) -> str | None:
    """Anything that is not shaped like an id could be a row, or words meant for a reader."""
    ids = (each for each in candidates if isinstance(each, str))
    return next((id for id in ids if re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}", id)), None)


def begun(order: Order, tranche: int, call: Call, request: Request) -> Effects:
    row = vars(call) | {"reservation_id": order.id, "tranche": tranche}
    return insert("saga.calls", row) + _sent(order, call, request)


def resent(order: Order, call: Call, request: Request) -> Effects:
    stored = update("saga.calls", call.id, state="sent", sends=call.sends, failure=None)
    return stored + _sent(order, call, request)


def abandoned(call: Call) -> Effects:
    return update("saga.calls", call.id, state="abandoned")


def failed(order: Order, call: Call, heard: Heard) -> Effects:
    ended = CallEnded(
        call_id=call.id,
        reservation_id=order.id,
        answered=0,
        failure=call.failure,
        **heard._asdict(),
    )
    return record(ended) + update(
        "saga.calls",
        call.id,
        state="failed",
        failure=call.failure,
        retry_after_seconds=call.retry_after_seconds,
        latency_ms=heard.latency_ms,
    )


def delivered(
    order: Order, call: Call, encoded: Encoded, answers: Answers, after: Ask, heard: Heard
) -> Effects:
    """Also for a refusal of some row, which answers nothing and still moves the search on."""
    ask, usage = encoded.ask, answers.usage or Usage(0, 0)
    labels = [] if ask.is_control else answers.labels
    set_aside = Counter[str]()
    for place in after.search.set_aside.keys() - ask.search.set_aside.keys():
        set_aside[after.search.set_aside[place]] += encoded.fills[int(place)]
    ended = CallEnded(
        call_id=call.id,
        reservation_id=order.id,
        answered=len(labels) - labels.count(None),
        filled=sum(compress(ask.chosen(encoded.fills, 0), labels)),
        failure=call.failure,
        input_tokens=usage.input,
        cached_tokens=answers.cached_tokens,
        output_tokens=usage.output,
        set_aside=+set_aside,
        **heard._asdict(),
    )
    stored = update(
        "saga.calls",
        call.id,
        state="delivered",
        answers=after.so_far,
        confidences=answers.confidences if len(labels) == len(after.so_far) else None,
        search=asdict(after.search) if after.search.groups or after.search.set_aside else None,
        failure=None,
        latency_ms=heard.latency_ms,
    )
    return record(ended) + stored + remarking(order, answers.remarks)


def adjusted(order: Order, name: str) -> Effects:
    return sql(
        "INSERT INTO saga.adjustments SELECT * FROM "
        "jsonb_populate_record(NULL::saga.adjustments, $1) ON CONFLICT DO NOTHING",
        mission_id=order.mission_id,
        provider=order.provider.id,
        name=name,
    )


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
