"""Whole missions with three instant metered providers, against the bare engine's steps a second.

The two take turns, round by round, so that a slow spell of the machine falls on both.
"""

import asyncio
import tempfile
import time
from collections import Counter
from contextlib import AsyncExitStack
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.engines.fleet import OURS, Configuration, Fleet, open_fleet
from benchmarks.engines.worker import STEPS
from benchmarks.support.costs import used_by
from benchmarks.support.deployment import Layout, deployed
from benchmarks.support.figures import print_table, print_target, spread
from benchmarks.support.missions import mission_request, start_mission
from benchmarks.support.provider import Providers, running_providers
from procuregraph_shared.graph import GRAPH
from tests.support.deployment import Deployment
from tests.support.servers import postgres_server
from tests.support.waiting import eventually

ROUNDS = 5
MISSIONS = 100
WORK_ROWS = 100
TWO_PROCESSES: Layout = [["saga", "policy"], sorted(set(GRAPH.services) - {"saga", "policy"})]

_COMPLETED = """
    SELECT count(*) FROM runtime.ledger
    WHERE type = 'mission.ended' AND body::jsonb->'data'->>'status' = 'completed'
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


async def measure(folder: Path, providers: Providers) -> None:
    async with AsyncExitStack() as stack:
        url = stack.enter_context(postgres_server(folder)).admin_url
        rates: dict[Fleet, list[float]] = {}
        for processes in (1, 2):
            given = Configuration(OURS, "tasks", processes)
            fleet = await stack.enter_async_context(open_fleet(given, url, folder))
            await fleet.warm_up()
            await fleet.find_best_load()
            rates[fleet] = []
        running = await stack.enter_async_context(deployed(TWO_PROCESSES))
        request = await prepared(running.product, providers)

        rounds, used = [], Counter[str]()
        for _ in range(ROUNDS):
            for fleet, found in rates.items():
                found.append(STEPS * await fleet.throughput())
            used.subtract(await used_by(running))
            rounds.append(await one_round(running.product, request, MISSIONS))
            used.update(await used_by(running))
    engine = max(rates.values(), key=median)
    steps = [count / seconds for seconds, count in rounds]
    missions = [MISSIONS / seconds for seconds, _ in rounds]
    print_table(
        ["Workload", "Steps in a run", "Runs a second", "Steps a second"],
        [
            ["The engine's chain", STEPS, spread([s / STEPS for s in engine]), spread(engine, 0)],
            ["Whole missions", round(rounds[0][1] / MISSIONS), spread(missions), spread(steps, 0)],
        ],
    )
    print()
    costs = ([name, f"{used[name] / (ROUNDS * MISSIONS):.0f}"] for name in used)
    print_table(["Cost", "For each mission"], costs)
    share = median(steps) / median(engine)
    print_target("a third of the engine's steps a second", f"{share:.2f}", met=share >= 1 / 3)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, running_providers() as providers:
        asyncio.run(measure(Path(folder), providers))
