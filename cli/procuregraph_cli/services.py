"""Starts services. This is the only module outside them that imports them."""

import asyncio
import os
from collections.abc import Iterable
from contextlib import AsyncExitStack
from datetime import timedelta
from importlib import import_module
from typing import Any
from urllib.parse import unquote, urlsplit

from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from pydantic import Field, SecretStr

from procuregraph_prompts.consulting import check_at_start
from procuregraph_shared.graph import GRAPH
from procuregraph_shared.runtime import Handler
from procuregraph_shared.runtime.actor import Actor
from procuregraph_shared.runtime.broker import open_broker
from procuregraph_shared.runtime.migrate import migrate
from procuregraph_shared.runtime.store import Store, connect
from procuregraph_shared.settings import Settings


class ServiceSettings(Settings):
    nats_url: SecretStr
    lease_seconds: float = Field(10, ge=1)
    """How long a crashed process keeps a slow step from being taken over."""


class MissingSetting(Exception):
    pass


def database_url(owner: str) -> str:
    name = f"PROCUREGRAPH_{owner.upper()}_DATABASE_URL"
    if not (url := os.environ.get(name)):
        raise MissingSetting(f"{name} is not set.")
    return url


async def migrate_database() -> None:
    """Each service whose database address is set gets the password that the address holds."""
    urls = {s: os.environ.get(f"PROCUREGRAPH_{s.upper()}_DATABASE_URL", "") for s in GRAPH.services}
    passwords = {s: unquote(word) for s, url in urls.items() if (word := urlsplit(url).password)}
    packages = [f"procuregraph_{service}" for service in GRAPH.services]
    await migrate(database_url("admin"), GRAPH, packages, passwords)


async def run_services(services: Iterable[str], *, standby: bool = False) -> None:
    """Serve until cancelled. On standby, services answer questions and advance no mission."""
    services = list(services)
    if any(node.model and node.service in services for node in GRAPH.nodes.values()):
        check_at_start()
    settings = ServiceSettings()
    if not isinstance(trace.get_tracer_provider(), TracerProvider):
        trace.set_tracer_provider(TracerProvider())
    async with AsyncExitStack() as stack:
        nats_url = settings.nats_url.get_secret_value()
        broker = await stack.enter_async_context(open_broker(nats_url, GRAPH))
        # All are opened before any serves, so a gateway that answers means that all have started.
        opened = [await _open(service, stack) for service in services]
        async with asyncio.TaskGroup() as group:
            for service, store, handlers in opened:
                if service == GRAPH.door:
                    group.create_task(_module(service).serve(store, broker))
                    continue
                if standby:
                    handlers = {n: h for n, h in handlers.items() if GRAPH.nodes[n].standby}
                lease = timedelta(seconds=settings.lease_seconds)
                group.create_task(Actor(service, handlers, store, broker, lease=lease).run())


async def _open(service: str, stack: AsyncExitStack) -> tuple[str, Store, dict[str, Handler]]:
    module, handlers = _module(service), {}
    if service == "saga":
        handlers = await stack.enter_async_context(module.open_handlers())
    elif service != GRAPH.door:
        handlers = {handler.__name__: handler for handler in module.HANDLERS}
    db = await connect(database_url(service))
    stack.callback(db.terminate)
    store = Store(db, GRAPH)
    await store.check_topology()
    return service, store, handlers


def _module(service: str) -> Any:
    """Imported by name, so that a process loads only the services that it runs."""
    return import_module(f"procuregraph_{service}.service")
