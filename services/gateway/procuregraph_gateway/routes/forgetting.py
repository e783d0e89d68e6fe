"""Deleting a mission's rows. Its ledger never held them, so its receipt stays valid."""

from uuid import UUID

from fastapi import APIRouter
from pydantic import BaseModel

from procuregraph_gateway.auth import Admin
from procuregraph_gateway.door import TheDoor
from procuregraph_gateway.missions import check_visible, show
from procuregraph_gateway.problems import Problem
from procuregraph_gateway.workloads import linked_missions, result_sha256
from procuregraph_shared.facts import RowsDeleted
from procuregraph_shared.runtime import call, record, sql

router = APIRouter(prefix="/api/missions", tags=["missions"])

# Payments may be watched for months, which takes no rows.
_BUSY = "SELECT true FROM runtime.pending WHERE run_id = ANY($1) AND node <> 'review_payment'"
_DETACH = """
    UPDATE gateway.missions SET workload_id = NULL, result_sha256 = $1->>'sha256'
    WHERE id = ($1->>'id')::uuid
"""
_SHARING = """
    SELECT m.id, d.name FROM gateway.datasets d
        JOIN gateway.workloads w ON d.id IN (w.data_id, w.answer_key_id)
        JOIN gateway.missions m ON m.workload_id = w.id
    WHERE d.id = ANY($1) ORDER BY m.number, d.name LIMIT 200
"""
_FILES = """
    SELECT w.id, ARRAY[data_id, answer_key_id] FROM gateway.workloads w
    WHERE id IN (SELECT workload_id FROM gateway.missions WHERE id = ANY($1))
"""


class KeptFile(BaseModel):
    name: str
    mission_id: UUID


class Forgotten(BaseModel):
    missions: list[UUID]
    """A mission and its follow-on have one result, so they are forgotten together."""
    kept: list[KeptFile]
    """Files that stay for as long as these other missions use them."""


@router.post("/{mission_id}/forget")
async def forget_mission(mission_id: UUID, door: TheDoor, caller: Admin) -> Forgotten:
    """Delete an ended mission's files, rows and answers, for good."""
    await check_visible(door.db, caller, mission_id)
    ids = await linked_missions(door.db, mission_id)
    missions = [await show(door.db, id) for id in ids]
    if not all(each.ended_at for each in missions) or await door.db.fetchval(_BUSY, ids):
        raise Problem(409, "not_ended", "The mission still needs its rows. Ask once it has ended.")
    if not (found := await door.db.fetchrow(_FILES, ids)):
        return Forgotten(missions=ids, kept=[])

    (workload_id, files), sha256 = found, await result_sha256(door, mission_id)
    for id in (each.id for each in missions if not each.rows_deleted):
        effects = record(RowsDeleted(by=caller.owner)) + sql(_DETACH, id=id, sha256=sha256)
        effects += call("saga.forget", mission_id=id)
        await door.submit(id, effects + call("gateway.delete_unused", workload_id=workload_id))
    sharing = await door.db.fetch(_SHARING, files)
    return Forgotten(missions=ids, kept=[KeptFile(mission_id=id, name=n) for id, n in sharing])
