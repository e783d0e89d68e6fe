"""Writes the verifier's answers into the user's file."""

import asyncio
from uuid import UUID

from procuregraph_gateway import tables
from procuregraph_gateway.gateway import Gateway
from procuregraph_gateway.problems import Problem
from procuregraph_gateway.workloads import Reading, files_of
from procuregraph_shared.domain.answers import Answer
from procuregraph_shared.reading.answers import sheet_of
from procuregraph_shared.runtime import Database

_SOURCE = """
    SELECT w.id, data_id, answer_key_id, columns, labels, details,
        (reading->>'rows_earlier')::int > 0 AS has_earlier
    FROM gateway.missions m JOIN gateway.workloads w ON w.id = m.workload_id WHERE m.id = $1
"""
_KNOWN_TEXTS = "SELECT text FROM gateway.rows WHERE workload_id = $1 AND label IS NOT NULL"
_SET_ASIDE = "SELECT row_id, reason FROM saga.set_aside WHERE mission_id = $1"


async def result_file(
    db: Database, mission_id: UUID, *, merged: bool = True, details: bool | None = None
) -> tables.Filled:
    """The mission's data file, with every label that is known or has been delivered filled in.

    Merged, it is the same for both missions of a stored pair.
    """
    if (stored := await db.fetchrow(_SOURCE, mission_id)) is None:
        raise rows_deleted()
    data, answer_key = await files_of(db, stored["data_id"], stored["answer_key_id"])
    missions = await linked_missions(db, mission_id) if merged else [mission_id]
    sheet = await sheet_of(db, stored["id"], *missions)
    columns = Reading.model_validate(stored["columns"]).columns(free_text=not stored["labels"])
    with_details = stored["details"] if details is None else details

    reasons = dict(map(tuple, await db.fetch(_SET_ASIDE, mission_id))) if with_details else {}
    own = None
    if with_details and stored["has_earlier"]:
        own = {text for (text,) in await db.fetch(_KNOWN_TEXTS, stored["id"])}

    def described(row: int) -> Answer:
        answer = sheet.answer(row)
        return answer if answer.value else answer._replace(reason=reasons.get(row))

    def write() -> tables.Filled:
        answers = {row: label for row in range(sheet.work_rows) if (label := sheet.values[row])}
        return tables.fill(
            data, answer_key, columns, answers, described if with_details else None, own
        )

    return await asyncio.to_thread(write)


async def result_sha256(gateway: Gateway, mission_id: UUID) -> str:
    query = "SELECT max(result_sha256) FROM gateway.missions WHERE id = ANY($1)"
    if kept := await gateway.db.fetchval(query, await linked_missions(gateway.db, mission_id)):
        return str(kept)
    async with gateway.files.turn():
        result = await result_file(gateway.db, mission_id)
        return await asyncio.to_thread(result.content.sha256)


async def linked_missions(db: Database, mission_id: UUID) -> list[UUID]:
    """The mission, and the other one if it is of a stored pair."""
    query = "SELECT id FROM gateway.linked WHERE mission_id = $1 ORDER BY number"
    return [id for (id,) in await db.fetch(query, mission_id)]


def rows_deleted() -> Problem:
    return Problem(410, "rows_deleted", "An admin has deleted this mission's rows.")
