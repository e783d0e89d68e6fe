"""Finds missions that a buyer may be about to pay for a second time."""

from uuid import UUID

from procuregraph_gateway.auth import Caller
from procuregraph_gateway.missions import show
from procuregraph_shared.contracts.mission import Mission
from procuregraph_shared.procedures import gateway_db
from procuregraph_shared.runtime import Database, Effects

_LATEST_TWIN = """
    SELECT id, number, end_seen OR workload_id IS NULL AS end_seen FROM gateway.missions
    WHERE agent = $1 AND request_sha256 = $2 ORDER BY number DESC LIMIT 1
"""
_UNFINISHED = """
    SELECT id FROM (
        SELECT id FROM gateway.missions WHERE workload_id = $1 AND agent = $2 AND admitted
        ORDER BY number DESC LIMIT 20
    ) recent
    WHERE EXISTS (SELECT FROM runtime.pending WHERE run_id = recent.id AND NOT aside) LIMIT 1
"""
_NOTE_END_SEEN = "UPDATE gateway.missions SET end_seen = true WHERE id = $1 AND NOT end_seen"


async def twin_of(db: Database, agent: str, sha256: str) -> Mission | Effects:
    """The mission of the same request, unless its buyer is done with it.

    Otherwise, the condition on which a new one may be created: that none has come meanwhile.
    """
    if found := await db.fetchrow(_LATEST_TWIN, agent, sha256):
        twin = await show(db, found["id"])
        if not is_done_with(twin, found["end_seen"]):
            return twin
    since = found["number"] if found else 0
    return gateway_db.require_no_twin(agent=agent, request_sha256=sha256, since=since)


def is_done_with(mission: Mission, end_seen: bool) -> bool:
    """It has ended, and has bought nothing that its buyer does not know of."""
    is_news = mission.items_labelled and not end_seen and mission.status != "cancelled"
    return bool(mission.ended_at) and not is_news


async def note_end_seen(db: Database, caller: Caller, mission_id: UUID) -> None:
    if caller.role in ("agent", "admin"):
        await db.execute(_NOTE_END_SEEN, mission_id)


async def unfinished_on(db: Database, workload_id: UUID, agent: str | None) -> UUID | None:
    """One of the agent's missions that is at work on the very same rows."""
    id: UUID | None = await db.fetchval(_UNFINISHED, workload_id, agent)
    return id
