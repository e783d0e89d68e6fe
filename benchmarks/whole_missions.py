"""What a whole mission costs in CPU and commits: 100 rows, and three instant metered providers.

A commit is counted for each step, each lease, and each save around a call, before any are grouped.
"""

import asyncio
import time
from typing import Any

from benchmarks.support.costs import used_by
from benchmarks.support.deployment import Layout, deployed
from benchmarks.support.figures import print_table, print_target, spread
from benchmarks.support.missions import mission_request, start_mission
from benchmarks.support.provider import Providers, running_providers
from procuregraph_shared.graph import GRAPH
from tests.support.deployment import Deployment
from tests.support.waiting import eventually

ROUNDS = 5
MISSIONS = 100
WORK_ROWS = 100
COMMITS_MAX = 119
"""What the first release needed."""
TWO_PROCESSES: Layout = [["saga", "policy"], sorted(set(GRAPH.services) - {"saga", "policy"})]

_COMPLETED = """
    SELECT count(*) FROM runtime.ledger
    WHERE type = 'mission.ended' AND body::jsonb->'data'->>'status' = 'completed'
"""
_WORK = """
    SELECT count(*), count(*) + sum(fence)
        + (SELECT count(*) FROM runtime.events WHERE type IN ('call.sent', 'call.ended'))
    FROM runtime.messages
"""


async def one_round(
    product: Deployment, request: dict[str, Any], missions: int
) -> tuple[float, int]:
    """From the first request until nothing is left to do: the seconds, and the steps taken."""
    count = "SELECT count(*) FROM runtime.messages"
    steps, completed = await product.db.fetchval(count), await product.db.fetchval(_COMPLETED)

    async def lane() -> None:
        for _ in range(missions // 10):
            await start_mission(product, request)

    began = time.perf_counter()
    await asyncio.gather(*(lane() for _ in range(10)))
    await eventually(lambda: product.db.fetchval("SELECT NOT EXISTS (SELECT FROM runtime.pending)"))
    seconds = time.perf_counter() - began
    if await product.db.fetchval(_COMPLETED) != completed + missions:
        raise RuntimeError("a mission did not complete")
    return seconds, await product.db.fetchval(count) - steps


async def prepared(product: Deployment, providers: Providers) -> dict[str, Any]:
    for number, id in enumerate(("ant", "bee", "cat"), 1):
        await product.list_provider(id, providers.entry(id, price_per_item=f"0.0000{number}"))
    request = await mission_request(product, WORK_ROWS)
    await one_round(product, request, 10)
    return request


async def measure(providers: Providers) -> None:
    async with deployed(TWO_PROCESSES) as running:
        product = running.product
        request = await prepared(product, providers)

        async def used_so_far() -> dict[str, float]:
            ((steps, commits),) = await product.db.fetch(_WORK)
            return {"Steps": steps, "Commits": commits, **await used_by(running)}

        before = await used_so_far()
        rounds = [await one_round(product, request, MISSIONS) for _ in range(ROUNDS)]
        after = await used_so_far()
    each = {name: (after[name] - before[name]) / (ROUNDS * MISSIONS) for name in after}
    print_table(["Cost", "For each mission"], ([name, f"{each[name]:.0f}"] for name in each))
    print(f"\nMissions a second: {spread([MISSIONS / seconds for seconds, _ in rounds])}")
    commits = each["Commits"]
    print_target(f"at most {COMMITS_MAX} commits", f"{commits:.0f}", met=commits <= COMMITS_MAX)


if __name__ == "__main__":
    with running_providers() as providers:
        asyncio.run(measure(providers))
