"""Lets a run's subscribers share one reading of its ledger, each at its own pace."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing
from uuid import UUID

FRAMES_AT_ONCE = 500

Source = Callable[[int], AsyncGenerator[list[bytes], None]]
"""Batches with one frame for each event after the given number, in order and without gaps."""


class _Broadcast:
    def __init__(self, source: Source, after: int) -> None:
        self.after = after
        self.subscribers = 0
        self._frames: list[bytes] = []
        self._news = asyncio.Event()
        self.reading = asyncio.create_task(self._read(source))
        self.reading.add_done_callback(lambda _: self._announce())

    async def _read(self, source: Source) -> None:
        async with aclosing(source(self.after)) as batches:
            async for frames in batches:
                self._frames += frames
                self._announce()

    def _announce(self) -> None:
        self._news.set()
        self._news = asyncio.Event()

    async def frames_after(self, seq: int) -> AsyncIterator[bytes]:
        position = seq - self.after
        while True:
            if frames := self._frames[position : position + FRAMES_AT_ONCE]:
                position += len(frames)
                yield b"".join(frames)
            elif self.reading.done():
                self.reading.result()
                return
            else:
                await self._news.wait()


class Broadcasts:
    def __init__(self) -> None:
        self._open: dict[UUID, _Broadcast] = {}

    async def subscribe(
        self, run_id: UUID, after: int, source: Source
    ) -> AsyncGenerator[bytes, None]:
        """`source` is used only if no reading under way reaches far enough back."""
        broadcast = self._open.get(run_id)
        if broadcast is None or broadcast.after > after or broadcast.reading.done():
            broadcast = self._open[run_id] = _Broadcast(source, after)
        broadcast.subscribers += 1
        try:
            async for chunk in broadcast.frames_after(after):
                yield chunk
        finally:
            broadcast.subscribers -= 1
            if not broadcast.subscribers:
                broadcast.reading.cancel()
                if self._open.get(run_id) is broadcast:
                    del self._open[run_id]
