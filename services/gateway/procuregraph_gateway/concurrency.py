"""Bounds a kind of costly request: a few are served at once, some wait, and the rest get 429."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from procuregraph_gateway.problems import SOON, Problem


class ConcurrencyLimit:
    def __init__(self, work: str, at_once: int, waiting_max: int) -> None:
        self._work = work
        self._turns = asyncio.Semaphore(at_once)
        self._room = at_once + waiting_max

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        if not self._room:
            detail = f"The gateway has too many {self._work} in hand. Wait, then retry."
            raise Problem(429, "overloaded", detail, SOON)
        self._room -= 1
        try:
            async with self._turns:
                yield
        finally:
            self._room += 1
