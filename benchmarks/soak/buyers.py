"""Starts missions through the Python client, as fast as the gateway admits them."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any
from uuid import UUID, uuid4

from benchmarks.soak.providers import MIX
from procuregraph import ApiError, AsyncClient

BUYERS = 8


@dataclass(frozen=True)
class Order:
    provider: str
    auditioned: bool
    cancelled: bool
    through_victim: bool


def draw_orders(count: int, seed: int) -> list[Order]:
    random = Random(seed)
    # Dealt in turn and then shuffled, so that even a short run has its share of every rail.
    turns = sorted((n / share, provider) for provider, share in MIX.items() for n in range(share))
    providers = [turns[number % len(turns)][1] for number in range(count)]
    random.shuffle(providers)
    return [
        Order(
            provider,
            # One spoilt audition, if reused, would keep all later missions from buying.
            auditioned=random.random() < 0.1 or provider != "instant",
            cancelled=random.random() < 0.03,
            through_victim=random.random() < 0.1,
        )
        for provider in providers
    ]


async def place(
    orders: Sequence[Order],
    request: dict[str, Any],
    survivor: AsyncClient,
    victim: AsyncClient,
    on_admission: Callable[[int], None],
) -> dict[UUID, Order]:
    """The missions that a gateway accepted."""
    accepted: dict[UUID, Order] = {}

    async def buy(remaining: Iterator[Order]) -> None:
        for order in remaining:
            id = await _start(victim if order.through_victim else survivor, request, order)
            accepted[id] = order
            on_admission(len(accepted))

    async with asyncio.TaskGroup() as group:
        shared = iter(orders)
        for _ in range(BUYERS):
            group.create_task(buy(shared))
    return accepted


async def _start(client: AsyncClient, request: dict[str, Any], order: Order) -> UUID:
    options = {"providers": [order.provider], "examples": 0, "reuse_prior": not order.auditioned}
    created = await client.request(
        "POST",
        "/api/missions",
        json=request | {"options": options},
        headers={"Idempotency-Key": uuid4().hex},
        repeatable=True,
    )
    id = UUID(created.json()["id"])
    await client.run(id)
    if order.cancelled:
        await asyncio.sleep(id.int % 3000 / 1000)
        try:
            await client.cancel(id)
        except ApiError as error:
            if error.code != "already_ending":
                raise
    return id
