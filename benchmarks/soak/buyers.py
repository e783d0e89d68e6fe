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
class Errand:
    provider: str
    runner_up: str | None
    auditioned: bool
    cancelled: bool
    through_victim: bool


def draw_errands(count: int, seed: int) -> list[Errand]:
    random = Random(seed)
    # Dealt in turn and then shuffled, so that even a short run has its share of every rail.
    turns = sorted((n / share, provider) for provider, share in MIX.items() for n in range(share))
    providers = [turns[number % len(turns)][1] for number in range(count)]
    random.shuffle(providers)
    return [
        Errand(
            provider,
            random.choice(["instant", "instant", "x402"]) if provider == "picky" else None,
            # One spoilt audition, if reused, would keep all later missions from buying.
            auditioned=random.random() < 0.1 or provider != "instant",
            cancelled=random.random() < 0.03,
            through_victim=random.random() < 0.1,
        )
        for provider in providers
    ]


async def place(
    errands: Sequence[Errand],
    request: dict[str, Any],
    survivor: AsyncClient,
    victim: AsyncClient,
    on_admission: Callable[[int], None],
) -> dict[UUID, Errand]:
    """The missions that a gateway accepted."""
    accepted: dict[UUID, Errand] = {}

    async def buy(remaining: Iterator[Errand]) -> None:
        for errand in remaining:
            id = await _start(victim if errand.through_victim else survivor, request, errand)
            accepted[id] = errand
            on_admission(len(accepted))

    async with asyncio.TaskGroup() as group:
        shared = iter(errands)
        for _ in range(BUYERS):
            group.create_task(buy(shared))
    return accepted


async def _start(client: AsyncClient, request: dict[str, Any], errand: Errand) -> UUID:
    options = {"providers": [errand.provider], "examples": 0, "reuse_prior": not errand.auditioned}
    if errand.runner_up:
        options |= {"providers": [errand.provider, errand.runner_up], "fallback": True}
    created = await client.request(
        "POST",
        "/api/missions",
        json=request | {"options": options},
        headers={"Idempotency-Key": uuid4().hex},
        repeatable=True,
    )
    id = UUID(created.json()["id"])
    await client.run(id)
    if errand.cancelled:
        await asyncio.sleep(id.int % 3000 / 1000)
        try:
            await client.cancel(id)
        except ApiError as error:
            if error.code != "already_ending":
                raise
    return id
