"""Lets steps that are ready at the same moment share one statement, and one flush of the log.

Nothing waits to fill a group: it is whatever arrived while the previous one was under way, and a
step that has no company goes alone at once. A group is all or nothing. If PostgreSQL rejects it,
because one step is refused, fails or meets a lock, each step goes again alone. So no step shares
another's fate, or waits long behind it.
"""

import asyncio
from collections import deque

import asyncpg
import orjson

from procuregraph_shared.runtime.database import Database

STEPS_MAX = 32
STEP_BYTES_MAX = 32_000
"""A larger step may be slow, so it goes alone."""
PATIENCE = "50ms"
STALL_SECONDS = 1

_STEPS = "SELECT * FROM runtime.steps($1, $2)"

Waiter = asyncio.Future[asyncpg.Record | None]


class GroupCommit:
    def __init__(self, db: Database) -> None:
        self.db = db
        self._under_way = 0
        self._queue: deque[tuple[bytes, Waiter]] = deque()
        self._sender: asyncio.Task[None] | None = None
        self._background: set[asyncio.Task[None]] = set()

    async def send(self, step: bytes) -> asyncpg.Record:
        """`step` is JSON for `runtime.steps`. Returns its outcome, once that is durable."""
        self._under_way += 1
        try:
            joins = self._under_way > 1 and len(step) <= STEP_BYTES_MAX
            if joins and (outcome := await self._join_group(step)):
                return outcome
            return await self._send_alone(step)
        finally:
            self._under_way -= 1

    async def _send_alone(self, step: bytes) -> asyncpg.Record:
        connection = await self.db.acquire()

        async def release() -> None:
            await asyncio.sleep(0)  # It takes several turns of the loop, so the step goes first.
            await self.db.release(connection)

        try:
            (outcome,) = await connection.fetch(_STEPS, [orjson.Fragment(step)], None)
            return outcome
        finally:
            self._keep(asyncio.create_task(release()))

    def _keep(self, task: asyncio.Task[None]) -> None:
        self._background.add(task)
        task.add_done_callback(self._background.discard)

    def _join_group(self, step: bytes) -> Waiter:
        waiter: Waiter = asyncio.get_running_loop().create_future()
        self._queue.append((step, waiter))
        if self._sender is None or self._sender.done():
            self._sender = asyncio.create_task(self._send_groups())
        return waiter

    def _replace_sender(self) -> None:
        """Its connection may have gone silent, which must not hold up the steps behind it."""
        assert self._sender
        self._keep(self._sender)
        self._sender = asyncio.create_task(self._send_groups())

    async def _send_groups(self) -> None:
        while self._queue and asyncio.current_task() is self._sender:
            taken = (self._queue.popleft() for _ in range(min(len(self._queue), STEPS_MAX)))
            if group := [(step, waiter) for step, waiter in taken if not waiter.cancelled()]:
                alarm = asyncio.get_running_loop().call_later(STALL_SECONDS, self._replace_sender)
                try:
                    await self._send_group(*zip(*group, strict=True))
                finally:
                    alarm.cancel()

    async def _send_group(self, steps: tuple[bytes, ...], waiters: tuple[Waiter, ...]) -> None:
        outcomes: list[asyncpg.Record] | list[None] = [None] * len(steps)
        try:
            outcomes = await self.db.fetch(_STEPS, list(map(orjson.Fragment, steps)), PATIENCE)
        except Exception as error:
            if not _rolled_back(error):
                # It may have been committed, and a save must not be made twice.
                for waiter in waiters:
                    if not waiter.done():
                        waiter.set_exception(error)
        for waiter, outcome in zip(waiters, outcomes, strict=True):
            if not waiter.done():
                waiter.set_result(outcome)


def _rolled_back(error: Exception) -> bool:
    """The server said so itself. A FATAL error, like a lost connection, leaves that open."""
    return isinstance(error, asyncpg.PostgresError) and getattr(error, "severity_en", "") == "ERROR"
