import stat
from urllib.parse import urlsplit

import asyncpg
import nats as nats_client
import psutil
import pytest

from procuregraph_cli.local.postgres import Postgres
from tests.support.ports import free_port
from tests.support.servers import LocalServer


@pytest.fixture
def server(tmp_path):
    folder = tmp_path / "only mine"
    folder.mkdir(mode=0o700)
    server = LocalServer(Postgres(folder / "data", folder / "log", free_port(), "opensesame"))
    server.start()
    yield server
    server.stop()
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700


async def test_postgres_is_private_durable_and_discreet(server):
    postgres = server.server
    with pytest.raises(asyncpg.InvalidPasswordError):
        await asyncpg.connect(postgres.url("postgres", "wrong"))
    db = await asyncpg.connect(postgres.admin_url)
    expected = {
        "listen_addresses": "127.0.0.1",
        "unix_socket_directories": "",
        "server_encoding": "UTF8",
        "timezone": "UTC",
        "fsync": "on",
        "synchronous_commit": "on",
        "max_connections": "200",
    }
    assert {name: await db.fetchval(f"SHOW {name}") for name in expected} == expected
    with pytest.raises(asyncpg.DataError):
        await db.execute("SELECT 'confidential'::int")
    with pytest.raises(asyncpg.DataError):
        await db.execute("SELECT $1::text::int", "confidential")
    await db.close()

    assert "confidential" not in postgres.log.read_text()
    process = psutil.Process(server.child.process.pid)
    assert "opensesame" not in " ".join(process.cmdline())
    assert process.uids().real != 0


async def test_postgres_keeps_its_commits_over_a_kill_with_a_worker_still_busy(server):
    db = await asyncpg.connect(server.server.admin_url)
    await db.execute("CREATE TABLE kept AS SELECT 7 AS n")
    with pytest.raises(TimeoutError):
        # It swallows the cancellation, and never looks whether its server is still there.
        await db.execute(
            "DO $$ BEGIN LOOP BEGIN LOOP END LOOP; "
            "EXCEPTION WHEN query_canceled THEN NULL; END; END LOOP; END $$",
            timeout=0.2,
        )
    server.child.process.kill()
    server.child.process.wait()
    db.terminate()

    server.start()

    db = await asyncpg.connect(server.server.admin_url)
    assert await db.fetchval("SELECT n FROM kept") == 7
    await db.close()


async def test_nats_needs_its_password_and_keeps_streams_over_a_restart(nats):
    async def ignore(error):
        pass

    anonymous = f"nats://127.0.0.1:{urlsplit(nats.url).port}"
    with pytest.raises(nats_client.errors.Error, match="Authorization"):
        await nats_client.connect(anonymous, allow_reconnect=False, error_cb=ignore)
    client = await nats_client.connect(nats.url)
    await client.jetstream().add_stream(name="kept")
    await client.jetstream().publish("kept", b"x")
    await client.close()

    nats.restart()

    client = await nats_client.connect(nats.url)
    assert (await client.jetstream().stream_info("kept")).state.messages == 1
    await client.close()
    assert any(nats.jetstream_dir.iterdir())
