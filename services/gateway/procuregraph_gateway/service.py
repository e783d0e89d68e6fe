import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from procuregraph_gateway import problems
from procuregraph_gateway.auth import create_first_keys
from procuregraph_gateway.body_limit import BodyLimit
from procuregraph_gateway.browsers import SafeHeaders
from procuregraph_gateway.door import Door
from procuregraph_gateway.openapi import describe_problems
from procuregraph_gateway.rate_limit import RateLimit
from procuregraph_gateway.routes import (
    admission,
    approvals,
    budgets,
    cases,
    checks,
    columns,
    configuration,
    controls,
    datasets,
    events,
    keys,
    progress,
    prompts,
    reads,
    receipts,
    samples,
    sessions,
    statements,
    stories,
    track_record,
    webhooks,
)
from procuregraph_gateway.settings import GatewaySettings
from procuregraph_shared.runtime.broker import Broker
from procuregraph_shared.runtime.store import Store

CONSOLE = Path(__file__).with_name("console")

_ROUTES = (
    datasets,
    samples,
    admission,
    reads,
    events,
    controls,
    receipts,
    stories,
    budgets,
    prompts,
    statements,
    keys,
    configuration,
    cases,
    columns,
    approvals,
    progress,
    track_record,
    sessions,
    webhooks,
    checks,
)


class _App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        if not self.openapi_schema:
            describe_problems(super().openapi())
        return super().openapi()


def create_app(door: Door) -> FastAPI:
    # The interactive pages are off because they load their scripts from elsewhere.
    app = _App(title="ProcureGraph", version=version("procuregraph"), docs_url=None, redoc_url=None)
    app.state.door = door
    app.state.rate_limit = RateLimit(door.settings.requests_per_minute)
    app.add_middleware(BodyLimit)
    problems.install(app)
    app.add_middleware(SafeHeaders)
    for routes in _ROUTES:
        app.include_router(routes.router)
    app.mount("/console", StaticFiles(directory=CONSOLE))
    app.add_route("/", lambda _: FileResponse(CONSOLE / "index.html"), include_in_schema=False)
    return app


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The process may hold other services too, so signals are not this server's to take."""
        yield


async def serve(store: Store, broker: Broker) -> None:
    """Serve until cancelled."""
    door = Door(store, broker, GatewaySettings())
    await create_first_keys(door)
    await door.listen()
    config = uvicorn.Config(
        create_app(door),
        host=door.settings.host,
        port=door.settings.port,
        lifespan="off",
        log_config=None,
        access_log=False,
        timeout_graceful_shutdown=1,
    )
    server = _Server(config)
    serving = asyncio.create_task(server.serve())
    try:
        await asyncio.shield(serving)
    finally:
        server.should_exit = True
        await serving
