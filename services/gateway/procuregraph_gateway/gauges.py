"""Measures that are read afresh at each export, so a restart loses nothing and replicas agree.

The gateway reports every service's lag, because a service that is down could not report its own.
"""

from contextlib import suppress
from functools import partial

from nats.js.errors import NotFoundError
from opentelemetry.metrics import Observation

from procuregraph_shared.runtime import Database
from procuregraph_shared.runtime.broker import Broker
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


def start_gauges(db: Database, broker: Broker) -> None:
    lag = "Messages that JetStream holds for a service, and that it has not acknowledged."
    gauge("procuregraph.consumer.lag", "{message}", lag, partial(_lags, broker))
    for name, unit, description, query in _GAUGES:
        gauge(f"procuregraph.{name}", unit, description, partial(_read, db, query))


async def _read(db: Database, query: str) -> list[Observation]:
    rows = [dict(row) for row in await db.fetch(query)]
    return [Observation(row.pop("value"), row) for row in rows]


async def _lags(broker: Broker) -> list[Observation]:
    lags, jetstream = [], broker.client.jetstream()
    for service in broker.topology.services:
        with suppress(NotFoundError):  # It has no consumer, or has never started.
            info = await jetstream.consumer_info(broker.stream, service)
            waiting = (info.num_pending or 0) + (info.num_ack_pending or 0)
            lags.append(Observation(waiting, {"consumer": service}))
    return lags
