"""The product as `procuregraph serve` runs it, on a PostgreSQL and a NATS of its own."""

import asyncio
import os
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
import psutil

from procuregraph_cli.local.ports import free_port
from procuregraph_shared.graph import GRAPH
from procuregraph_shared.runtime.migrate import migrate
from tests.support.databases import PASSWORD
from tests.support.deployment import Deployment, open_deployment, settings_for
from tests.support.servers import nats_server, postgres_server
from tests.support.waiting import eventually

Layout = Sequence[Sequence[str]]
"""The services that each process runs."""
ONE_PROCESS: Layout = [GRAPH.services]
PROCESS_EACH: Layout = [[service] for service in GRAPH.services]


@dataclass(frozen=True)
class Running:
    product: Deployment
    processes: Mapping[str, psutil.Process]
    """By service. Services that share a process share its entry."""
    nats_url: str


@asynccontextmanager
async def deployed(layout: Layout = ONE_PROCESS, **settings: Any) -> AsyncIterator[Running]:
    """Ready, with an empty catalogue and no chain. Settings are named without their prefix."""
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        database_url = stack.enter_context(postgres_server(folder)).admin_url
        nats = stack.enter_context(nats_server(folder))
        packages = [f"procuregraph_{service}" for service in GRAPH.services]
        await migrate(database_url, GRAPH, packages, dict.fromkeys(GRAPH.services, PASSWORD))

        own = {"gateway_requests_per_minute": 10**9} | settings
        environment = settings_for(database_url, nats.url_of("services"), None)
        environment |= {f"PROCUREGRAPH_{name.upper()}": str(own[name]) for name in own}
        health_ports, processes = [free_port() for _ in layout], {}
        for port, services in zip(health_ports, layout, strict=True):
            health = {"PROCUREGRAPH_HEALTH_PORT": str(port)}
            log = folder / f"{services[0]}.log"
            process = stack.enter_context(_serving(services, environment | health, log))
            processes |= dict.fromkeys(services, process)
        product = await stack.enter_async_context(open_deployment(database_url, environment, None))
        await asyncio.gather(*(_ready(product.http, port) for port in health_ports))
        yield Running(product, processes, nats.url)


@contextmanager
def _serving(
    services: Sequence[str], settings: Mapping[str, str], log: Path
) -> Iterator[psutil.Process]:
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("PROCUREGRAPH_")}
    command = [sys.executable, "-m", "procuregraph_cli", "serve", *services]
    with (
        log.open("w") as errors,
        subprocess.Popen(command, env=inherited | dict(settings), stderr=errors) as process,
    ):
        try:
            yield psutil.Process(process.pid)
        except Exception:
            print(*log.read_text().splitlines()[-10:], sep="\n", file=sys.stderr)
            raise
        finally:
            process.kill()


async def _ready(http: httpx.AsyncClient, port: int) -> None:
    async def answers() -> bool:
        try:
            return (await http.get(f"http://127.0.0.1:{port}/readyz")).is_success
        except httpx.TransportError:
            return False

    await eventually(answers)
