"""Throwaway databases on the test server."""

from contextlib import asynccontextmanager
from urllib.parse import urlsplit
from uuid import uuid4

import asyncpg

PASSWORD = "only-for-tests"


def url_as(url, role):
    parts = urlsplit(url)
    return parts._replace(netloc=f"{role}:{PASSWORD}@{parts.hostname}:{parts.port}").geturl()


def url_of(url, database):
    return urlsplit(url)._replace(path=f"/{database}").geturl()


async def execute(url, statement):
    connection = await asyncpg.connect(url)
    try:
        await connection.execute(statement)
    finally:
        await connection.close()


@asynccontextmanager
async def fresh_database(admin_url, template="template0"):
    name = f"test_{uuid4().hex}"
    await execute(admin_url, f"CREATE DATABASE {name} TEMPLATE {template}")
    try:
        yield url_of(admin_url, name)
    finally:
        await execute(admin_url, f"DROP DATABASE {name} WITH (FORCE)")
