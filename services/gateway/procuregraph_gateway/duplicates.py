"""Finds missions that a buyer may be about to pay for a second time."""

from uuid import UUID

from procuregraph_gateway.missions import show
from procuregraph_shared.contracts.mission import Mission
from procuregraph_shared.runtime import Database

_LATEST_TWIN = """
    SELECT id, collected FROM gateway.missions
    WHERE workload_id = $1 AND agent = $2 AND request_sha256 = $3 ORDER BY number DESC LIMIT 1
"""
_UNFINISHED = """
    SELECT id FROM (
        SELECT id FROM gateway.missions WHERE workload_id = $1 AND agent = $2 AND admitted
        ORDER BY number DESC LIMIT 20
    ) recent
    WHERE EXISTS (SELECT FROM runtime.pending WHERE run_id = recent.id AND NOT aside) LIMIT 1
"""


async def twin_of(db: Database, workload_id: UUID, agent: str, sha256: str) -> Mission | None:
    """The mission of the same request, if it has not ended or nobody has fetched what it bought."""
    if not (found := await db.fetchrow(_LATEST_TWIN, workload_id, agent, sha256)):
        return None
    twin = await show(db, found["id"])
    return None if is_done_with(twin, found["collected"]) else twin


def is_done_with(mission: Mission, collected: bool) -> bool:
    """It has ended, and its buyer has seen whatever it bought."""
    is_uncollected = mission.items_labelled and not collected and mission.status != "cancelled"
    return bool(mission.ended_at) and not is_uncollected


async def unfinished_on(db: Database, workload_id: UUID, agent: str | None) -> UUID | None:
    """One of the agent's missions that is at work on the very same rows."""
    id: UUID | None = await db.fetchval(_UNFINISHED, workload_id, agent)
    return id
