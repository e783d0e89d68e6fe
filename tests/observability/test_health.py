"""A service as a process: what it waits for, when it is ready, and how it stops."""

import asyncio
import json
import socket

import httpx
import pytest

from procuregraph_shared.graph import GRAPH
from procuregraph_shared.runtime.migrate import migrate
from tests.faults.purchases import assert_unharmed, held_in_mid_purchase, release
from tests.support.databases import PASSWORD, url_as
from tests.support.ports import free_port
from tests.support.processes import all_but, open_processes
from tests.support.servers import postgres_server
from tests.support.waiting import eventually


class Probes:
    def __init__(self, http, port):
        self.http, self.port = http, port

    async def until(self, detail=None):
        """Wait until /readyz gives this reason, or with none, until it is ready."""

        async def says_so():
            try:
                reply = await self.http.get("/readyz")
            except httpx.TransportError:
                return False
            assert reply.status_code == (200 if reply.json()["ok"] else 503)
            return detail in reply.json().get("detail", "") if detail else reply.is_success

        await eventually(says_so, 30)
        assert (await self.http.get("/healthz")).is_success


@pytest.fixture
async def probes():
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    async with httpx.AsyncClient(base_url=url, verify=False, trust_env=False) as http:
        yield Probes(http, port)


@pytest.fixture
def bare(fork_server, nats, tmp_path):
    """Processes with no deployment around them."""
    with open_processes({"PROCUREGRAPH_NATS_URL": nats.url_of("narrator")}, tmp_path) as processes:
        yield processes


async def exit_status(service):
    async def ended():
        return not service.alive

    await eventually(ended, 30)
    return service.process.exitcode


async def migrated(url):
    packages = [f"procuregraph_{service}" for service in GRAPH.services]
    await migrate(url, GRAPH, packages, dict.fromkeys(GRAPH.services, PASSWORD))


async def test_a_service_waits_for_its_migration_and_nats_and_is_ready_only_with_both(
    bare, probes, empty_database, nats
):
    await asyncio.to_thread(nats.stop)
    url = url_as(empty_database, GRAPH.role("narrator"))
    service = bare.serve("narrator", narrator_database_url=url, health_port=probes.port)
    await probes.until("Waiting for `procuregraph migrate`")
    await migrated(empty_database)
    await probes.until("Waiting for NATS")
    await asyncio.to_thread(nats.start)
    await probes.until()
    await asyncio.to_thread(nats.stop)
    await probes.until("NATS is not answering")

    service.process.terminate()
    assert await exit_status(service) == 0
    messages = [json.loads(line)["message"] for line in service.log.read_text().splitlines()]
    assert {"started", "draining"} <= set(messages)
    assert PASSWORD not in str(messages)


@pytest.mark.long
async def test_a_service_waits_for_postgresql_and_is_not_ready_in_an_outage(bare, probes, tmp_path):
    with postgres_server(tmp_path / "own") as postgres:
        await migrated(postgres.admin_url)
        await asyncio.to_thread(postgres.stop)
        url = url_as(postgres.admin_url, GRAPH.role("narrator"))
        bare.serve("narrator", narrator_database_url=url, health_port=probes.port)
        await probes.until("Waiting for PostgreSQL")
        for change, detail in [
            (postgres.start, None),
            (postgres.stop, "PostgreSQL is not answering"),
            (postgres.start, None),
        ]:
            await asyncio.to_thread(change)
            await probes.until(detail)


@pytest.mark.long
async def test_services_outlast_an_outage_that_begins_while_they_start(
    unstarted, processes, probes, postgres, nats
):
    await asyncio.to_thread(nats.stop)
    services = processes.serve(*GRAPH.services, health_port=probes.port)
    await probes.until("Waiting for NATS")
    await asyncio.to_thread(postgres.stop)
    try:
        await asyncio.to_thread(nats.start)

        async def met_the_outage():
            return "cannot reach PostgreSQL" in services.log.read_text()

        await eventually(met_the_outage, 30)
    finally:
        await asyncio.to_thread(postgres.start)
    await probes.until()
    await unstarted.call("GET", "/api/agents")


@pytest.mark.long
async def test_a_draining_saga_is_not_ready_and_records_the_calls_in_flight(
    unstarted, processes, probes
):
    product = unstarted
    processes.serve(*all_but("saga"))
    saga = processes.serve("saga", health_port=probes.port, drain_seconds=20)
    await product.ready()
    id = await held_in_mid_purchase(product)
    saga.process.terminate()
    await probes.until("draining")
    release(product)
    assert await exit_status(saga) == 0
    assert len(await product.facts(id, "call.sent")) == len(await product.facts(id, "call.ended"))

    processes.serve("saga")
    await assert_unharmed(product, id)
    assert not any(call.resent for call in await product.facts(id, "call.sent"))


@pytest.mark.parametrize(
    ("setting", "value", "status", "complaint"),
    [
        ("PROCUREGRAPH_HEALTH_PORT", "0", 2, "health_port"),
        ("PROCUREGRAPH_HEALTH_PORT", "{taken}", 1, "Cannot listen on 127.0.0.1"),
        ("PROCUREGRAPH_LOG_LEVEL", "loud", 2, "log_level"),
        ("PROCUREGRAPH_NARRATOR_DATABASE_URL", "db:5432", 2, "must look like postgresql://"),
        ("OTEL_EXPORTER_OTLP_ENDPOINT", "127.0.0.1:4318", 2, "must look like http://"),
    ],
)
async def test_a_wrong_setting_is_refused_without_waiting_for_any_server(
    bare, setting, value, status, complaint
):
    nowhere = f"postgresql://role@127.0.0.1:{free_port()}/none"
    with socket.create_server(("127.0.0.1", 0)) as taken:
        bare.settings["PROCUREGRAPH_NARRATOR_DATABASE_URL"] = nowhere
        bare.settings[setting] = value.format(taken=taken.getsockname()[1])
        service = bare.serve("narrator")
        assert await exit_status(service) == status
    assert complaint in service.log.read_text()
