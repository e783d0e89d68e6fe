"""Takes the file out of a request."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import PurePosixPath

from fastapi import Request
from starlette.datastructures import UploadFile

from procuregraph_gateway.problems import Problem

_FILE = {"type": "string", "format": "binary"}
_FORM = {"schema": {"type": "object", "properties": {"file": _FILE}, "required": ["file"]}}

FILE_BODY = {"requestBody": {"required": True, "content": {"multipart/form-data": _FORM}}}


@asynccontextmanager
async def uploaded(request: Request) -> AsyncIterator[tuple[str, UploadFile]]:
    """The form is read here, not by FastAPI, so that only a valid key can make us read it."""
    async with request.form(max_files=1, max_fields=10) as form:
        file = form.get("file")
        if not isinstance(file, UploadFile):
            detail = "Send the file as multipart/form-data, in a part named file."
            raise Problem(422, "invalid_request", detail)
        yield "".join(filter(str.isprintable, PurePosixPath(file.filename or "").name))[-200:], file
