"""A PostgreSQL server that takes only TLS connections, with a database named procuregraph."""

import os
from contextlib import asynccontextmanager

from procuregraph_cli.local.ports import HOST
from procuregraph_cli.local.postgres import Postgres
from tests.support.databases import execute
from tests.support.ports import free_port
from tests.support.servers import LocalServer

MANAGER = "manager:only-for-tests"
"""Owns the database and may create roles, but is no superuser, as on a managed service."""


@asynccontextmanager
async def tls_postgres(folder, certificate, key, password="only-for-tests"):
    """Yields its port."""
    postgres = Postgres(folder / "postgres-data", folder / "postgres.log", free_port(), password)
    server = LocalServer(postgres)
    try:
        server.start()
        for statement in (
            "CREATE ROLE manager LOGIN CREATEROLE PASSWORD 'only-for-tests'",
            "CREATE DATABASE procuregraph OWNER manager",
            "ALTER SYSTEM SET ssl = on",
        ):
            await execute(postgres.admin_url, statement)
        server.stop()
        only_tls, owner = f"hostssl all all {HOST}/32 scram-sha-256\n", postgres.data.stat()
        files = {"server.crt": certificate, "server.key": key, "pg_hba.conf": only_tls}
        for name, text in files.items():
            (postgres.data / name).write_text(text)
            (postgres.data / name).chmod(0o600)
            os.chown(postgres.data / name, owner.st_uid, owner.st_gid)
        server.start()
        yield postgres.port
    finally:
        server.stop()
