"""Do missions slow down while another provider hangs?

Small missions are run two at a time, and timed from their admission to their end by the ledger.
Rounds alternate: in every other one, 100 more missions each have a call open to a provider that
never answers. Alternating puts both sides through the same noise and the same growing database.
One slow spell of the machine can set the p99 of a whole side, so each pair of rounds is compared by
itself, and the median of those ratios is judged.
"""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from itertools import chain
from statistics import median, quantiles
from typing import Any
from uuid import UUID

from benchmarks.support.deployment import deployed
from benchmarks.support.figures import print_table, print_target, spread
from benchmarks.support.missions import completed, mission_request, start_mission
from benchmarks.support.provider import running_providers
from tests.support.deployment import Deployment
from tests.support.waiting import eventually

RATIO_MAX = 1.2
ROUNDS, MISSIONS_A_ROUND, AT_ONCE = 9, 100, 2
HUNG_MISSIONS = 100

_MILLISECONDS = """
    SELECT 1000 * extract(epoch FROM max(at) - min(at))::float8
    FROM runtime.ledger, CAST(body::json->>'at' AS timestamptz) at
    WHERE run_id = $1 AND type IN ('mission.admitted', 'mission.ended')
"""
_OPEN_CALLS = "SELECT count(*) FROM saga.calls WHERE state = 'sent'"
_UNHANDLED = "SELECT count(*) FROM runtime.pending"


async def main() -> None:
    calm, beside_hanging = list[list[float]](), list[list[float]]()
    async with deployed(call_timeout_seconds=3600) as running:
        product = running.product
        request = await mission_request(product, work=10, known=60)
        request["sentence"] = "Label these tickets, at least 70% right, for under $1"
        with running_providers() as providers:
            await product.list_provider("sound", providers.entry("sound"))
            await _time_missions(product, request, 20)  # To warm up.
            for _ in range(ROUNDS):
                calm.append(await _time_missions(product, request, MISSIONS_A_ROUND))
                async with _hanging(product, request):
                    beside_hanging.append(await _time_missions(product, request, MISSIONS_A_ROUND))

    sides = {"No provider hangs": calm, f"{HUNG_MISSIONS} missions' calls hang": beside_hanging}
    print_table(
        ["While", "Missions", "Median of a round, ms", "p99 of a round, ms", "p99 of all, ms"],
        [
            [
                name,
                sum(map(len, rounds)),
                spread([median(times) for times in rounds], 0),
                spread([_p99(times) for times in rounds], 0),
                f"{_p99(chain(*rounds)):.0f}",
            ]
            for name, rounds in sides.items()
        ],
    )
    ratios = [_p99(hung) / _p99(before) for before, hung in zip(calm, beside_hanging, strict=True)]
    print_target(f"p99 within {RATIO_MAX}x", spread(ratios, 2), met=median(ratios) <= RATIO_MAX)


async def _time_missions(product: Deployment, request: dict[str, Any], count: int) -> list[float]:
    remaining, milliseconds = iter(range(count)), []

    async def buy() -> None:
        for _ in remaining:
            id = await start_mission(product, request | {"options": {"providers": ["sound"]}})
            await completed(product, id)
            milliseconds.append(await product.db.fetchval(_MILLISECONDS, UUID(id)))

    await asyncio.gather(*(buy() for _ in range(AT_ONCE)))
    return milliseconds


@asynccontextmanager
async def _hanging(product: Deployment, request: dict[str, Any]) -> AsyncIterator[None]:
    """The provider has a process of its own, whose end frees the missions."""

    async def counts(query: str, expected: int) -> bool:
        return bool(await product.db.fetchval(query) == expected)

    with running_providers() as providers:
        await product.list_provider("hung", providers.entry("hung", "hang"))
        request = request | {"options": {"providers": ["hung"]}}
        ids = [await start_mission(product, request) for _ in range(HUNG_MISSIONS)]
        await eventually(lambda: counts(_OPEN_CALLS, HUNG_MISSIONS))
        yield
        if not await counts(_OPEN_CALLS, HUNG_MISSIONS):
            raise RuntimeError("the calls did not hang for the whole round")
        for id in ids:
            await product.call("POST", f"/api/missions/{id}/cancel")
    await eventually(lambda: counts(_UNHANDLED, 0))


def _p99(times: Iterable[float]) -> float:
    return quantiles(times, n=100, method="inclusive")[98]


if __name__ == "__main__":
    asyncio.run(main())
