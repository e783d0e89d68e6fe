"""Payments that wait for a person, each with what that person should know."""

from uuid import UUID

from fastapi import APIRouter

from procuregraph_gateway.auth import Anyone
from procuregraph_gateway.gateway import Gateway, TheGateway
from procuregraph_gateway.paging import Cursor, Limit, Page, next_cursor
from procuregraph_shared.contracts.facts import ApprovalRequested
from procuregraph_shared.contracts.mission import Approval, Audition, Rows
from procuregraph_shared.domain.money import ShownDollars
from procuregraph_shared.domain.targets import Target
from procuregraph_shared.reading.lookups import events_of
from procuregraph_shared.reading.summary import summarise

router = APIRouter(prefix="/api/approvals", tags=["controls"])

# A mission takes the place of its first open request. The subqueries are of kinds that the planner
# cannot turn into joins, so the work is that of one page whatever its statistics say.
_WAITING = """
    SELECT mission.id, request.number, mission.requested_by
    FROM (
        SELECT * FROM policy.open_approvals
        WHERE number > $3 AND ($2::uuid IS NULL OR mission_id = $2) ORDER BY number
    ) request, LATERAL (
        SELECT id, requested_by FROM gateway.missions
        WHERE id = request.mission_id AND agent = coalesce($1, agent)
            AND 'escalate' = ANY(ARRAY(SELECT node FROM runtime.pending WHERE run_id = missions.id))
            AND request.number <= ALL(
                SELECT number FROM policy.open_approvals WHERE mission_id = missions.id
            )
        LIMIT 1
    ) mission
    ORDER BY request.number LIMIT $4
"""


class Waiting(Approval):
    requested_by: str
    agent: str
    task: str | None
    target_bp: int | None
    targets: list[Target]
    budget: ShownDollars | None
    spent: ShownDollars
    rail: str
    network: str | None
    items: int
    """Different texts, check rows included."""
    rows: Rows | None
    """The file as it stands. A purchase is for the rows that are blank or doubtful."""
    audition: Audition | None
    """What this mission has measured of the provider so far."""


@router.get("")
async def list_approvals(
    gateway: TheGateway,
    caller: Anyone,
    mission_id: UUID | None = None,
    cursor: Cursor = None,
    limit: Limit = 50,
) -> Page[Waiting]:
    """Longest wait first. `limit` counts missions, each of which may wait for several."""
    rows = await gateway.db.fetch(_WAITING, caller.confined_to, mission_id, cursor or 0, limit)
    items = [
        each for row in rows for each in await _waiting(gateway, row["id"], row["requested_by"])
    ]
    return Page(items=items, next_cursor=next_cursor([row["number"] for row in rows], limit))


async def _waiting(gateway: Gateway, mission_id: UUID, requested_by: str) -> list[Waiting]:
    events = await events_of(gateway.db, mission_id)
    mission = summarise(mission_id, events)
    facts = (event.fact for event in events)
    proposals = {f.proposal.id: f.proposal for f in facts if isinstance(f, ApprovalRequested)}
    measured = {audition.provider: audition for audition in mission.auditions if audition.n}
    return [
        Waiting(
            **dict(approval),
            **proposals[approval.proposal_id].model_dump(include={"rail", "network", "items"}),
            requested_by=requested_by,
            agent=mission.agent,
            task=mission.task,
            target_bp=mission.target_bp,
            targets=mission.targets,
            budget=mission.budget,
            spent=mission.spent,
            rows=mission.rows,
            audition=measured.get(approval.provider),
        )
        for approval in mission.approvals
    ]
