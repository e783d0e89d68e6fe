"""Measures that are read from the books, so a restart loses nothing and every replica agrees."""

from functools import partial

from opentelemetry.metrics import Observation

from procuregraph_shared.runtime import Database
from procuregraph_shared.runtime.telemetry import gauge

_BALANCE = "SELECT coalesce(sum(balance), 0)::bigint AS value FROM policy.balances WHERE name ^@ "
_OPEN_CASES = """
    SELECT kind, count(id) AS value
    FROM unnest(ARRAY['hold', 'incident', 'refund_claim']) kind
        LEFT JOIN (SELECT id, kind FROM policy.case_states WHERE closed_at IS NULL) c USING (kind)
    GROUP BY kind
    UNION ALL SELECT 'parked_message', count(parked_at) FROM runtime.pending
"""
_GAUGES = [
    ("spent", "{microdollar}", "All that was spent, net of refunds.", _BALANCE + "'spent:'"),
    ("reserved", "{microdollar}", "All that is reserved now.", _BALANCE + "'reserved:'"),
    ("cases.open", "{case}", "Cases that wait for a person or for proof.", _OPEN_CASES),
]


def watch_books(db: Database) -> None:
    for name, unit, description, query in _GAUGES:
        gauge(f"procuregraph.{name}", unit, description, partial(_read, db, query))


async def _read(db: Database, query: str) -> list[Observation]:
    rows = [dict(row) for row in await db.fetch(query)]
    return [Observation(row.pop("value"), row) for row in rows]
