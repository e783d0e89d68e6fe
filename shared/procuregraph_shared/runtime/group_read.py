"""Lets steps that ask the same question at the same moment share one round trip.

Each is still a statement of its own, with its own arguments and snapshot. As with commits, nothing
waits to fill a group, and if anything goes wrong each step asks again alone.
"""

import asyncio
from contextlib import suppress
from typing import Any

import asyncpg

from procuregraph_shared.runtime.database import Database

Arguments = tuple[object, ...]
Answers = asyncio.Task[list[asyncpg.Record]]


class GroupRead:
    def __init__(self, db: Database) -> None:
        self.db = db
        self._open: dict[str, tuple[list[Arguments], Answers]] = {}

    async def row(self, query: str, *arguments: object) -> asyncpg.Record:
        """The one row that an earlier step is known to have written."""
        if query not in self._open:
            self._open[query] = ([], asyncio.create_task(self._ask_together(query)))
        group, answers = self._open[query]
        place = len(group)
        group.append(arguments)
        rows = await asyncio.shield(answers)
        row = rows[place] if rows else await self.db.fetchrow(query, *arguments)
        if row is None:
            raise LookupError(f"no row for: {query}")
        return row

    async def value(self, query: str, *arguments: object) -> Any:
        """For a query with one column and at most one row. None if it has no row."""
        return (await self.row(f"SELECT ({query})", *arguments))[0]

    async def values(self, query: str, *arguments: object) -> list[Any]:
        """For a query with one column, in its order. Select a `ROW(...)` to get tuples."""
        found: list[Any] = (await self.row(f"SELECT ARRAY({query})", *arguments))[0]
        return found

    async def _ask_together(self, query: str) -> list[asyncpg.Record]:
        group, _ = self._open.pop(query)
        if len(group) > 1:
            with suppress(Exception):
                # None brings two rows, so if the count is right, each brought its own.
                rows = await self.db.fetchmany(f"SELECT * FROM ({query}) found LIMIT 1", group)
                if len(rows) == len(group):
                    return rows
        return []
