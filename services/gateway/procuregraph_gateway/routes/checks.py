"""Health, readiness and the audit."""

from fastapi import APIRouter
from pydantic import BaseModel

from procuregraph_gateway.audit import audit_records
from procuregraph_gateway.auth import Staff
from procuregraph_gateway.gateway import TheGateway
from procuregraph_gateway.problems import SOON, Problem
from procuregraph_shared.contracts.facts import RailsAudited
from procuregraph_shared.contracts.messages import Proceed

router = APIRouter(tags=["checks"])


class Health(BaseModel):
    ok: bool = True


class Audit(BaseModel):
    ok: bool
    missions: int
    payments_checked: int
    """Against the chain or a card issuer. A metered provider has no record to check."""
    problems: list[str]


@router.get("/healthz")
async def health() -> Health:
    return Health()


@router.get("/readyz")
async def readiness(gateway: TheGateway) -> Health:
    if problem := await gateway.readiness.problem():
        raise Problem(503, "unavailable", problem, SOON)
    return Health()


@router.post("/api/audit")
async def audit(gateway: TheGateway, caller: Staff) -> Audit:
    """Check all books and ledgers against each other, and against the rails."""
    async with gateway.audits.turn():
        missions, problems = await audit_records(gateway.db)
        rails = RailsAudited.model_validate(
            await gateway.ask("audit_rails", Proceed(), seconds=600)
        )
    problems += rails.problems
    return Audit(
        ok=not problems,
        missions=missions,
        payments_checked=rails.payments_checked,
        problems=problems,
    )
