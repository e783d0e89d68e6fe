"""Restores the stream of ledger events from PostgreSQL."""

from typing import Annotated
from uuid import UUID

import nats
from fastapi import APIRouter, Query
from pydantic import AwareDatetime, BaseModel

from procuregraph_gateway.auth import Admin
from procuregraph_gateway.feed import Feed
from procuregraph_gateway.gateway import TheGateway
from procuregraph_gateway.paging import Limit
from procuregraph_gateway.problems import SOON, Problem

router = APIRouter(prefix="/api/streams", tags=["streams"])

_LEDGERS = """
    SELECT id, last_seq
    FROM runtime.run_states JOIN runtime.ledger ON run_id = id AND seq = last_seq
    WHERE ($1::uuid IS NULL OR id > $1)
        AND ($2::timestamptz IS NULL OR (body::json ->> 'at')::timestamptz >= $2)
    ORDER BY id LIMIT $3
"""


class Rebuilt(BaseModel):
    ledgers_checked: int
    ledgers_restored: int
    events_restored: int
    next_cursor: UUID | None


@router.post("/rebuild")
async def rebuild_stream(
    gateway: TheGateway,
    caller: Admin,
    since: Annotated[AwareDatetime | None, Query(description="Skip ledgers idle since.")] = None,
    cursor: Annotated[UUID | None, Query(description="The last answer's next_cursor.")] = None,
    limit: Limit = 50,
) -> Rebuilt:
    """Publish afresh each ledger that the stream does not hold whole. Repeating it is harmless."""
    feed = Feed(gateway.db, gateway.broker)
    ledgers = await gateway.db.fetch(_LEDGERS, cursor, since, limit)
    try:
        await feed.ensure_stream()
        restored = [ledger["last_seq"] for ledger in ledgers if await feed.restore(ledger["id"])]
    except nats.errors.Error:
        raise Problem(503, "unavailable", "JetStream is not answering. Try again.", SOON) from None
    return Rebuilt(
        ledgers_checked=len(ledgers),
        ledgers_restored=len(restored),
        events_restored=sum(restored),
        next_cursor=ledgers[-1]["id"] if len(ledgers) == limit else None,
    )
