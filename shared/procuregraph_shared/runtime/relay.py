"""Republishes stored messages that are due and unhandled: timers, and whatever JetStream lost."""

import asyncio
import logging
from contextlib import suppress
from datetime import timedelta

from procuregraph_shared.runtime.broker import Broker
from procuregraph_shared.runtime.database import UNAVAILABLE
from procuregraph_shared.runtime.store import Store

log = logging.getLogger(__name__)

SWEEP_SECONDS = 1.0
SWEEP_MESSAGES = 500


class Relay:
    def __init__(self, store: Store, broker: Broker, nodes: list[str]) -> None:
        self.store = store
        self.broker = broker
        self.nodes = nodes
        self._timer_due = asyncio.Event()

    def expect(self, delay: timedelta) -> None:
        """Sweep when a short timer falls due, instead of up to a whole period later."""
        if delay.total_seconds() < SWEEP_SECONDS * 5:
            asyncio.get_running_loop().call_later(delay.total_seconds(), self._timer_due.set)

    async def run(self) -> None:
        while True:
            self._timer_due.clear()
            # Taking a message postpones it, so take none that cannot be published.
            if self.broker.client.is_connected:
                try:
                    await self.broker.publish(await self.store.take_due(self.nodes, SWEEP_MESSAGES))
                except UNAVAILABLE as error:
                    log.warning("the relay cannot reach PostgreSQL: %s", type(error).__name__)
            with suppress(TimeoutError):
                async with asyncio.timeout(SWEEP_SECONDS):
                    await self._timer_due.wait()
