"""A 20-step chain on our runtime, LangGraph and DBOS, all on one PostgreSQL with durable commits.

Each engine counts with its best throughput and its best latency, whichever configurations gave
them. The last line is JSON.
"""

import asyncio
import json
import tempfile
from itertools import product
from pathlib import Path
from statistics import median

from benchmarks.engines.fleet import OURS, Configuration, Fleet, open_fleet
from benchmarks.support.figures import print_table, print_target, spread
from tests.support.servers import postgres_server

ROUNDS = 3
ROUND_SECONDS = 2
LATENCY_RUNS = 15
AT_ONCE = (4, 16, 64)
"""For each process. A short trial picks the best of these."""
CONFIGURATIONS = [
    Configuration(*each)
    for engines, styles in [([OURS], ["tasks"]), (["LangGraph", "DBOS"], ["tasks", "threads"])]
    for each in product(engines, styles, (1, 2))
]


async def throughputs(fleet: Fleet) -> tuple[int, list[float]]:
    await fleet.runs_per_second(AT_ONCE[0], AT_ONCE[0])  # Warms it up.
    trials = {each: await fleet.runs_per_second(max(each, 16), each) for each in AT_ONCE}
    at_once = max(trials, key=trials.__getitem__)
    turns = max(2, round(ROUND_SECONDS * trials[at_once] / len(fleet.workers) / at_once))
    return at_once, [await fleet.runs_per_second(turns * at_once, at_once) for _ in range(ROUNDS)]


async def measure(admin_url: str, folder: Path) -> None:
    rows, rate, latency = [], {True: 0.0, False: 0.0}, {True: 1e9, False: 1e9}
    for given in CONFIGURATIONS:
        async with open_fleet(given, admin_url, folder) as fleet:
            at_once, rates = await throughputs(fleet)
            times = await fleet.latencies_ms(LATENCY_RUNS)
        is_ours = given.engine == OURS
        rate[is_ours] = max(rate[is_ours], median(rates))
        latency[is_ours] = min(latency[is_ours], median(times))
        rows.append([*vars(given).values(), at_once, spread(rates), spread(times)])

    print_table(["Engine", "In", "Processes", "At once", "Runs a second", "Idle latency, ms"], rows)
    faster, slower = rate[True] / rate[False], latency[True] / latency[False]
    print_target("3 times the better peer's throughput", f"{faster:.2f} times", met=faster >= 3)
    print_target("at most 0.6 times its idle latency", f"{slower:.2f} times", met=slower <= 0.6)
    print(json.dumps({"throughput_ratio": round(faster, 2), "latency_ratio": round(slower, 2)}))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, postgres_server(Path(folder)) as postgres:
        asyncio.run(measure(postgres.admin_url, Path(folder)))
