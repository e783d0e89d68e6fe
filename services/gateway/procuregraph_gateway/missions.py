"""Finds a caller's missions and shows them."""

from uuid import UUID

from procuregraph_gateway.auth import Caller
from procuregraph_gateway.problems import not_found
from procuregraph_shared.contracts.messages import Proceed
from procuregraph_shared.contracts.mission import Mission
from procuregraph_shared.reading.lookups import events_of
from procuregraph_shared.reading.summary import summarise
from procuregraph_shared.runtime import Database, Effects, send, sql

_OBSTACLES = """
    SELECT all_paused AND halt IS NULL AS stopped,
        (SELECT min(node || ': ' || error) FROM runtime.pending
            WHERE run_id = $1 AND parked_at IS NOT NULL
                AND (NOT aside OR node IN ('wake_dependents', 'consider_fallback'))) AS parked
    FROM runtime.run_states WHERE id = $1
"""


async def check_visible(
    db: Database, caller: Caller, mission_id: UUID, called: str = "mission"
) -> None:
    """Another agent's mission looks just like one that does not exist."""
    query = "SELECT true FROM gateway.missions WHERE id = $1 AND agent = coalesce($2, agent)"
    if not await db.fetchval(query, mission_id, caller.confined_to):
        raise not_found(called)


async def show(db: Database, mission_id: UUID) -> Mission:
    mission = summarise(mission_id, await events_of(db, mission_id))
    if mission.status in ("running", "waiting"):
        ((stopped, parked),) = await db.fetch(_OBSTACLES, mission_id)
        if parked:
            mission.status, mission.reason = "waiting", "message_parked"
            mission.detail = f"a step keeps failing, and waits for an admin ({parked})"
        elif stopped:
            mission.status, mission.reason = "waiting", "spending_stopped"
            mission.detail = "an admin has stopped all spending"
    return mission


def admission(mission_id: UUID, sponsor: str | None = None) -> Effects:
    """Refused with `already_running` for all but the first caller."""
    return sql(
        """
        WITH admitted AS (
            UPDATE gateway.missions SET admitted = true, sponsor = $1->>'sponsor',
                catalogue = coalesce(catalogue, (SELECT id FROM evidence.installed_catalogue))
            WHERE id = ($1->>'id')::uuid AND NOT admitted RETURNING id
        ) SELECT runtime.refuse('already_running') WHERE NOT EXISTS (SELECT FROM admitted)
        """,
        id=mission_id,
        sponsor=sponsor,
    ) + send("compile_mandate", Proceed())
