"""A mission in words. None of this is in its ledger."""

from uuid import UUID

from fastapi import APIRouter
from pydantic import BaseModel

from procuregraph_gateway.auth import Anyone
from procuregraph_gateway.gateway import TheGateway
from procuregraph_gateway.missions import check_visible

router = APIRouter(prefix="/api/missions", tags=["missions"])

_PENDING = """
    SELECT count(*) > 0 FROM runtime.pending WHERE run_id = $1 AND parked_at IS NULL
        AND node IN ('screen_replies', 'explain_verdict', 'narrate', 'retell_story')
"""


class Retold(BaseModel):
    seq: int
    plain: str
    """Written by code."""
    by_model: str


class ModelStory(BaseModel):
    explanation: str | None
    lines: list[Retold]
    pending: bool
    """A model is being asked now."""


@router.get("/{mission_id}/story")
async def get_story(mission_id: UUID, gateway: TheGateway, caller: Anyone) -> ModelStory:
    """What a model wrote about the mission. Code has checked its figures, and not its wording."""
    await check_visible(gateway.db, caller, mission_id)
    pending = await gateway.db.fetchval(_PENDING, mission_id)
    query = "SELECT text FROM verifier.explained WHERE mission_id = $1"
    explanation = await gateway.db.fetchval(query, mission_id)
    query = "SELECT seq, plain, by_model FROM narrator.retold WHERE mission_id = $1 ORDER BY seq"
    lines = [Retold(**row) for row in await gateway.db.fetch(query, mission_id)]
    return ModelStory(explanation=explanation, lines=lines, pending=pending)
