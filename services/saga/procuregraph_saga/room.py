"""Shares out what is left of a reservation among calls that run side by side."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import partial

from procuregraph_shared.runtime import Effects, Refusal
from procuregraph_shared.runtime.step import Save

OpenPayment = Callable[[Effects], Awaitable[None]]


class Room:
    """Calls in flight hold their bounds, so a reservation that is full may soon have room."""

    def __init__(self, save: Save) -> None:
        self._save, self._turn = save, asyncio.Lock()
        self._in_flight: list[asyncio.Event] = []
        self._is_tight = False
        self._hopeful: set[asyncio.Event] = set()

    @contextmanager
    def place(self) -> Iterator[OpenPayment]:
        """For one call. Leave it once the call's end has been saved."""
        ended = asyncio.Event()
        try:
            yield partial(self._open, ended)
        finally:
            if ended in self._in_flight:
                self._in_flight.remove(ended)
            ended.set()

    async def _open(self, ended: asyncio.Event, opening: Effects) -> None:
        """Until one is refused, calls open together and share a commit. Then they take turns."""
        if not self._is_tight:
            self._hopeful.add(tried := asyncio.Event())
            try:
                await self._save(opening, starts_work=True)
                self._in_flight.append(ended)
                return
            except Refusal:
                self._is_tight = True
            finally:
                self._hopeful.remove(tried)
                tried.set()
        async with self._turn:
            while self._hopeful:  # One of them may have taken the room.
                await next(iter(self._hopeful)).wait()
            while True:
                other = next(iter(self._in_flight), None)
                try:
                    await self._save(opening, starts_work=True)
                    break
                except Refusal:
                    if other is None:
                        raise
                    await other.wait()
            self._in_flight.append(ended)
