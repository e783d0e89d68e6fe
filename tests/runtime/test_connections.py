"""Connections to PostgreSQL that end badly."""

import asyncio
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

import asyncpg
import pytest

from procuregraph_shared.runtime import database
from tests.support.databases import execute
from tests.support.ports import free_port


@asynccontextmanager
async def through_a_proxy(url):
    """A pool of one, and the proxy's sockets. The proxy never passes on a hang-up."""
    server, writers, silenced = urlsplit(url), [], []

    async def forward(reader, writer):
        writers.append(writer)
        while data := await reader.read(2**16):
            if writer not in silenced:
                writer.write(data)

    async def relay(from_client, to_client):
        from_server, to_server = await asyncio.open_connection(server.hostname, server.port)
        await asyncio.gather(forward(from_client, to_server), forward(from_server, to_client))

    async with await asyncio.start_server(relay, "127.0.0.1", 0) as proxy:
        port = proxy.sockets[0].getsockname()[1]
        url = url.replace(f"@{server.hostname}:{server.port}", f"@127.0.0.1:{port}")
        db = await database.connect(url, connections_max=1)
        yield db, writers, silenced
        db.terminate()
        for writer in writers:
            writer.close()


async def test_a_silent_connection_is_given_up_and_replaced(empty_database, monkeypatch):
    """As when a firewall forgets it."""
    monkeypatch.setattr(database, "STATEMENT_SECONDS", 2)
    async with through_a_proxy(empty_database) as (db, writers, silenced):
        silenced += writers
        query = asyncio.create_task(db.fetchval("SELECT 1"))
        assert (await asyncio.wait([query], timeout=60))[0], "the query hangs"
        with pytest.raises(database.UNAVAILABLE):
            query.result()
        assert await db.fetchval("SELECT 1", timeout=60) == 1


async def test_a_query_between_the_servers_farewell_and_its_hang_up_meets_an_outage(empty_database):
    async with through_a_proxy(empty_database) as (db, _, _):
        backend = await db.fetchval("SELECT pg_backend_pid()")
        await execute(empty_database, f"SELECT pg_terminate_backend({backend}, 60000)")
        with pytest.raises(database.UNAVAILABLE) as raised:
            await db.fetchval("SELECT pg_backend_pid()")
        assert raised.type is asyncpg.InternalClientError, "the race was not met"
        assert database.is_outage(raised.value)


async def test_a_refused_connection_is_an_outage_only_if_it_was_to_postgresql():
    port = free_port()
    with pytest.raises(ConnectionError) as to_postgresql:
        await database.connect(f"postgresql://nobody@127.0.0.1:{port}/none")
    with pytest.raises(ConnectionError) as to_elsewhere:
        await asyncio.open_connection("127.0.0.1", port)
    assert database.is_outage(to_postgresql.value)
    assert not database.is_outage(to_elsewhere.value)
