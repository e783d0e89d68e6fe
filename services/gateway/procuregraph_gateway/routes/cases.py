"""What needs a person: holds, incidents, refund claims and parked messages."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from fastapi import APIRouter
from pydantic import BaseModel, Field

from procuregraph_gateway.auth import Admin, Staff
from procuregraph_gateway.gateway import Gateway, TheGateway
from procuregraph_gateway.paging import Cursor, Limit, Page, next_cursor
from procuregraph_gateway.problems import Problem, not_found
from procuregraph_shared.contracts.base import Contract
from procuregraph_shared.contracts.facts import MessageRetried
from procuregraph_shared.contracts.messages import ResolvePayment
from procuregraph_shared.contracts.outcomes import CaseKind
from procuregraph_shared.domain.money import ShownDollars, format_dollars
from procuregraph_shared.procedures import runtime_db
from procuregraph_shared.procedures.cases import ORGANISATION, close_case
from procuregraph_shared.runtime import record, send

router = APIRouter(prefix="/api/cases", tags=["cases"])

_CASES = """
    SELECT c.*, coalesce(p.held, 0) AS held
    FROM policy.case_states c LEFT JOIN saga.payment_states p ON p.id = c.payment_id
"""
_PARKED = """
    SELECT id, 'parked_message' AS kind, node AS code, error AS detail, run_id AS mission_id,
        parked_at AS opened_at
    FROM runtime.pending WHERE parked_at IS NOT NULL
"""


class Case(BaseModel):
    id: UUID
    kind: CaseKind | Literal["parked_message"]
    code: str
    detail: str | None = None
    mission_id: UUID | None
    payment_id: UUID | None = None
    provider: str | None = None
    amount: ShownDollars = 0
    held: ShownDollars = 0
    """What its payment still keeps reserved."""
    opened_at: datetime
    closed_at: datetime | None = None
    closed_by: str | None = None
    resolution: str | None = None


class Resolution(Contract):
    reason: str = Field(min_length=1, max_length=1000, pattern=r"^[^\x00]*[^\x00\s][^\x00]*$")
    ruling: Literal["release", "spend"] | None = None
    """What to do with money that a hold or an incident keeps reserved."""


@router.get("")
async def list_cases(
    gateway: TheGateway,
    caller: Staff,
    closed: bool = False,
    cursor: Cursor = None,
    limit: Limit = 50,
) -> Page[Case]:
    """Open cases, oldest first, and closed ones too on request. Parked messages lead."""
    parked = [] if cursor else await gateway.db.fetch(f"{_PARKED} ORDER BY parked_at LIMIT 200")
    rows = await gateway.db.fetch(
        f"{_CASES} WHERE ($1 OR closed_at IS NULL) AND number > $2 ORDER BY number LIMIT $3",
        closed,
        cursor or 0,
        limit,
    )
    cases = [Case(**row) for row in (*parked, *rows)]
    return Page(items=cases, next_cursor=next_cursor([row["number"] for row in rows], limit))


@router.post("/{case_id}/resolve", status_code=204)
async def resolve_case(
    case_id: UUID, resolution: Resolution, gateway: TheGateway, caller: Admin
) -> None:
    """Close a case with a recorded reason. A parked message is tried again."""
    case = await _case(gateway, case_id)
    holds_money = case.kind in ("hold", "incident") and case.held > 0
    if holds_money and not resolution.ruling and not case.closed_at:
        detail = f"${format_dollars(case.held)} is still held. Rule on it: release or spend."
        raise Problem(422, "ruling_needed", detail)
    if resolution.ruling and not holds_money and not case.closed_at:
        raise Problem(422, "nothing_held", "This case holds no money, so it takes no ruling.")

    if case.kind == "parked_message":
        retried = MessageRetried(by=caller.owner, message_id=case.id, reason=resolution.reason)
        effects = record(retried) + runtime_db.retry(message_id=case.id)
    else:
        effects = close_case(case.id, resolution.reason, by=caller.owner)
    if resolution.ruling and case.payment_id:
        ruling = ResolvePayment(payment_id=case.payment_id, ruling=resolution.ruling)
        effects += send("resolve_payment", ruling)
    await gateway.submit(case.mission_id or ORGANISATION, effects)


async def _case(gateway: Gateway, id: UUID) -> Case:
    for query in (f"{_CASES} WHERE c.id = $1", f"{_PARKED} AND id = $1"):
        if row := await gateway.db.fetchrow(query, id):
            return Case(**row)
    raise not_found("case")
