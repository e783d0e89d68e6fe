"""Builds each of an order's requests from stored rows."""

import asyncio
from collections.abc import Generator
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Self
from uuid import UUID

from procuregraph_saga.apis import Api, Request, Task, api_for
from procuregraph_saga.decisions.asks import Ask
from procuregraph_saga.decisions.records import Order
from procuregraph_shared.domain.money import Micros
from procuregraph_shared.runtime import GroupRead
from procuregraph_shared.runtime.caching import cached

_TASK = """
    SELECT concat_ws(E'\\n\\n', nullif(task, ''), nullif(instructions, '')), labels, work
    FROM gateway.briefs JOIN mandate.tasks USING (mission_id) WHERE mission_id = $1
"""
_EXAMPLES = """
    SELECT ROW(text, label) FROM evidence.examples WHERE mission_id = $1 AND position <= $2
    ORDER BY position
"""
_TEXTS = """
    SELECT (SELECT text FROM gateway.texts WHERE workload_id = brief.workload_id AND id = row.id)
    FROM evidence.planned_calls plan JOIN gateway.briefs brief USING (mission_id),
        unnest(plan.row_ids) WITH ORDINALITY row (id, position)
    WHERE plan.proposal_id = $1 AND plan.number = $2 ORDER BY position
"""
_SIZES = """
    SELECT ROW(items, count(*)) FROM evidence.planned_calls WHERE proposal_id = $1 GROUP BY items
"""
_SPENT_ASKING_AGAIN = """
    SELECT coalesce(sum(p.captured + p.held), 0)::bigint
    FROM saga.payments p JOIN saga.calls c ON c.id = p.call_id
    WHERE c.reservation_id = $1 AND c.part > 1
"""


@dataclass(frozen=True)
class Asking:
    reads: GroupRead
    order: Order
    api: Api
    _read_ahead: dict[int, asyncio.Task[list[str]]] = field(default_factory=dict)

    @classmethod
    async def of(cls, reads: GroupRead, order: Order) -> Self:
        task = await _task_of(reads, order.mission_id)
        if order.offer.max_examples:
            examples = await reads.values(_EXAMPLES, order.mission_id, order.offer.max_examples)
            task = task._replace(examples=examples)
        return cls(reads, order, api_for(order.provider, task))

    async def request(self, ask: Ask) -> Request:
        texts = await (self._read_ahead.pop(ask.number, None) or self._texts(ask.number))
        return self.api.encode(f"{self.order.id}:{ask.number}", ask.chosen(texts))

    def in_turn(self, asks: list[Ask]) -> Generator[Ask, None, None]:
        """The asks. Each one's rows are read a round early, so that no lane waits for them."""
        try:
            for ask, later in zip_longest(asks, asks[self.order.offer.concurrency :]):
                if later:
                    self._read_ahead[later.number] = asyncio.create_task(self._texts(later.number))
                yield ask
        finally:
            while self._read_ahead:
                self._read_ahead.popitem()[1].cancel()

    async def _texts(self, number: int) -> list[str]:
        return await self.reads.values(_TEXTS, self.order.id, number)

    async def allowance(self) -> Micros:
        """What asking again may still cost: the reservation beyond what first askings need."""
        if self.api.asks_max == 1:
            return 0
        sizes = dict(await self.reads.values(_SIZES, self.order.id))
        spent: Micros = await self.reads.value(_SPENT_ASKING_AGAIN, self.order.id)
        return max(0, self.order.amount - self.order.offer.exposure(sizes) - spent)


@cached
async def _task_of(reads: GroupRead, mission_id: UUID) -> Task:
    """Without its examples, which are the user's rows and are kept no longer than a step."""
    instructions, labels, work = await reads.row(_TASK, mission_id)
    return Task(instructions, labels, [], work)
