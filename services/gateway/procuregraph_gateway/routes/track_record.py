"""How each provider has done. It informs people, and no selection reads it."""

from fastapi import APIRouter
from pydantic import BaseModel

from procuregraph_gateway.auth import Staff
from procuregraph_gateway.gateway import TheGateway
from procuregraph_shared.domain.money import ShownDollars

router = APIRouter(prefix="/api/track-record", tags=["configuration"])

MISSIONS = 1000

_RECORDS = """
    WITH recent AS (SELECT id FROM gateway.missions ORDER BY number DESC LIMIT $1),
    facts AS (
        SELECT run_id, type, body::jsonb->'data' AS data
        FROM runtime.ledger JOIN recent ON id = run_id
        WHERE type IN ('audition.graded', 'funds.reserved', 'outcome.verified', 'injection.flagged')
    ), purchases AS (
        SELECT run_id, data->>'provider' AS provider FROM facts
        WHERE type = 'funds.reserved' AND data->>'purpose' = 'purchase'
    ), tallies AS (
        SELECT coalesce(data->>'provider', p.provider) AS provider,
            count(DISTINCT run_id) FILTER (WHERE type = 'audition.graded') AS auditions,
            count(DISTINCT run_id) FILTER (WHERE data->>'failure' IS NOT NULL) AS unavailable,
            count(*) FILTER (WHERE data->>'purpose' = 'purchase') AS purchases,
            count(*) FILTER (WHERE data->'quality'->'passed' = 'true') AS passed,
            coalesce(sum((data->'quality'->>'n')::int), 0) AS checked,
            coalesce(sum((data->'quality'->>'correct')::int), 0) AS correct,
            count(DISTINCT run_id) FILTER (WHERE type = 'injection.flagged') AS flagged
        FROM facts LEFT JOIN purchases p USING (run_id) GROUP BY 1
    ), payments AS (
        SELECT provider, sum(CASE kind WHEN 'refund' THEN -amount ELSE amount END)::bigint AS paid
        FROM policy.journal j JOIN recent ON recent.id = j.mission_id
        WHERE kind IN ('capture', 'forced_capture', 'refund') GROUP BY provider
    ), troubles AS (
        SELECT provider, count(*) AS cases
        FROM policy.case_states c JOIN recent ON recent.id = c.mission_id GROUP BY provider
    )
    SELECT tallies.*, coalesce(paid, 0) AS paid, coalesce(cases, 0) AS cases
    FROM tallies LEFT JOIN payments USING (provider) LEFT JOIN troubles USING (provider)
    WHERE provider IS NOT NULL ORDER BY provider
"""


class TrackRecord(BaseModel):
    provider: str
    auditions: int
    unavailable: int
    """Missions in which its audition could not be finished."""
    purchases: int
    passed: int
    checked: int
    """Hidden check rows in its purchases, across tasks that may differ in difficulty."""
    correct: int
    flagged: int
    """Missions in which its reply held instructions."""
    cases: int
    paid: ShownDollars


@router.get("")
async def list_track_records(gateway: TheGateway, caller: Staff) -> list[TrackRecord]:
    """Over the latest 1,000 missions."""
    return [TrackRecord(**row) for row in await gateway.db.fetch(_RECORDS, MISSIONS)]
