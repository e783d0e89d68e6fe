"""Whether a process is ready for work. Each answer comes from asking its servers there and then."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable

import asyncpg
import nats

from procuregraph_shared.runtime.broker import Broker
from procuregraph_shared.runtime.database import UNAVAILABLE
from procuregraph_shared.runtime.store import Store

CHECK_SECONDS = 2
STARTING = "The process is starting."


class Readiness:
    def __init__(self, services: Iterable[str]) -> None:
        self.phase: str | None = STARTING
        """Why it is not ready whatever its servers say: it is starting, waiting or draining."""
        self._unstarted = set(services)
        self._checks: list[tuple[str, Callable[[], Awaitable[object]]]] = []

    def started(self, service: str) -> None:
        self._unstarted.remove(service)
        self.phase = STARTING if self._unstarted else None

    def needs_database(self, store: Store) -> None:
        self._checks.append(("PostgreSQL is not answering.", lambda: store.db.execute("SELECT")))

    def needs_broker(self, broker: Broker) -> None:
        async def ping() -> None:
            if not broker.client.is_connected:
                raise ConnectionError
            await broker.client.flush()

        self._checks.append(("NATS is not answering.", ping))

    def needs_consumer(self, broker: Broker, service: str) -> None:
        jetstream = broker.client.jetstream()
        problem = f"The {service} service's consumer is not bound."
        self._checks.append((problem, lambda: jetstream.consumer_info(broker.stream, service)))

    async def problem(self) -> str | None:
        """None means ready. Anyone may ask, so the answer names no address."""
        if self.phase:
            return self.phase
        deadline = asyncio.get_running_loop().time() + CHECK_SECONDS
        for problem, check in self._checks:
            try:
                async with asyncio.timeout_at(deadline):
                    await check()
            except (*UNAVAILABLE, asyncpg.PostgresError, nats.errors.Error):
                return problem
        return self.phase
