"""Turns uploaded files into stored rows, once for each way of reading them."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Annotated
from uuid import UUID

from pydantic import AfterValidator, Field

from procuregraph_gateway import tables
from procuregraph_gateway.auth import Caller
from procuregraph_gateway.datasets import check_dataset, load_dataset
from procuregraph_gateway.gateway import Gateway
from procuregraph_gateway.provenance import draws_from, returned_among
from procuregraph_shared import plugins
from procuregraph_shared.contracts.base import Contract, Name
from procuregraph_shared.domain.answers import AnswerSheet
from procuregraph_shared.domain.label_mix import mix_warnings
from procuregraph_shared.domain.likeness import unlike_warnings
from procuregraph_shared.domain.provenance import sampled_rows
from procuregraph_shared.domain.repeats import dominant_texts
from procuregraph_shared.domain.work import KNOWN_ROWS_MIN, fingerprint
from procuregraph_shared.graders import LABELS, grader_for
from procuregraph_shared.runtime import Database
from procuregraph_shared.runtime.ledger import digest

ROWS_IN_A_TURN = 1000
NO_NUL = r"^[^\x00]*$"
Short = Annotated[str, Field(min_length=1, max_length=200, pattern=NO_NUL)]

_RETURNED = (
    "{:,} labelled texts have come back from an earlier result. They keep their labels, but are no "
    "known rows, and the verdict is not about them. If a person has checked them all, say so with "
    "--labels-checked. To finish an earlier mission's file, use `missions retry`."
)


class Reading(Contract):
    """How to read the files. Whatever is left out is inferred."""

    text_columns: list[Short] = Field([], max_length=100)
    label_column: Short | None = None
    sheet: Short | None = None
    labels: list[Short] = Field([], max_length=1000)
    """Labels that the answer key lacks."""
    labels_checked: bool = False
    """A person has checked every label in the files, so delivered ones count as known too."""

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
    rows_known: int
    """Rows of the data file that have a label, or get one from the key."""
    rows_earlier: int = 0
    """Those whose label was delivered before. They keep it, and are no known rows."""
    rows_to_label: int
    """Its other rows that have text. `work_rows` counts their different texts."""
    warnings: list[str]


class DominantText(Contract):
    text: str
    rows: int
    given: str | None = None
    """Its label in the result, once it has one."""


async def dominant_in(
    db: Database, workload_id: UUID, sheet: AnswerSheet | None = None
) -> list[DominantText]:
    repeats = await db.fetchval("SELECT repeats FROM gateway.workloads WHERE id = $1", workload_id)
    ids = await asyncio.to_thread(dominant_texts, repeats or ())
    query = "SELECT id, text FROM gateway.rows WHERE workload_id = $1 AND id = ANY($2)"
    texts = dict(map(tuple, await db.fetch(query, workload_id, ids)))
    return [
        DominantText(text=texts[id], rows=repeats[id], given=sheet.values[id] if sheet else None)
        for id in ids
    ]


async def workload_for(gateway: Gateway, caller: Caller, source: Source) -> Workload:
    db = gateway.db
    data_sha256 = await check_dataset(db, caller, source.data)
    if source.answer_key:
        await check_dataset(db, caller, source.answer_key)
    # Unless it is set, this field is left out, so that a workload of format 1 keeps its id.
    named = set(Source.model_fields) - ({"labels_checked"} if not source.labels_checked else set())
    id = UUID(digest(source.model_dump(mode="json", include=named))[:32])
    stored = await db.fetchval("SELECT reading FROM gateway.workloads WHERE id = $1", id)
    if stored and "rows_to_label" in stored:  # One of format 1 is read again, to be counted.
        return Workload.model_validate(stored)
    async with gateway.files.turn():
        return await _read_and_store(db, id, source, data_sha256)


async def _read_and_store(db: Database, id: UUID, source: Source, data_sha256: str) -> Workload:
    data, answer_key = await files_of(db, source.data, source.answer_key)
    columns = source.columns(free_text=not grader_for(source.work).closed)
    read = await asyncio.to_thread(tables.read_workload, data, answer_key, columns)
    draws = await draws_from(db, data_sha256)
    sampled = sampled_rows({fingerprint(text) for text, _ in read.known} if draws else (), draws)
    returned = set() if source.labels_checked else await _returned(db, source, read, sampled)
    read = replace(read, known=[row for row in read.known if row[0] not in returned])
    rows_earlier = sum(read.known_in_file.get(text, 0) for text in returned)
    notices = [_RETURNED.format(len(returned))] * bool(returned)
    if len(read.known) < KNOWN_ROWS_MIN:
        too_few = f"That leaves {len(read.known)} known rows, and it takes {KNOWN_ROWS_MIN}."
        raise tables.BadFile.at((answer_key or data).name, " ".join([*notices, too_few]))
    if len(sampled) < KNOWN_ROWS_MIN:
        notices += await asyncio.to_thread(_differences, read)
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
        rows_known=read.labelled_rows + read.filled_from_key - rows_earlier,
        rows_earlier=rows_earlier,
        rows_to_label=sum(read.repeats),
        warnings=read.warnings + notices,
    )
    repeats = list(read.repeats) if workload.rows_to_label > workload.work_rows else None
    async with db.acquire() as connection, connection.transaction():
        is_first = await connection.fetchval(
            "INSERT INTO gateway.workloads VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)"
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
            repeats,
        )
        if is_first:
            rows = _rows(id, read, sampled)
            await connection.copy_records_to_table("rows", schema_name="gateway", records=rows)
        else:
            counting = "UPDATE gateway.workloads SET reading = $2, repeats = $3 WHERE id = $1"
            await connection.execute(counting, id, workload, repeats)
    return workload


async def _returned(
    db: Database, source: Source, read: tables.Contents, sampled: set[bytes]
) -> set[str]:
    known = {
        text: label for text, label in read.known if not (sampled and fingerprint(text) in sampled)
    }
    files = [source.data, *filter(None, [source.answer_key])]
    return (read.marked_as_bought & known.keys()) | await returned_among(db, known, files)


def _differences(read: tables.Contents) -> list[str]:
    unlike = unlike_warnings([text for text, _ in read.known], read.work)
    return unlike + (mix_warnings(read.known, read.work) if read.labels else [])


async def files_of(
    db: Database, data_id: UUID, answer_key_id: UUID | None
) -> tuple[tables.File, tables.File | None]:
    data = await load_dataset(db, data_id)
    return data, await load_dataset(db, answer_key_id) if answer_key_id else None


async def _rows(
    id: UUID, read: tables.Contents, sampled: set[bytes]
) -> AsyncIterator[tuple[object, ...]]:
    work = ((text, None) for text in read.work)
    for number, (text, label) in enumerate(chain(work, read.known)):
        mark = fingerprint(text) if label else None
        yield id, number, text, label, mark, mark in sampled
        if number % ROWS_IN_A_TURN == 0:
            await asyncio.sleep(0)  # Or a large copy would hold up every other request.
