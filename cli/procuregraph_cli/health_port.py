"""A port of its own for probes, which answers from before a process is ready until it ends."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from procuregraph_shared.runtime.health import Readiness
from procuregraph_shared.runtime.http import listen, serve_http


@asynccontextmanager
async def open_health_port(readiness: Readiness, host: str, port: int) -> AsyncIterator[None]:
    async def alive(_: Request) -> JSONResponse:
        return JSONResponse({"ok": True})

    async def ready(_: Request) -> JSONResponse:
        if problem := await readiness.problem():
            return JSONResponse({"ok": False, "detail": problem}, 503)
        return JSONResponse({"ok": True})

    app = Starlette(routes=[Route("/healthz", alive), Route("/readyz", ready)])
    with listen(host, port) as listener:
        serving = asyncio.create_task(serve_http(app, listener, drain_seconds=1))
        try:
            yield
        finally:
            serving.cancel()
            await asyncio.wait([serving])
