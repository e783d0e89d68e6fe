"""A mission's ledger as server-sent events."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from functools import partial
from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Header
from sse_starlette import EventSourceResponse, ServerSentEvent

from procuregraph_gateway.auth import Anyone
from procuregraph_gateway.gateway import Gateway, TheGateway
from procuregraph_gateway.missions import check_visible, show
from procuregraph_shared.contracts.facts import (
    Event,
    FallbackDecided,
    MissionEnded,
)
from procuregraph_shared.domain.money import format_dollars
from procuregraph_shared.runtime.database import UNAVAILABLE
from procuregraph_shared.runtime.ledger import canonical

router = APIRouter(prefix="/api/missions", tags=["missions"])

GATHER_SECONDS = 0.05
"""A busy mission commits far more often than it is worth reading its ledger."""

# A field reaches subscribers only by being named here, at whatever depth it stands.
_AMOUNTS = frozenset(
    [
        "amount",
        "audition_pool",
        "budget",
        "captured",
        "ceiling",
        "cost",
        "held",
        "refunded",
        "reserved",
        "returned",
        "spent",
    ]
)
_OTHER_FIELDS = frozenset(
    [
        "action",
        "agent",
        "answered",
        "approved",
        "attempts",
        "audition_rows",
        "basis",
        "by",
        "call_id",
        "case_id",
        "caveats",
        "chance_bp",
        "check",
        "check_rows",
        "claim",
        "claims",
        "code",
        "codes",
        "conclusive",
        "correct",
        "deadline",
        "decision",
        "declined",
        "delivered",
        "detail",
        "digest",
        "doubtful",
        "end",
        "example_rows",
        "expected_bp",
        "expires_at",
        "failure",
        "fallback",
        "filled",
        "flags",
        "follow_on",
        "follows",
        "go_on",
        "grades",
        "held_to",
        "high_bp",
        "id",
        "input_tokens",
        "is_whole",
        "items",
        "kind",
        "known_rows",
        "label",
        "label_targets",
        "latency_ms",
        "low_bp",
        "mandate",
        "may_have_paid",
        "measured_bp",
        "met",
        "metric",
        "metrics",
        "mismatch",
        "mission_id",
        "model",
        "n",
        "network",
        "next_order",
        "number",
        "offers",
        "order_id",
        "output_tokens",
        "passed",
        "payee",
        "payment_id",
        "plan",
        "probe",
        "prompt_version",
        "proposal",
        "proposal_id",
        "provider",
        "providers",
        "purpose",
        "quality",
        "quality_bp",
        "quotes",
        "rail",
        "ranking",
        "reach_bp",
        "reason",
        "reference",
        "rejected",
        "remedy",
        "resent",
        "reservation_id",
        "rest",
        "results",
        "retries",
        "role",
        "round",
        "rounds",
        "route",
        "rows",
        "rule",
        "score",
        "security",
        "selection",
        "start",
        "state",
        "status",
        "steered",
        "step",
        "stop",
        "target_bp",
        "trained_on",
        "tranche",
        "tranches_kept",
        "trust",
        "verdict",
        "version",
        "waiting_for",
        "warning",
        "warnings",
        "why",
        "winner",
        "work_rows",
    ]
)


@router.get("/{mission_id}/events", response_class=EventSourceResponse)
async def stream_events(
    mission_id: UUID,
    gateway: TheGateway,
    caller: Anyone,
    last_event_id: Annotated[int, Header(ge=0, lt=2**31)] = 0,
    follow: bool = True,
) -> EventSourceResponse:
    """Ends once the mission has, or with `follow=false` at the last event so far."""
    await check_visible(gateway.db, caller, mission_id)
    source = partial(_frames, gateway, mission_id, follow)
    if follow:
        return EventSourceResponse(gateway.broadcasts.subscribe(mission_id, last_event_id, source))
    return EventSourceResponse(b"".join(frames) async for frames in source(last_event_id))


async def _frames(
    gateway: Gateway, mission_id: UUID, follow: bool, after: int
) -> AsyncGenerator[list[bytes], None]:
    with suppress(*UNAVAILABLE):  # The subscriber reconnects, and misses nothing.
        ended = (await show(gateway.db, mission_id)).ended_at is not None
        async with aclosing(gateway.follow(mission_id, after)) as batches:
            async for events in batches:
                if events:
                    story = await _story(gateway, mission_id, events) if ended else {}
                    for event in events:
                        ended = ended or await _is_last(gateway, mission_id, event)
                    yield [_frame(event, story.get(event.seq)).encode() for event in events]
                elif ended or not follow:
                    return
                else:
                    await asyncio.sleep(GATHER_SECONDS)


async def _is_last(gateway: Gateway, mission_id: UUID, event: Event) -> bool:
    """For a mission of format 1, the stream stays open until its follow-on is decided."""
    may_be_last = isinstance(event.fact, MissionEnded | FallbackDecided)
    return may_be_last and (await show(gateway.db, mission_id)).ended_at is not None


async def _story(gateway: Gateway, mission_id: UUID, events: list[Event]) -> dict[int, str]:
    query = "SELECT seq, text FROM narrator.story WHERE mission_id = $1 AND seq = ANY($2)"
    rows = await gateway.db.fetch(query, mission_id, [event.seq for event in events])
    return {row["seq"]: row["text"] for row in rows}


def _frame(event: Event, narration: str | None) -> ServerSentEvent:
    shown = {
        "seq": event.seq,
        "at": event.at,
        "type": event.fact.type,
        "node": event.node,
        "data": _public(event.fact.model_dump(mode="json")),
        "narration": narration,
    }
    return ServerSentEvent(canonical(shown).decode(), id=str(event.seq), event=event.fact.type)


def _public(value: Any) -> Any:
    if isinstance(value, list):
        return [_public(item) for item in value]
    if not isinstance(value, dict):
        return value
    amounts = {
        name: None if amount is None else format_dollars(amount)  # A route may have no cost.
        for name, amount in value.items()
        if name in _AMOUNTS
    }
    return amounts | {name: _public(value[name]) for name in value if name in _OTHER_FIELDS}
