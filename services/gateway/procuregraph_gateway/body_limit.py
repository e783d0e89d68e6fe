"""Refuses an oversized request before reading it, or as soon as it proves to be one."""

import asyncio

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from procuregraph_gateway.problems import Problem
from procuregraph_gateway.tables.inputs import MAX_BYTES

MB = 2**20
UPLOAD_SILENCE_SECONDS = 60.0


class BodyLimit:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_upload = scope.get("path") in ("/api/datasets", "/api/bills/compare")
        # An upload is allowed a little extra for its multipart wrapping.
        limit, extra = (MAX_BYTES, MB) if is_upload else (MB, 0)
        received = 0

        async def counted() -> Message:
            nonlocal received
            if int(Headers(scope=scope).get("content-length", 0)) <= limit + extra:
                message = await (_unless_silent(receive) if is_upload else receive())
                received += len(message.get("body", b""))
                if received <= limit + extra:
                    return message
            raise Problem(413, "too_large", f"The request is larger than {limit // MB} MB.")

        await self.app(scope, counted, send)


async def _unless_silent(receive: Receive) -> Message:
    """Uploads take turns, so one whose sender has gone must not keep its turn."""
    try:
        return await asyncio.wait_for(receive(), UPLOAD_SILENCE_SECONDS)
    except TimeoutError:
        raise Problem(408, "upload_stalled", "The upload stopped. Send the file again.") from None
