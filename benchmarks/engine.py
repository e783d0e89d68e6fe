"""A 20-step chain on our runtime, LangGraph and DBOS, all on one PostgreSQL with durable commits.

The configurations take turns, round by round, so that a slow spell of the machine falls on all of
them. Each engine counts with its best throughput and its best latency, whichever configurations
gave them. The last line is JSON.
"""

import asyncio
import json
import tempfile
from collections.abc import Mapping
from contextlib import AsyncExitStack
from itertools import product
from pathlib import Path
from statistics import median

from benchmarks.engines.fleet import OURS, Configuration, open_fleet
from benchmarks.support.figures import print_table, print_target, spread
from tests.support.servers import postgres_server

ROUNDS = 3
LATENCY_ROUNDS, RUNS_A_LATENCY_ROUND = 20, 5
CONFIGURATIONS = [
    Configuration(*each)
    for engines, styles in [([OURS], ["tasks"]), (["LangGraph", "DBOS"], ["tasks", "threads"])]
    for each in product(engines, styles, (1, 2))
]

Samples = Mapping[Configuration, list[float]]


async def measure(admin_url: str, folder: Path) -> None:
    rates: Samples = {given: [] for given in CONFIGURATIONS}
    times: Samples = {given: [] for given in CONFIGURATIONS}
    async with AsyncExitStack() as stack:
        fleets = {
            given: await stack.enter_async_context(open_fleet(given, admin_url, folder))
            for given in CONFIGURATIONS
        }
        for fleet in fleets.values():
            await fleet.warm_up()
        for _, given in product(range(LATENCY_ROUNDS), fleets):
            times[given].extend(await fleets[given].latencies_ms(RUNS_A_LATENCY_ROUND))
        for fleet in fleets.values():
            await fleet.find_best_load()
        for _, given in product(range(ROUNDS), fleets):
            rates[given].append(await fleets[given].throughput())

    print_table(
        ["Engine", "In", "Processes", "At once", "Runs a second", "Idle latency, ms"],
        (
            [*vars(given).values(), fleet.at_once, spread(rates[given]), spread(times[given])]
            for given, fleet in fleets.items()
        ),
    )
    faster = max(_medians(rates, ours=True)) / max(_medians(rates, ours=False))
    slower = min(_medians(times, ours=True)) / min(_medians(times, ours=False))
    print_target("3 times the better peer's throughput", f"{faster:.2f} times", met=faster >= 3)
    print_target("at most 0.6 times its idle latency", f"{slower:.2f} times", met=slower <= 0.6)
    print(json.dumps({"throughput_ratio": round(faster, 2), "latency_ratio": round(slower, 2)}))


def _medians(samples: Samples, *, ours: bool) -> list[float]:
    return [median(samples[given]) for given in samples if (given.engine == OURS) == ours]


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        postgres_server(Path(folder), max_connections="500") as postgres,
    ):
        asyncio.run(measure(postgres.admin_url, Path(folder)))
