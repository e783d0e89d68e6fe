"""Whole missions with three instant metered providers, against the bare engine's steps a second."""

import asyncio
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.engines.fleet import OURS, Configuration, open_fleet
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

ROUNDS = 3
MISSIONS = 100
WORK_ROWS = 100
TWO_PROCESSES: Layout = [["saga", "policy"], sorted(set(GRAPH.services) - {"saga", "policy"})]

_COMPLETED = """
    SELECT count(*) FROM runtime.ledger
    WHERE type = 'mission.ended' AND body::jsonb->'data'->>'status' = 'completed'
"""


async def engine_steps_per_second(folder: Path) -> list[float]:
    found = []
    with postgres_server(folder) as postgres:
        for processes in (1, 2):
            given = Configuration(OURS, "tasks", processes)
            async with open_fleet(given, postgres.admin_url, folder) as fleet:
                await fleet.warm_up()
                await fleet.find_best_load()
                found.append([await fleet.throughput() for _ in range(ROUNDS)])
    return [STEPS * rate for rate in max(found, key=median)]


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
    engine = await engine_steps_per_second(folder)
    async with deployed(TWO_PROCESSES) as running:
        request = await prepared(running.product, providers)
        before = await used_by(running)
        rounds = [await one_round(running.product, request, MISSIONS) for _ in range(ROUNDS)]
        after = await used_by(running)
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
    costs = ([name, f"{(after[name] - before[name]) / (ROUNDS * MISSIONS):.0f}"] for name in after)
    print_table(["Cost", "For each mission"], costs)
    share = median(steps) / median(engine)
    print_target("a third of the engine's steps a second", f"{share:.2f}", met=share >= 1 / 3)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, running_providers() as providers:
        asyncio.run(measure(Path(folder), providers))
