"""Works out what a tranche has still to ask for, and builds each request from stored rows."""

import asyncio
from collections.abc import Generator
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Self

from procuregraph_saga.apis import Api, Request, Task, api_for
from procuregraph_saga.decisions.asks import Ask
from procuregraph_saga.decisions.records import Order
from procuregraph_shared.messages import WorkTranche
from procuregraph_shared.money import Micros
from procuregraph_shared.runtime import Database, Step

_TASK = """
    SELECT concat_ws(E'\\n\\n', nullif(task, ''), nullif(instructions, '')), labels, work
    FROM gateway.briefs JOIN mandate.tasks USING (mission_id) WHERE mission_id = $1
"""
_EXAMPLES = """
    SELECT text, label FROM evidence.examples WHERE mission_id = $1 AND position <= $2
    ORDER BY position
"""
_TEXTS = """
    SELECT (SELECT text FROM gateway.texts WHERE workload_id = brief.workload_id AND id = row.id)
    FROM evidence.planned_calls plan JOIN gateway.briefs brief USING (mission_id),
        unnest(plan.row_ids) WITH ORDINALITY row (id, position)
    WHERE plan.proposal_id = $1 AND plan.number = $2 ORDER BY position
"""
_OUTSTANDING = """
    SELECT plan.number, coalesce(last.part, 0) + 1, last.answers
    FROM evidence.planned_calls plan LEFT JOIN LATERAL (
        SELECT part, answers FROM saga.calls
        WHERE reservation_id = $1 AND number = plan.number AND state = 'delivered'
        ORDER BY part DESC LIMIT 1
    ) last ON true
    WHERE plan.proposal_id = $1 AND plan.tranche = $2
        AND (last.part IS NULL OR last.part < $3 AND array_position(last.answers, NULL) > 0)
    ORDER BY 1
"""
_SIZES = "SELECT items, count(*) FROM evidence.planned_calls WHERE proposal_id = $1 GROUP BY 1"
_SPENT_ASKING_AGAIN = """
    SELECT coalesce(sum(p.captured + p.held), 0)::bigint
    FROM saga.payments p JOIN saga.calls c ON c.id = p.call_id
    WHERE c.reservation_id = $1 AND c.part > 1
"""


@dataclass(frozen=True)
class Asking:
    db: Database
    order: Order
    api: Api
    _read_ahead: dict[int, asyncio.Task[list[str]]] = field(default_factory=dict)

    @classmethod
    async def of(cls, step: Step[WorkTranche], order: Order) -> Self:
        instructions, labels, work = await step.row(_TASK, step.run_id)
        examples = await step.db.fetch(_EXAMPLES, step.run_id, order.offer.max_examples)
        task = Task(instructions, labels, [(text, label) for text, label in examples], work)
        return cls(step.db, order, api_for(order.provider, task))

    async def outstanding(self, tranche: int) -> list[Ask]:
        rows = await self.db.fetch(_OUTSTANDING, self.order.id, tranche, self.api.asks_max)
        return [Ask(*row) for row in rows]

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
        return [row[0] for row in await self.db.fetch(_TEXTS, self.order.id, number)]

    async def allowance(self) -> Micros:
        """What asking again may still cost: the reservation beyond what first askings need."""
        if self.api.asks_max == 1:
            return 0
        sizes = {row[0]: row[1] for row in await self.db.fetch(_SIZES, self.order.id)}
        spent: Micros = await self.db.fetchval(_SPENT_ASKING_AGAIN, self.order.id)
        return max(0, self.order.amount - self.order.offer.exposure(sizes) - spent)
