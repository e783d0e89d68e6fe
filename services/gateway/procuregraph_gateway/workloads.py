"""Turns uploaded files into stored rows, once for each way of reading them."""

import asyncio
import hashlib
from collections.abc import AsyncIterator
from functools import partial
from itertools import chain
from typing import Annotated
from uuid import UUID

from pydantic import AfterValidator, Field

from procuregraph_gateway import tables
from procuregraph_gateway.auth import Caller
from procuregraph_gateway.datasets import check_dataset, load_dataset
from procuregraph_gateway.gateway import Gateway
from procuregraph_gateway.likeness import unlike_warnings
from procuregraph_gateway.problems import Problem
from procuregraph_shared import plugins
from procuregraph_shared.contracts.base import Contract, Name
from procuregraph_shared.domain.grading import label_key
from procuregraph_shared.graders import LABELS, grader_for
from procuregraph_shared.reading.lookups import delivered_labels
from procuregraph_shared.runtime import Database
from procuregraph_shared.runtime.ledger import digest

ROWS_IN_A_TURN = 1000
NO_NUL = r"^[^\x00]*$"
Short = Annotated[str, Field(min_length=1, max_length=200, pattern=NO_NUL)]

_LINKED = """
    SELECT id FROM gateway.missions
    WHERE $1 IN (id, follows) OR id = (SELECT follows FROM gateway.missions WHERE id = $1)
    ORDER BY number
"""


class Reading(Contract):
    """How to read the files. Whatever is left out is inferred."""

    text_columns: list[Short] = Field([], max_length=100)
    label_column: Short | None = None
    sheet: Short | None = None
    labels: list[Short] = Field([], max_length=1000)
    """Labels that the answer key lacks."""

    def columns(self, free_text: bool = False) -> tables.Columns:
        text, labels = tuple(self.text_columns), tuple(self.labels)
        return tables.Columns(text, self.label_column, self.sheet, labels, free_text)


class Source(Reading):
    data: UUID
    """The dataset to label. Its rows that have a label join the answer key."""
    answer_key: UUID | None = None
    instructions: str = Field("", max_length=20_000, pattern=NO_NUL)
    """Label definitions for providers."""
    work: Annotated[Name, AfterValidator(partial(plugins.require, "graders"))] = LABELS
    """The kind of work. Plugins add others."""


class Workload(Contract):
    id: UUID
    data_sha256: str
    text_columns: list[str]
    label_column: str
    labels: int
    data_rows: int
    work_rows: int
    known_rows: int
    filled_from_key: int
    warnings: list[str]


async def workload_for(gateway: Gateway, caller: Caller, source: Source) -> Workload:
    db = gateway.db
    data_sha256 = await check_dataset(db, caller, source.data)
    if source.answer_key:
        await check_dataset(db, caller, source.answer_key)
    id = UUID(digest(source.model_dump(mode="json", include=set(Source.model_fields)))[:32])
    if stored := await db.fetchval("SELECT reading FROM gateway.workloads WHERE id = $1", id):
        return Workload.model_validate(stored)
    async with gateway.files.turn():
        return await _read_and_store(db, id, source, data_sha256)


async def _read_and_store(db: Database, id: UUID, source: Source, data_sha256: str) -> Workload:
    data, answer_key = await _files(db, source.data, source.answer_key)
    columns = source.columns(free_text=not grader_for(source.work).closed)
    read = await asyncio.to_thread(tables.read_workload, data, answer_key, columns)
    unlike = await asyncio.to_thread(unlike_warnings, [text for text, _ in read.known], read.work)
    workload = Workload(
        id=id,
        data_sha256=data_sha256,
        text_columns=list(read.text_columns),
        label_column=read.label_column,
        labels=len(read.labels),
        data_rows=read.data_rows,
        work_rows=len(read.work),
        known_rows=len(read.known),
        filled_from_key=read.filled_from_key,
        warnings=read.warnings + unlike,
    )
    async with db.acquire() as connection, connection.transaction():
        is_first = await connection.fetchval(
            "INSERT INTO gateway.workloads VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)"
            " ON CONFLICT DO NOTHING RETURNING true",
            id,
            source.data,
            source.answer_key,
            source.model_dump(include=set(Reading.model_fields)),
            source.instructions,
            read.labels,
            workload.work_rows,
            workload.known_rows,
            workload,
        )
        if is_first:
            rows = _rows(id, read)
            await connection.copy_records_to_table("rows", schema_name="gateway", records=rows)
    return workload


async def result_file(db: Database, mission_id: UUID, *, merged: bool = True) -> tables.Filled:
    """The mission's data file, with every label that is known or has been delivered filled in.

    Merged, it is the same for a mission and its follow-on, whose labels replace the first's.
    """
    stored = await db.fetchrow(
        "SELECT data_id, answer_key_id, columns, labels, work_rows FROM gateway.workloads"
        " WHERE id = (SELECT workload_id FROM gateway.missions WHERE id = $1)",
        mission_id,
    )
    if stored is None:
        raise Problem(410, "rows_deleted", "An admin has deleted this mission's rows.")
    data, answer_key = await _files(db, stored["data_id"], stored["answer_key_id"])
    answers: dict[int, str] = {}
    for id in await linked_missions(db, mission_id) if merged else [mission_id]:
        answers |= await delivered_labels(db, id)
    for check_row in [row for row in answers if row >= stored["work_rows"]]:
        del answers[check_row]
    columns = Reading.model_validate(stored["columns"]).columns(free_text=not stored["labels"])
    return await asyncio.to_thread(tables.fill, data, answer_key, columns, answers)


async def result_sha256(gateway: Gateway, mission_id: UUID) -> str:
    query = "SELECT max(result_sha256) FROM gateway.missions WHERE id = ANY($1)"
    if kept := await gateway.db.fetchval(query, await linked_missions(gateway.db, mission_id)):
        return str(kept)
    async with gateway.files.turn():
        result = await result_file(gateway.db, mission_id)
        return await asyncio.to_thread(result.content.sha256)


async def linked_missions(db: Database, mission_id: UUID) -> list[UUID]:
    """A mission and its follow-on, given either."""
    return [id for (id,) in await db.fetch(_LINKED, mission_id)]


async def _files(
    db: Database, data_id: UUID, answer_key_id: UUID | None
) -> tuple[tables.File, tables.File | None]:
    data = await load_dataset(db, data_id)
    return data, await load_dataset(db, answer_key_id) if answer_key_id else None


async def _rows(id: UUID, read: tables.Workload) -> AsyncIterator[tuple[object, ...]]:
    work = ((text, None) for text in read.work)
    for number, (text, label) in enumerate(chain(work, read.known)):
        fingerprint = hashlib.sha256(label_key(text).encode()).digest() if label else None
        yield id, number, text, label, fingerprint
        if number % ROWS_IN_A_TURN == 0:
            await asyncio.sleep(0)  # Or a large copy would hold up every other request.
