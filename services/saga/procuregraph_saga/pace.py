"""Keeps as many calls in flight as the provider will take, and no more."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class Pace:
    """It halves when the provider is busy, and gains a call for each round that is answered."""

    def __init__(self, most: int, *, warily: bool) -> None:
        self._most, self._allowed = most, 1.0 if warily else float(most)
        self._in_flight, self._slowed, self._changed = 0, 0, asyncio.Condition()

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[int]:
        """Yields a mark of when the turn began, for `busy`."""
        async with self._changed:
            await self._changed.wait_for(lambda: self._in_flight < int(self._allowed))
            self._in_flight += 1
        try:
            yield self._slowed
        finally:
            self._in_flight -= 1
            async with self._changed:
                self._changed.notify_all()

    def answered(self) -> None:
        gain = 1 / self._allowed if self._slowed else 1
        self._allowed = min(self._most, self._allowed + gain)

    def busy(self, began: int) -> None:
        """Calls that were in flight together met the same limit, and count as one."""
        if began == self._slowed:
            self._allowed, self._slowed = max(1, self._allowed / 2), self._slowed + 1
