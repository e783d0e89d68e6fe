"""Where missions spend their time, tokens and money: by node run, and by stage."""

from datetime import datetime
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query
from pydantic import BaseModel

from procuregraph_gateway.auth import Anyone
from procuregraph_gateway.gateway import TheGateway
from procuregraph_gateway.missions import check_visible
from procuregraph_shared.domain.money import ShownDollars
from procuregraph_shared.graph import GRAPH
from procuregraph_shared.runtime import Database

router = APIRouter(prefix="/api", tags=["telemetry"])

_STAGES = {name: node.stage for name, node in GRAPH.addressed.items()}

# A booking states a payment's totals, so a step's spend is the change since the one before.
_NODE_RUNS = """
    WITH events AS (
        SELECT run_id, seq, message_id, body::jsonb->'data' AS data FROM runtime.ledger
        WHERE run_id = ANY($1) AND type IN ('model.called', 'call.ended', 'payment.booked')
    ), amounts AS (
        SELECT message_id,
            (data->>'input_tokens')::bigint + (data->>'output_tokens')::bigint AS tokens,
            net - lag(net, 1, 0) OVER (PARTITION BY run_id, data->>'payment_id' ORDER BY seq)
                AS spend
        FROM events, LATERAL (
            SELECT (data->>'captured')::bigint - (data->>'refunded')::bigint AS net
        ) totals
    )
    SELECT node, coalesce($2::jsonb->>node, 'removed') AS stage, sender, stored_at AS queued_at,
        handled_at AS ended_at, attempts, round(waited_seconds * 1000) AS wait_ms,
        round(worked_seconds * 1000) AS duration_ms,
        coalesce(tokens, 0) AS tokens, coalesce(spend, 0) AS spend
    FROM runtime.node_runs LEFT JOIN (
        SELECT message_id AS id, sum(tokens)::bigint AS tokens, sum(spend)::bigint AS spend
        FROM amounts GROUP BY 1
    ) used USING (id)
    WHERE run_id = ANY($1)
"""
_BY_STAGE = f"""
    SELECT stage, count(*) AS runs, sum(attempts) AS attempts, sum(wait_ms) AS wait_ms,
        sum(duration_ms) AS duration_ms, sum(tokens)::bigint AS tokens, sum(spend)::bigint AS spend
    FROM ({_NODE_RUNS}) node_runs WHERE ended_at IS NOT NULL GROUP BY stage
"""


class Usage(BaseModel):
    stage: str
    attempts: int
    wait_ms: int
    """Queued, or waiting for a timer, a person or a retry."""
    duration_ms: int
    tokens: int
    """Used by model roles, and reported by providers."""
    spend: ShownDollars
    """Booked, less refunds."""


class NodeRun(Usage):
    node: str
    sender: str
    queued_at: datetime
    ended_at: datetime | None


class StageUsage(Usage):
    """The sum of a stage's finished node runs. Those that overlapped in time count in full."""

    runs: int


class MissionTelemetry(BaseModel):
    stages: list[StageUsage]
    node_runs: list[NodeRun]


class FleetTelemetry(BaseModel):
    missions: int
    stages: list[StageUsage]


@router.get("/missions/{mission_id}/telemetry")
async def mission_telemetry(
    mission_id: UUID, gateway: TheGateway, caller: Anyone
) -> MissionTelemetry:
    await check_visible(gateway.db, caller, mission_id)
    rows = await gateway.db.fetch(f"{_NODE_RUNS} ORDER BY stored_at", [mission_id], _STAGES)
    stages = await _by_stage(gateway.db, [mission_id])
    return MissionTelemetry(stages=stages, node_runs=[NodeRun(**row) for row in rows])


@router.get("/telemetry")
async def fleet_telemetry(
    gateway: TheGateway, caller: Anyone, last: Annotated[int, Query(ge=1, le=10_000)] = 1000
) -> FleetTelemetry:
    """Over the latest missions that the key may see."""
    rows = await gateway.db.fetch(
        "SELECT id FROM gateway.missions WHERE agent = coalesce($1, agent)"
        " ORDER BY number DESC LIMIT $2",
        caller.confined_to,
        last,
    )
    stages = await _by_stage(gateway.db, [row["id"] for row in rows])
    return FleetTelemetry(missions=len(rows), stages=stages)


async def _by_stage(db: Database, missions: list[UUID]) -> list[StageUsage]:
    found = {
        row["stage"]: StageUsage(**row) for row in await db.fetch(_BY_STAGE, missions, _STAGES)
    }
    return [found[stage] for stage in dict.fromkeys([*_STAGES.values(), *found]) if stage in found]
