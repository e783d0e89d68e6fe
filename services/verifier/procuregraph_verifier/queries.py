"""Reads that several of this service's nodes make."""

from typing import Any

from procuregraph_shared.contracts.outcomes import Purchase, Tally
from procuregraph_shared.runtime import Step

_PURCHASES = """
    SELECT ROW(p.order_id, p.provider, paid.stop, coalesce(n, 0), coalesce(correct, 0))
    FROM evidence.purchases p JOIN saga.purchases paid ON paid.reservation_id = p.order_id
        LEFT JOIN LATERAL (SELECT * FROM verifier.order_checks WHERE order_id = p.order_id) checks
            ON true
    WHERE p.mission_id = $1 ORDER BY p.number
"""


async def purchases_of(step: Step[Any]) -> list[Purchase]:
    """Those that were reserved and have ended, oldest first."""
    return [
        Purchase(order_id=id, provider=provider, stop=stop, checks=Tally(n=n, correct=correct))
        for id, provider, stop, n, correct in await step.reads.values(_PURCHASES, step.run_id)
    ]
