"""How uploaded files would be read, for a person to check before writing a brief."""

import asyncio
from itertools import islice
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query
from pydantic import BaseModel

from procuregraph_gateway import tables
from procuregraph_gateway.auth import Buyer
from procuregraph_gateway.datasets import dataset_file
from procuregraph_gateway.gateway import TheGateway
from procuregraph_gateway.tables.formats import open_table
from procuregraph_gateway.tables.profile import body, profile
from procuregraph_gateway.workloads import Source, Workload, workload_for

router = APIRouter(prefix="/api", tags=["datasets"])

ROWS_SHOWN, CHARS_SHOWN = 5, 200


class Head(BaseModel):
    sheet: str | None
    columns: list[str]
    rows: list[list[str]]


@router.get("/datasets/{dataset_id}/head")
async def get_head(
    dataset_id: UUID,
    gateway: TheGateway,
    caller: Buyer,
    sheet: Annotated[str | None, Query(max_length=200)] = None,
) -> Head:
    """The names of the columns, and the start of the first few rows."""
    async with gateway.files.turn():
        data = await dataset_file(gateway.db, caller, dataset_id)
        return await asyncio.to_thread(_head, data, sheet)


@router.post("/workloads")
async def read_workload(source: Source, gateway: TheGateway, caller: Buyer) -> Workload:
    """Which columns hold the text and the label, and how many rows are known or to be bought."""
    return await workload_for(gateway, caller, source)


def _head(file: tables.File, sheet: str | None) -> Head:
    table = open_table(file, sheet, ())
    columns = [column.name for column in profile(table)]
    rows = [[cell[:CHARS_SHOWN] for cell in cells] for _, cells in islice(body(table), ROWS_SHOWN)]
    return Head(sheet=table.sheet, columns=columns, rows=rows)
