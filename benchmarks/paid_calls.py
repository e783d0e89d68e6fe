"""What committing and booking every call costs a purchase, against a loop that only calls."""

import asyncio
from collections.abc import Iterator
from statistics import median
from typing import Any

import httpx
import uvloop

from benchmarks.support.deployment import deployed
from benchmarks.support.figures import print_table, print_target, spread
from benchmarks.support.missions import LABELS, completed, mission_request, start_mission, texts
from benchmarks.support.provider import Call, running_providers

ROWS = 100_000
BATCH, CONCURRENCY, CALL_MS = 100, 4, 50
ROUNDS = 3
RATIO_MAX = 1.3


async def bare_loop(url: str) -> None:
    rows = list(texts(ROWS))
    labels: dict[str, str] = {}

    async def lane(http: httpx.AsyncClient, starts: Iterator[int]) -> None:
        for start in starts:
            items = [{"id": str(at), "text": rows[at]} for at in range(start, start + BATCH)]
            reply = await http.post(url, json={"labels": LABELS, "items": items})
            results: list[dict[str, Any]] = reply.raise_for_status().json()["results"]
            labels.update((result["id"], result["label"]) for result in results)

    async with httpx.AsyncClient(trust_env=False) as http:
        starts = iter(range(0, ROWS, BATCH))
        await asyncio.gather(*(lane(http, starts) for _ in range(CONCURRENCY)))


def first_to_last(calls: list[Call]) -> float:
    if (items := sum(call.items for call in calls)) < ROWS:
        raise RuntimeError(f"the provider was sent only {items:,} rows")
    return max(call.ended for call in calls) - min(call.began for call in calls)


async def main() -> None:
    bare, bought = [], []
    with running_providers() as providers:
        # Auditions go to the trial's address, so that the provider times only the purchase.
        terms = {"max_batch": BATCH, "concurrency": CONCURRENCY}
        entry = providers.entry("paid", CALL_MS, trial_url=providers.url("trial"), **terms)
        async with deployed() as running:
            product = running.product
            await product.list_provider("paid", entry)
            request = await mission_request(product, ROWS)
            for _ in range(ROUNDS):
                await bare_loop(providers.url("bare", CALL_MS))
                bare.append(providers.take_calls("bare"))
                await completed(product, await start_mission(product, request))
                bought.append(providers.take_calls("paid"))

    seconds = [[first_to_last(calls) for calls in each] for each in (bare, bought)]
    print_table(
        [f"{ROWS:,} rows", "Calls", "First call to last, s"],
        [
            ["A bare httpx loop", f"{len(bare[0]):,}", spread(seconds[0], 2)],
            ["ProcureGraph", f"{len(bought[0]):,}", spread(seconds[1], 2)],
        ],
    )
    ratio = median(seconds[1]) / median(seconds[0])
    print_target(f"at most {RATIO_MAX} times the bare loop", f"{ratio:.2f}", met=ratio <= RATIO_MAX)


if __name__ == "__main__":
    uvloop.run(main())
