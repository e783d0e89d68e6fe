"""Connections to PostgreSQL, and how to tell its outages from other errors."""

import traceback
from typing import TYPE_CHECKING, Any, TypeAlias
from uuid import UUID

import asyncpg
import orjson
from pydantic_core import to_jsonable_python

if TYPE_CHECKING:
    Database: TypeAlias = asyncpg.Pool[asyncpg.Record]
else:
    Database = asyncpg.Pool

_JSONB_VERSION = b"\x01"
STATEMENT_SECONDS = 300
"""Far longer than any statement needs. It only ends the wait on a connection gone silent."""

_OUTAGE = (
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
)
"""PostgreSQL is down or restarting, which is no fault of the message being handled."""
UNAVAILABLE = (*_OUTAGE, OSError, asyncpg.InterfaceError, asyncpg.InternalClientError)
"""All that a query may raise in an outage. A faulty handler can raise the last three as well."""


def is_outage(error: Exception) -> bool:
    """A refused or broken connection is one too, if it was PostgreSQL's."""
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    from_driver = any(frame.f_globals.get("__package__") == "asyncpg" for frame in frames)
    if isinstance(error, asyncpg.InternalClientError):
        # A query between the server's farewell and its hang-up finds the wrong protocol state.
        return " state" in str(error)
    return isinstance(error, _OUTAGE) or (isinstance(error, ConnectionError) and from_driver)


async def connect(url: str, *, connections_max: int = 8, plan_once: bool = False) -> Database:
    """`plan_once` suits queries that look rows up by id. For ranges, it can pick a bad plan."""

    async def prepare(connection: Any) -> None:
        # Handlers and pydantic expect the standard UUID type, not asyncpg's subclass of it.
        await connection.set_type_codec(
            "uuid",
            schema="pg_catalog",
            format="binary",
            encoder=lambda value: value.bytes,
            decoder=lambda data: UUID(bytes=data),
        )
        await connection.set_type_codec(
            "jsonb",
            schema="pg_catalog",
            format="binary",
            encoder=lambda value: _JSONB_VERSION + orjson.dumps(value, default=jsonable),
            decoder=lambda data: orjson.loads(data.removeprefix(_JSONB_VERSION)),
        )

    async def skip_reset(connection: Any) -> None:
        """Sessions hold no state here, and asyncpg's reset would double the round trips."""

    return await asyncpg.create_pool(
        url,
        min_size=1,
        max_size=connections_max,
        command_timeout=STATEMENT_SECONDS,
        init=prepare,
        reset=skip_reset,
        server_settings={
            "timezone": "UTC",
            "jit": "off",
            "plan_cache_mode": "force_generic_plan" if plan_once else "auto",
        },
    )


def jsonable(value: object) -> Any:
    return f"\\x{value.hex()}" if isinstance(value, bytes) else to_jsonable_python(value)
