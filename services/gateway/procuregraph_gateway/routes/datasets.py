import hashlib
from pathlib import PurePosixPath
from uuid import UUID

from fastapi import APIRouter, Request
from pydantic import BaseModel
from starlette.datastructures import UploadFile

from procuregraph_gateway.auth import Buyer
from procuregraph_gateway.door import TheDoor
from procuregraph_gateway.problems import Problem
from procuregraph_shared.runtime import Database
from procuregraph_shared.runtime.ledger import digest

router = APIRouter(prefix="/api/datasets", tags=["datasets"])

_FILE = {"type": "string", "format": "binary"}
_FORM = {"schema": {"type": "object", "properties": {"file": _FILE}, "required": ["file"]}}


class Dataset(BaseModel):
    id: UUID
    name: str
    bytes: int
    sha256: str


@router.post(
    "",
    status_code=201,
    openapi_extra={"requestBody": {"required": True, "content": {"multipart/form-data": _FORM}}},
)
async def upload_dataset(request: Request, door: TheDoor, caller: Buyer) -> Dataset:
    """Store a file. Uploading the same file again gives the same id."""
    # The form is read here, not by FastAPI, so that only a valid key can make us read it.
    async with door.uploads.turn(), request.form(max_files=1, max_fields=10) as form:
        file = form.get("file")
        if not isinstance(file, UploadFile):
            detail = "Send the file as multipart/form-data, in a part named file."
            raise Problem(422, "invalid_request", detail)
        return await _store(door.db, caller.agent or "", file)


async def _store(db: Database, agent: str, file: UploadFile) -> Dataset:
    content = await file.read()
    name = "".join(filter(str.isprintable, PurePosixPath(file.filename or "").name))[-200:]
    sha256 = hashlib.sha256(content).hexdigest()
    id = UUID(digest([agent, name, sha256])[:32])
    await db.execute(
        "INSERT INTO gateway.datasets VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING",
        id,
        agent,
        name,
        sha256,
        content,
    )
    return Dataset(id=id, name=name, bytes=len(content), sha256=sha256)
