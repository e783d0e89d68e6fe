"""Waits for PostgreSQL, its first migration and NATS, so that anything may start first."""

import asyncio
import logging
import ssl
from contextlib import AsyncExitStack

import asyncpg

from procuregraph_shared.graph import GRAPH
from procuregraph_shared.runtime.broker import Broker, open_broker
from procuregraph_shared.runtime.database import UNAVAILABLE, connect
from procuregraph_shared.runtime.health import Readiness
from procuregraph_shared.runtime.store import Store

log = logging.getLogger(__name__)

RETRY_SECONDS = 0.5
RETRIES_PER_LOG_LINE = 20

_NOT_MIGRATED = (
    asyncpg.InvalidSchemaNameError,
    asyncpg.UndefinedTableError,
    asyncpg.InsufficientPrivilegeError,
)
_WRONG_SETTINGS = (
    ssl.SSLCertVerificationError,
    FileNotFoundError,
    PermissionError,
    asyncpg.ClientConfigurationError,
)


async def _open_store(service: str, url: str, stack: AsyncExitStack) -> Store:
    # The gate's query takes longer to plan than to run.
    db = await connect(url, plan_once=service == "policy")
    store = Store(db, GRAPH)
    try:
        await store.check_topology()
    except BaseException:
        db.terminate()
        raise
    stack.callback(db.terminate)
    return store


async def await_store(service: str, url: str, stack: AsyncExitStack, readiness: Readiness) -> Store:
    retries = 0
    while True:
        try:
            return await _open_store(service, url, stack)
        except Exception as error:
            if not (awaited := _awaited(error)):
                raise
            phase = f"Waiting for {awaited}."
            if phase != readiness.phase or retries % RETRIES_PER_LOG_LINE == 0:
                log.warning("waiting for %s: %s", awaited, str(error) or type(error).__name__)
            readiness.phase, retries = phase, retries + 1
        await asyncio.sleep(RETRY_SECONDS)


def _awaited(error: Exception) -> str | None:
    """What would cure the error, if time can."""
    if isinstance(error, asyncpg.InvalidAuthorizationSpecificationError):
        # PostgreSQL answers alike for a wrong password and for a role that is still to be made.
        return "`procuregraph migrate` to create this role, unless its password is wrong"
    if isinstance(error, _NOT_MIGRATED):
        return "`procuregraph migrate`"
    if isinstance(error, UNAVAILABLE) and not isinstance(error, _WRONG_SETTINGS):
        return "PostgreSQL"
    return None


async def await_broker(url: str, stack: AsyncExitStack, readiness: Readiness) -> Broker:
    """The client itself keeps trying, and logs each failure."""
    readiness.phase = "Waiting for NATS."
    notice = asyncio.get_running_loop().call_later(RETRY_SECONDS, log.warning, "waiting for NATS")
    try:
        return await stack.enter_async_context(open_broker(url, GRAPH))
    finally:
        notice.cancel()
