"""Reads that several services make, of views that their owners grant."""

from collections.abc import Sequence
from sys import intern
from typing import Any
from uuid import UUID

from procuregraph_shared.contracts.facts import Event, read_event
from procuregraph_shared.contracts.mandate import Mandate
from procuregraph_shared.runtime import Database, GroupRead, Step
from procuregraph_shared.runtime.caching import cached


async def mandate_of(step: Step[Any]) -> Mandate:
    return await _mandate(step.reads, step.run_id)


@cached
async def _mandate(reads: GroupRead, mission_id: UUID) -> Mandate:
    row = await reads.row("SELECT terms FROM mandate.current WHERE mission_id = $1", mission_id)
    return Mandate.model_validate(row["terms"])


async def work_ids_of(step: Step[Any]) -> Sequence[int]:
    """The rows that the mission buys labels for: all the work, unless it is a follow-on."""
    query = "SELECT work_ids, work_rows FROM gateway.briefs WHERE mission_id = $1"
    ids, count = await step.reads.row(query, step.run_id)
    return ids or range(count)


async def events_of(
    db: Database, run_id: UUID, *, after: int = 0, limit: int | None = None
) -> list[Event]:
    query = (
        "SELECT seq, body FROM runtime.ledger WHERE run_id = $1 AND seq > $2 ORDER BY 1 LIMIT $3"
    )
    return [read_event(*row) for row in await db.fetch(query, run_id, after, limit)]


async def delivered_labels(db: Database, mission_id: UUID) -> dict[int, str]:
    """The purchase's usable answers, by row id."""
    delivered = {}
    query = "SELECT row_ids, answers FROM verifier.results WHERE mission_id = $1"
    async with db.acquire() as connection, connection.transaction():
        async for row_ids, answers in connection.cursor(query, mission_id):
            for row_id, answer in zip(row_ids, answers, strict=True):
                if answer is not None:
                    delivered[row_id] = intern(answer)  # A million rows share a few labels.
    return delivered
