from pathlib import PurePosixPath

from fastapi import APIRouter, Request
from starlette.datastructures import UploadFile

from procuregraph_gateway.auth import Buyer
from procuregraph_gateway.datasets import Dataset, store_dataset
from procuregraph_gateway.gateway import TheGateway
from procuregraph_gateway.problems import Problem

router = APIRouter(prefix="/api/datasets", tags=["datasets"])

_FILE = {"type": "string", "format": "binary"}
_FORM = {"schema": {"type": "object", "properties": {"file": _FILE}, "required": ["file"]}}


@router.post(
    "",
    status_code=201,
    openapi_extra={"requestBody": {"required": True, "content": {"multipart/form-data": _FORM}}},
)
async def upload_dataset(request: Request, gateway: TheGateway, caller: Buyer) -> Dataset:
    """Store a file. Uploading the same file again gives the same id."""
    # The form is read here, not by FastAPI, so that only a valid key can make us read it.
    async with gateway.uploads.turn(), request.form(max_files=1, max_fields=10) as form:
        file = form.get("file")
        if not isinstance(file, UploadFile):
            detail = "Send the file as multipart/form-data, in a part named file."
            raise Problem(422, "invalid_request", detail)
        name = "".join(filter(str.isprintable, PurePosixPath(file.filename or "").name))[-200:]
        return await store_dataset(gateway.db, caller.agent or "", name, file)
