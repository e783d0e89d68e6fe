"""Shares out what is left of a reservation among calls that run side by side."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Self

from procuregraph_saga.decisions.records import Order
from procuregraph_shared.domain.money import Micros
from procuregraph_shared.runtime import Effects, GroupRead, Refusal
from procuregraph_shared.runtime.step import Save

OpenPayment = Callable[[Effects], Awaitable[None]]

_SIZES = """
    SELECT ROW(items, count(*)) FROM evidence.planned_calls WHERE proposal_id = $1 GROUP BY items
"""
_SPENT_ASKING_AGAIN = """
    SELECT coalesce(sum(p.captured + p.held), 0)::bigint
    FROM saga.payments p JOIN saga.calls c ON c.id = p.call_id
    WHERE c.reservation_id = $1 AND c.part > 1
"""


class Room:
    """Calls in flight hold their bounds, so a reservation that is full may soon have room."""

    def __init__(self, save: Save) -> None:
        self._save, self._turn = save, asyncio.Lock()
        self._in_flight: list[asyncio.Event] = []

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
        async with self._turn:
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


@dataclass
class Allowance:
    """What asking again about gaps may still cost: the reservation beyond what first asks need."""

    left: Micros = 0

    @classmethod
    async def of(cls, reads: GroupRead, order: Order, asks_max: int) -> Self:
        if asks_max == 1:
            return cls()
        sizes = dict(await reads.values(_SIZES, order.id))
        spent: Micros = await reads.value(_SPENT_ASKING_AGAIN, order.id)
        return cls(max(0, order.amount - order.offer.exposure(sizes) - spent))

    def take(self, amount: Micros) -> bool:
        fits = amount <= self.left
        self.left -= amount * fits
        return fits

    def give_back(self, amount: Micros) -> None:
        self.left += amount
