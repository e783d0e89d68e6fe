"""A connection to PostgreSQL that goes silent, as when a firewall forgets it."""

import asyncio
from urllib.parse import urlsplit

import pytest

from procuregraph_shared.runtime import store


async def test_a_silent_connection_is_given_up_and_replaced(empty_database, monkeypatch):
    monkeypatch.setattr(store, "STATEMENT_SECONDS", 2)
    server, writers, silenced = urlsplit(empty_database), [], []

    async def forward(reader, writer):
        writers.append(writer)
        while data := await reader.read(2**16):
            if writer not in silenced:
                writer.write(data)
        if writer not in silenced:
            writer.close()

    async def relay(from_client, to_client):
        from_server, to_server = await asyncio.open_connection(server.hostname, server.port)
        await asyncio.gather(forward(from_client, to_server), forward(from_server, to_client))

    async with await asyncio.start_server(relay, "127.0.0.1", 0) as proxy:
        port = proxy.sockets[0].getsockname()[1]
        url = empty_database.replace(f"@{server.hostname}:{server.port}", f"@127.0.0.1:{port}")
        db = await store.connect(url, connections_max=1)
        silenced += writers

        query = asyncio.create_task(db.fetchval("SELECT 1"))
        assert (await asyncio.wait([query], timeout=60))[0], "the query hangs"
        with pytest.raises(store.UNAVAILABLE):
            query.result()
        assert await db.fetchval("SELECT 1", timeout=60) == 1
        db.terminate()
        for writer in writers:
            writer.close()
