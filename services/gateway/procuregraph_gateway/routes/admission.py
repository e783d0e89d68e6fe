"""Previewing, creating and starting missions."""

from uuid import UUID

from fastapi import APIRouter
from pydantic import BaseModel, Field

from procuregraph_gateway.auth import Buyer, Caller
from procuregraph_gateway.gateway import Gateway, TheGateway
from procuregraph_gateway.idempotency import Attempt, IdempotencyKey
from procuregraph_gateway.missions import admission, check_visible, show
from procuregraph_gateway.problems import Problem
from procuregraph_gateway.workloads import Source, Workload, workload_for
from procuregraph_shared.contracts.base import Contract, Name
from procuregraph_shared.contracts.facts import (
    MissionAdmitted,
    MissionCreated,
    PreviewReady,
    PreviewRefused,
)
from procuregraph_shared.contracts.mandate import Brief, Options
from procuregraph_shared.contracts.messages import PreviewMandate
from procuregraph_shared.contracts.mission import Mission
from procuregraph_shared.domain.money import ShownDollars
from procuregraph_shared.procedures import runtime_db
from procuregraph_shared.reading.lookups import events_of
from procuregraph_shared.reading.summary import summarise
from procuregraph_shared.runtime import Refusal, insert, record

router = APIRouter(prefix="/api", tags=["missions"])


class MissionRequest(Source, Brief):
    tags: list[Name] = Field([], max_length=20)
    agent: Name | None = None
    """Whose grant to spend. Only an admin can name an agent other than the key's own."""
    after: list[UUID] = Field([], max_length=20)
    """Missions that must complete first. If one does not, this one fails without spending."""

    def brief(self) -> Brief:
        return Brief.model_validate(self.model_dump(include=set(Brief.model_fields)))


class Recipient(BaseModel):
    provider: str
    rail: str
    cost: ShownDollars
    audition_cost_max: ShownDollars


class Preview(BaseModel):
    task: str
    budget: ShownDollars
    quality_bp: int
    deadline_seconds: int | None
    options: Options
    workload: Workload
    audition_rows: int
    check_rows: int
    example_rows: int
    quotes: list[Recipient]
    """Every provider that may receive rows."""
    left_out: dict[str, str]
    warnings: list[str]


class Start(Contract):
    sponsor: bool = False
    """For an admin: fund whatever the grant lacks, and approve the mission's payments."""


@router.post("/previews")
async def preview_mission(request: MissionRequest, gateway: TheGateway, caller: Buyer) -> Preview:
    """Say how a request would be read and what it would cost. Nothing is sent or spent."""
    await _dependencies(gateway, caller, request)
    workload = await workload_for(gateway, caller, request)
    agent = caller.confined_to or request.agent or caller.agent
    question = PreviewMandate(workload_id=workload.id, brief=request.brief(), agent=agent)
    async with gateway.previews.turn():
        answer = await gateway.ask("preview_mandate", question, seconds=120)
    match answer:
        case PreviewReady(mandate=mandate, plan=plan):
            terms = mandate.model_dump() | plan.model_dump(exclude={"warnings"})
            return Preview(workload=workload, warnings=workload.warnings + plan.warnings, **terms)
        case PreviewRefused(reason=reason, detail=detail):
            raise Problem(422, reason, detail)
        case _:
            raise TypeError(f"a preview is not answered with {answer.type}")


@router.post("/missions", status_code=201)
async def create_mission(
    request: MissionRequest, idempotency_key: IdempotencyKey, gateway: TheGateway, caller: Buyer
) -> Mission:
    attempt = Attempt.of(caller, idempotency_key, "missions", request)
    async with attempt.first_time(gateway.db) as first:
        if first:
            agent, after = _agent(caller, request), await _dependencies(gateway, caller, request)
            workload = await workload_for(gateway, caller, request)
            about = workload.model_dump(
                include={"data_sha256", "work_rows", "known_rows", "warnings"}
            )
            created = MissionCreated(
                by=caller.owner, agent=agent, tags=request.tags, after=after, **about
            )
            mission = {
                "id": attempt.id,
                "agent": agent,
                "workload_id": workload.id,
                "brief": request.brief(),
                "tags": request.tags,
                "requested_by": caller.owner,
            }
            effects = attempt.done + record(created) + insert("gateway.missions", mission)
            waits = ({"mission_id": attempt.id, "waits_for": other} for other in after)
            await gateway.submit(attempt.id, effects + insert("gateway.dependencies", *waits))
    return summarise(attempt.id, await events_of(gateway.db, attempt.id, limit=1))


@router.post("/missions/{mission_id}/run", status_code=202)
async def run_mission(
    mission_id: UUID, gateway: TheGateway, caller: Buyer, start: Start | None = None
) -> Mission:
    """Admit the mission. Once this answers, the mission will end or visibly wait."""
    await check_visible(gateway.db, caller, mission_id)
    sponsor = caller.owner if start and start.sponsor else None
    if sponsor:
        if caller.role != "admin":
            raise Problem(403, "forbidden", "Only an admin can sponsor a mission.")
        query = "SELECT requested_by FROM gateway.missions WHERE id = $1"
        if sponsor == await gateway.db.fetchval(query, mission_id):
            raise Refusal("own_request")
    admitted = MissionAdmitted(by=caller.owner, sponsored=sponsor is not None)
    # Room is checked last, so that the repeat of a start that succeeded is told so.
    room = runtime_db.require_room(runs_max=gateway.settings.missions_in_progress)
    await gateway.submit(mission_id, record(admitted) + admission(mission_id, sponsor) + room)
    return await show(gateway.db, mission_id)


def _agent(caller: Caller, request: MissionRequest) -> str:
    agent = request.agent or caller.agent
    if agent is None:
        raise Problem(422, "invalid_request", "This key has no agent of its own, so name one.")
    if caller.confined_to not in (None, agent):
        raise Problem(403, "forbidden", "An agent's key spends only that agent's grant.")
    return agent


async def _dependencies(gateway: Gateway, caller: Caller, request: MissionRequest) -> list[UUID]:
    for other in request.after:
        await check_visible(gateway.db, caller, other, f"mission to wait for: {other}")
    return list(dict.fromkeys(request.after))
