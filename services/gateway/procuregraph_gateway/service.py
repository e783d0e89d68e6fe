import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version

import uvicorn
from fastapi import FastAPI

from procuregraph_gateway import problems
from procuregraph_gateway.auth import create_first_keys
from procuregraph_gateway.body_limit import BodyLimit
from procuregraph_gateway.door import Door
from procuregraph_gateway.routes import (
    admission,
    budgets,
    cases,
    checks,
    configuration,
    controls,
    datasets,
    events,
    keys,
    reads,
    receipts,
    statements,
    webhooks,
)
from procuregraph_gateway.settings import GatewaySettings
from procuregraph_shared.runtime.broker import Broker
from procuregraph_shared.runtime.store import Store

_ROUTES = (
    datasets,
    admission,
    reads,
    events,
    controls,
    receipts,
    budgets,
    statements,
    keys,
    configuration,
    cases,
    webhooks,
    checks,
)


def create_app(door: Door) -> FastAPI:
    # The interactive pages are off because they load their scripts from elsewhere.
    app = FastAPI(
        title="ProcureGraph", version=version("procuregraph"), docs_url=None, redoc_url=None
    )
    app.state.door = door
    app.add_middleware(BodyLimit)
    problems.install(app)
    for routes in _ROUTES:
        app.include_router(routes.router)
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
