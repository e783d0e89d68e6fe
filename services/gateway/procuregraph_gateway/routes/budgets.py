"""The organisation's funds, its agents and their grants, and the switch that stops all spending."""

from typing import Annotated

from fastapi import APIRouter, Path
from pydantic import BaseModel, Field

from procuregraph_gateway.administration import administer
from procuregraph_gateway.auth import Admin, Anyone, Staff
from procuregraph_gateway.door import Door, TheDoor
from procuregraph_gateway.idempotency import Attempt, IdempotencyKey
from procuregraph_gateway.problems import Problem
from procuregraph_shared.contract import NAME_PATTERN, Contract, Name
from procuregraph_shared.money import Dollars, ShownDollars
from procuregraph_shared.prompts import Definition
from procuregraph_shared.runtime import call

router = APIRouter(prefix="/api", tags=["budgets"])

AgentName = Annotated[str, Path(pattern=NAME_PATTERN)]


class Organisation(BaseModel):
    available: ShownDollars
    """Funds that have not been granted. A forced charge can make this negative."""
    spending_stopped: bool


class Agent(BaseModel):
    name: str
    available: ShownDollars
    monthly: ShownDollars | None
    frozen_because: str | None


class Funding(Contract):
    amount: Annotated[Dollars, Field(gt=0)]
    reference: str | None = Field(None, max_length=200, pattern=r"^[^\x00-\x1f]*$")


class NewAgent(Definition):
    name: Name


class Grant(Contract):
    amount: Dollars
    monthly: bool = False
    """Top the grant up to the amount each month, instead of adding it once. Zero ends that."""


@router.get("/organisation")
async def get_organisation(door: TheDoor, caller: Staff) -> Organisation:
    (row,) = await door.db.fetch(
        "SELECT balance AS available, all_paused AS spending_stopped"
        " FROM policy.balances, runtime.run_states WHERE name = 'organisation' LIMIT 1"
    )
    return Organisation(**row)


@router.post("/organisation/fund")
async def fund(
    funding: Funding, idempotency_key: IdempotencyKey, door: TheDoor, caller: Admin
) -> Organisation:
    """Record money that the organisation allows to be spent. This moves nothing on any rail."""
    attempt = Attempt.of(caller, idempotency_key, "fund", funding)
    async with attempt.first_time(door.db) as first:
        if first:
            reference = funding.reference or caller.owner
            effects = attempt.done + call("policy.fund", amount=funding.amount, reference=reference)
            await administer(door, caller, "fund", effects, amount=funding.amount)
    return await get_organisation(door, caller)


@router.post("/organisation/stop")
async def stop_spending(door: TheDoor, caller: Admin) -> Organisation:
    """Hold every mission. Payments in flight are followed to their end; nothing new is signed."""
    await administer(door, caller, "stop_spending", call("runtime.set_all_paused", all_paused=True))
    return await get_organisation(door, caller)


@router.post("/organisation/resume")
async def resume_spending(door: TheDoor, caller: Admin) -> Organisation:
    lifting = call("runtime.set_all_paused", all_paused=False)
    await administer(door, caller, "resume_spending", lifting)
    return await get_organisation(door, caller)


@router.get("/agents")
async def list_agents(door: TheDoor, caller: Anyone) -> list[Agent]:
    return await _agents(door, caller.confined_to)


@router.post("/agents", status_code=201)
async def create_agent(agent: NewAgent, door: TheDoor, caller: Admin) -> Agent:
    creation = call("policy.create_agent", name=agent.name) + call(
        "mandate.define_agent", agent=agent.name, definition=agent.model_dump(exclude={"name"})
    )
    await administer(door, caller, "create_agent", creation, agent.name)
    return (await _agents(door, agent.name))[0]


@router.post("/agents/{name}/grant")
async def give_grant(
    name: AgentName, grant: Grant, idempotency_key: IdempotencyKey, door: TheDoor, caller: Admin
) -> Agent:
    if not (grant.amount or grant.monthly):
        raise Problem(422, "invalid_request", "A grant must be more than zero.")
    attempt = Attempt.of(caller, idempotency_key, f"grant/{name}", grant)
    async with attempt.first_time(door.db) as first:
        if first:
            effects = attempt.done + call(
                "policy.give_grant",
                agent=name,
                amount=grant.amount,
                monthly=grant.monthly,
                reference=caller.owner,
            )
            action = "grant_monthly" if grant.monthly else "grant"
            await administer(door, caller, action, effects, name, grant.amount)
    return (await _agents(door, name))[0]


@router.post("/agents/{name}/freeze")
async def freeze_agent(name: AgentName, door: TheDoor, caller: Admin) -> Agent:
    """A frozen agent can fund and reserve nothing. What it has reserved runs its course."""
    freezing = call("policy.set_frozen", agent=name, because=f"frozen by {caller.owner}")
    await administer(door, caller, "freeze", freezing, name)
    return (await _agents(door, name))[0]


@router.post("/agents/{name}/unfreeze")
async def unfreeze_agent(name: AgentName, door: TheDoor, caller: Admin) -> Agent:
    thawing = call("policy.set_frozen", agent=name, because=None)
    await administer(door, caller, "unfreeze", thawing, name)
    return (await _agents(door, name))[0]


async def _agents(door: Door, only: str | None) -> list[Agent]:
    query = "SELECT * FROM policy.agent_states() WHERE name = coalesce($1, name) ORDER BY name"
    return [Agent(**row) for row in await door.db.fetch(query, only)]
