"""Previewing, creating and starting missions."""

import asyncio
from uuid import UUID

from fastapi import APIRouter
from pydantic import BaseModel

from procuregraph_gateway.auth import Buyer, Caller
from procuregraph_gateway.catalogues import catalogue_id, check_still_listed
from procuregraph_gateway.duplicates import twin_of, unfinished_on
from procuregraph_gateway.gateway import Gateway, TheGateway
from procuregraph_gateway.idempotency import Attempt, IdempotencyKey
from procuregraph_gateway.mission_request import MissionRequest
from procuregraph_gateway.missions import admission, check_visible, show
from procuregraph_gateway.problems import Problem
from procuregraph_gateway.provider_checks import failing
from procuregraph_gateway.routes.retries import check_can_be_retried
from procuregraph_gateway.workloads import DominantText, Workload, dominant_in, workload_for
from procuregraph_shared.contracts.base import Contract
from procuregraph_shared.contracts.facts import (
    MissionAdmitted,
    MissionCreated,
    PreviewReady,
    PreviewRefused,
)
from procuregraph_shared.contracts.mandate import Options
from procuregraph_shared.contracts.messages import PreviewMandate
from procuregraph_shared.contracts.mission import Mission
from procuregraph_shared.contracts.outcomes import FileRows, Filled, VerdictBasis
from procuregraph_shared.domain.money import ShownDollars
from procuregraph_shared.domain.targets import Target
from procuregraph_shared.procedures import runtime_db, verifier_db
from procuregraph_shared.reading.answers import sheet_for_retry
from procuregraph_shared.reading.lookups import events_of
from procuregraph_shared.reading.summary import summarise
from procuregraph_shared.runtime import NOTHING, Effects, Refusal, insert, record

router = APIRouter(prefix="/api", tags=["missions"])


class Recipient(BaseModel):
    provider: str
    rail: str
    cost: ShownDollars
    audition_cost_max: ShownDollars


class Preview(BaseModel):
    task: str
    budget: ShownDollars
    quality_bp: int
    """The target for accuracy, or 0 if there is none."""
    targets: list[Target]
    basis: VerdictBasis
    """What the verdict will rest on."""
    dominant_texts: list[DominantText]
    """Each fills so much of the file that no check row can speak for it."""
    deadline_seconds: int | None
    options: Options
    workload: Workload
    audition_rows: int
    check_rows: int
    example_rows: int
    quotes: list[Recipient]
    """Every provider that may receive rows."""
    mix_cost_max: ShownDollars | None
    """A mix costs from nothing, if the local model is enough, up to this, and its auditions."""
    left_out: dict[str, str]
    warnings: list[str]
    catalogue: str
    """Send it with the mission, to buy from these very entries."""
    rows_to_buy: int
    """Rows of the file. For a retry, only those that are missing or doubtful."""
    unfinished: UUID | None
    """A mission of the same agent that is still at work on these rows."""


class Start(Contract):
    sponsor: bool = False
    """For an admin: fund whatever the grant lacks, and approve the mission's payments."""


@router.post("/previews")
async def preview_mission(request: MissionRequest, gateway: TheGateway, caller: Buyer) -> Preview:
    """Say how a request would be read and what it would cost. No row is sent, and nothing spent."""
    await _dependencies(gateway, caller, request)
    await _check_retry(gateway, caller, request)
    catalogue = await catalogue_id(gateway.db, request.catalogue)
    workload = await workload_for(gateway, caller, request)
    agent = caller.confined_to or request.agent or caller.agent
    question = PreviewMandate(
        workload_id=workload.id,
        brief=request.brief(),
        agent=agent,
        catalogue=catalogue,
        retries=request.retries,
        failing=await failing(gateway, caller, catalogue, request.options.providers),
    )
    async with gateway.previews.turn():
        answer = await gateway.ask("preview_mandate", question, seconds=120)
    match answer:
        case PreviewReady(mandate=mandate, plan=plan, carried=carried):
            terms = mandate.model_dump() | plan.model_dump(exclude={"warnings"})
            kept = sum(carried.by_source.values()) - carried.doubtful
            return Preview(
                workload=workload,
                targets=mandate.targets,
                basis=plan.provenance.basis,
                dominant_texts=await dominant_in(gateway.db, workload.id),
                warnings=workload.warnings + plan.warnings,
                catalogue=catalogue,
                rows_to_buy=workload.rows_to_label - kept,
                unfinished=await unfinished_on(gateway.db, workload.id, agent),
                **terms,
            )
        case PreviewRefused(reason=reason, detail=detail):
            raise Problem(422, reason, detail)
        case _:
            raise TypeError(f"a preview is not answered with {answer.type}")


@router.post("/missions", status_code=201)
async def create_mission(
    request: MissionRequest,
    idempotency_key: IdempotencyKey,
    gateway: TheGateway,
    caller: Buyer,
    join: bool = False,
) -> Mission:
    """With `join`, the answer is the mission that the same request made before, if there is one
    that has not ended, or that no buyer has read since it ended."""
    condition = NOTHING
    if join:
        found = await twin_of(gateway.db, _agent(caller, request), request.sha256())
        if isinstance(found, Mission):
            return found
        condition = found
    attempt = Attempt.of(caller, idempotency_key, "missions", request)
    async with attempt.first_time(gateway.db) as first:
        if first:
            creation = await _creation(gateway, caller, request, attempt.id)
            await gateway.submit(attempt.id, attempt.done + condition + creation)
    return summarise(attempt.id, await events_of(gateway.db, attempt.id, limit=1))


async def _creation(gateway: Gateway, caller: Caller, request: MissionRequest, id: UUID) -> Effects:
    agent, after = _agent(caller, request), await _dependencies(gateway, caller, request)
    await _check_retry(gateway, caller, request)
    workload = await workload_for(gateway, caller, request)
    carried, carrying = Filled(), NOTHING
    if earlier := request.retries:
        sheet = await sheet_for_retry(gateway.db, workload.id, earlier, request.quality_bp)
        carried = Filled.of(await asyncio.to_thread(sheet.filled))
        carrying = verifier_db.carry(
            earlier=earlier, mission_id=id, workload_id=workload.id, target_bp=request.quality_bp
        )
    created = MissionCreated(
        by=caller.owner,
        agent=agent,
        tags=request.tags,
        after=after,
        retries=earlier,
        file_rows=FileRows(
            known=workload.rows_known,
            earlier=workload.rows_earlier,
            unlabelled=workload.rows_to_label,
            carried=carried,
        ),
        **workload.model_dump(include={"data_sha256", "work_rows", "known_rows", "warnings"}),
    )
    mission = request.model_dump(include={"tags", "retries", "details"}) | {
        "id": id,
        "agent": agent,
        "workload_id": workload.id,
        "brief": request.brief(),
        "requested_by": caller.owner,
        "catalogue": request.catalogue and await catalogue_id(gateway.db, request.catalogue),
        "request_sha256": request.sha256(),
    }
    waits = ({"mission_id": id, "waits_for": other} for other in after)
    return (
        record(created)
        + insert("gateway.missions", mission)
        + insert("gateway.dependencies", *waits)
        + carrying
    )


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
    if caller.role != "admin":
        await check_still_listed(gateway.db, mission_id)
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


async def _check_retry(gateway: Gateway, caller: Caller, request: MissionRequest) -> None:
    if request.retries is None:
        return
    await check_can_be_retried(gateway.db, caller, request.retries)
    query = "SELECT brief->>'work' FROM gateway.missions WHERE id = $1"
    if request.work != (work := await gateway.db.fetchval(query, request.retries)):
        raise Problem(422, "invalid_request", f"A retry keeps its kind of work, which is {work}.")


async def _dependencies(gateway: Gateway, caller: Caller, request: MissionRequest) -> list[UUID]:
    for other in request.after:
        await check_visible(gateway.db, caller, other, f"mission to wait for: {other}")
    return list(dict.fromkeys(request.after))
