"""An agent's definition, and its prompts: generate, evaluate, activate."""

import asyncio
from contextlib import aclosing, suppress
from datetime import datetime
from typing import Annotated
from uuid import UUID, uuid5

from fastapi import APIRouter, Path
from pydantic import BaseModel, computed_field

from procuregraph_gateway.administration import administer
from procuregraph_gateway.auth import Admin, Staff
from procuregraph_gateway.door import Door, TheDoor
from procuregraph_gateway.idempotency import Attempt, IdempotencyKey
from procuregraph_gateway.problems import Problem, not_found
from procuregraph_shared.cases import ORGANISATION
from procuregraph_shared.contract import NAME_PATTERN, Contract
from procuregraph_shared.facts import PromptAnswer, PromptRefused
from procuregraph_shared.messages import EvaluatePrompt, GeneratePrompt
from procuregraph_shared.prompts import Definition, EvalLimits, Report, RoleName
from procuregraph_shared.runtime import Effects, Refusal, call, send

router = APIRouter(prefix="/api/agents/{name}", tags=["prompts"])

AgentName = Annotated[str, Path(pattern=NAME_PATTERN)]
Number = Annotated[int, Path(ge=1, lt=2**31)]

PATIENCE_SECONDS = 120


class NewPrompt(Contract):
    role: RoleName


class Version(BaseModel):
    id: UUID
    agent: str
    number: int
    role: RoleName
    content: str
    sha256: str
    created_at: datetime
    report: Report | None
    gated_at: datetime | None
    active: bool

    @computed_field  # type: ignore[prop-decorator]
    @property
    def objections(self) -> list[str]:
        """Why it cannot be activated."""
        return self.report.objections if self.report else ["it has not been evaluated"]


@router.get("/definition")
async def get_definition(name: AgentName, door: TheDoor, caller: Staff) -> Definition:
    await _check_exists(door, name)
    query = "SELECT definition FROM mandate.agent_definitions WHERE agent = $1"
    return Definition.model_validate(await door.db.fetchval(query, name) or {})


@router.put("/definition")
async def define_agent(
    name: AgentName, definition: Definition, door: TheDoor, caller: Admin
) -> Definition:
    """Prompts that exist stay as they are. The next one generated follows this."""
    await _check_exists(door, name)
    defining = call("mandate.define_agent", agent=name, definition=definition)
    await administer(door, caller, "define_agent", defining, name)
    return definition


@router.get("/prompts")
async def list_prompts(name: AgentName, door: TheDoor, caller: Staff) -> list[Version]:
    await _check_exists(door, name)
    query = "SELECT * FROM mandate.prompts WHERE agent = $1 ORDER BY number"
    return [Version(**row) for row in await door.db.fetch(query, name)]


@router.get("/prompts/{number}")
async def get_prompt(name: AgentName, number: Number, door: TheDoor, caller: Staff) -> Version:
    query = "SELECT * FROM mandate.prompts WHERE agent = $1 AND number = $2"
    if not (row := await door.db.fetchrow(query, name, number)):
        raise not_found("prompt version")
    return Version(**row)


@router.post("/prompts", status_code=201)
async def generate_prompt(
    name: AgentName, new: NewPrompt, idempotency_key: IdempotencyKey, door: TheDoor, caller: Admin
) -> Version:
    if await get_definition(name, door, caller) == Definition():
        detail = f"{name} has no description or rules. Add them: procuregraph agents define."
        raise Problem(409, "agent_undefined", detail)
    attempt = Attempt.of(caller, idempotency_key, f"prompts/{name}", new)
    request = GeneratePrompt(request_id=attempt.id, agent=name, role=new.role)
    async with door.prompts.turn():
        await _ask(door, name, attempt, send("generate_prompt", request), PATIENCE_SECONDS)
    (row,) = await door.db.fetch("SELECT * FROM mandate.prompts WHERE id = $1", attempt.id)
    return Version(**row)


@router.post("/prompts/{number}/evaluate")
async def evaluate_prompt(
    name: AgentName,
    number: Number,
    idempotency_key: IdempotencyKey,
    door: TheDoor,
    caller: Admin,
    limits: EvalLimits | None = None,
) -> Version:
    """Run the role's cases against the live model. No route accepts a report from outside."""
    version, limits = await get_prompt(name, number, door, caller), limits or EvalLimits()
    attempt = Attempt.of(caller, idempotency_key, f"evaluate/{version.id}", limits)
    request = EvaluatePrompt(request_id=attempt.id, version_id=version.id, limits=limits)
    seconds = limits.seconds + PATIENCE_SECONDS
    async with door.prompts.turn():
        await _ask(door, name, attempt, send("evaluate_prompt", request), seconds)
    return await get_prompt(name, number, door, caller)


@router.post("/prompts/{number}/activate")
async def activate_prompt(name: AgentName, number: Number, door: TheDoor, caller: Admin) -> Version:
    version = await get_prompt(name, number, door, caller)
    if version.objections:
        detail = f"Version {number} cannot be activated: {'; '.join(version.objections)}."
        raise Problem(409, "gate_not_passed", detail)
    activation = call("mandate.activate_prompt", id=version.id)
    await administer(door, caller, "activate_prompt", activation, f"{name}/{number}")
    return await get_prompt(name, number, door, caller)


@router.post("/prompts/{number}/deactivate")
async def deactivate_prompt(
    name: AgentName, number: Number, door: TheDoor, caller: Admin
) -> Version:
    """If this version is active, its role goes back to the shipped prompt."""
    version = await get_prompt(name, number, door, caller)
    ending = call("mandate.deactivate_prompt", id=version.id)
    await administer(door, caller, "deactivate_prompt", ending, f"{name}/{number}")
    return await get_prompt(name, number, door, caller)


async def _check_exists(door: Door, name: str) -> None:
    if not await door.db.fetchval("SELECT true FROM policy.agent_states() WHERE name = $1", name):
        raise Refusal("unknown_agent")


async def _ask(door: Door, agent: str, attempt: Attempt, request: Effects, seconds: int) -> None:
    """Store the request in the agent's own run, once, and wait for its answer there."""
    run_id = uuid5(ORGANISATION, agent)
    async with attempt.first_time(door.db) as first:
        if first:
            await door.submit(run_id, attempt.done + request)
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds), aclosing(door.follow(run_id)) as batches:
            async for events in batches:
                for fact in (event.fact for event in events):
                    if isinstance(fact, PromptAnswer) and fact.request_id == attempt.id:
                        if isinstance(fact, PromptRefused):
                            raise Problem(409, fact.reason, fact.detail)
                        return
    detail = "The mandate service has not answered. The request is stored; is the service running?"
    raise Problem(504, "no_answer", detail)
