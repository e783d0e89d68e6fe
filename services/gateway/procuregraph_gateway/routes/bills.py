"""A provider's usage export, held against the books."""

import asyncio
from calendar import monthrange
from datetime import UTC, date, datetime
from typing import Annotated

from fastapi import APIRouter, Query, Request

from procuregraph_gateway import tables
from procuregraph_gateway.auth import Staff
from procuregraph_gateway.bills.charges import charges_around
from procuregraph_gateway.bills.comparing import Comparison, compare
from procuregraph_gateway.bills.reading import Bill, read_bill
from procuregraph_gateway.gateway import TheGateway
from procuregraph_gateway.statements import MONTH_PATTERN
from procuregraph_gateway.uploads import FILE_BODY, uploaded
from procuregraph_shared.contracts.base import Name

router = APIRouter(prefix="/api/bills", tags=["budgets"])


@router.post("/compare", openapi_extra=FILE_BODY)
async def compare_bill(
    request: Request,
    gateway: TheGateway,
    caller: Staff,
    month: Annotated[str | None, Query(pattern=f"^{MONTH_PATTERN}$")] = None,
    provider: Annotated[list[Name] | None, Query()] = None,
) -> Comparison:
    """List where the export and the metered payments differ. Nothing is stored or booked.

    It covers the export's own days, or those of them that are in `month`.
    """
    async with gateway.uploads.turn(), uploaded(request) as (name, file), gateway.files.turn():
        bill = await asyncio.to_thread(read_bill, tables.File(name, await file.read()))
        days = _days(bill, month)
        charges = await charges_around(gateway.db, *days)
        comparison = await asyncio.to_thread(compare, bill, charges, days, provider or ())
    if comparison.differences and comparison.last_day >= datetime.now(UTC).date():
        comparison.warnings.append("Its last day is not over, so it may lack the latest calls.")
    return comparison


def _days(bill: Bill, month: str | None) -> tuple[date, date]:
    days = {line.day for line in bill.lines if line.day}
    if month and not days:
        first = date.fromisoformat(f"{month}-01")
        return first, first.replace(day=monthrange(first.year, first.month)[1])
    if not days:
        raise tables.BadFile.at(bill.name, "it has no dates. Name the month that it is for.")
    if chosen := [day for day in days if month in (None, f"{day:%Y-%m}")]:
        return min(chosen), max(chosen)
    problem = f"it runs from {min(days)} to {max(days)}, and has no day in {month}."
    raise tables.BadFile.at(bill.name, problem)
