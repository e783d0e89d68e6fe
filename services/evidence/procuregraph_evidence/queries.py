"""Reads that several of this service's nodes make."""

import asyncio
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from procuregraph_evidence.decisions.contest import Contest, aim_bp
from procuregraph_evidence.decisions.planning import examples_wanted, make_plan
from procuregraph_evidence.decisions.split import KnownRow, Split, split_rows
from procuregraph_evidence.decisions.standings import standing_of
from procuregraph_shared.contracts.facts import ProvidersDiscovered
from procuregraph_shared.contracts.mandate import Mandate
from procuregraph_shared.contracts.offers import Offer
from procuregraph_shared.contracts.outcomes import Grade, Plan
from procuregraph_shared.contracts.policy import SelectionSettings
from procuregraph_shared.reading.lookups import mandate_of
from procuregraph_shared.runtime import Database, GroupRead, Step
from procuregraph_shared.runtime.caching import cached

_PLANNED = """
    SELECT ARRAY(SELECT offer FROM evidence.offers WHERE mission_id = $1 ORDER BY provider),
        plan, auditions, reused
    FROM evidence.splits WHERE mission_id = $1
"""
_PROGRESS = """
    SELECT audition_pool, purchase_pool, deadline, (SELECT settings FROM policy.selection),
        ARRAY(SELECT g.grade FROM evidence.grades g
            JOIN evidence.proposals p ON p.id = g.proposal_id WHERE p.mission_id = $1)
    FROM policy.mission_states JOIN runtime.run_states USING (id) WHERE id = $1
"""


async def market_of(step: Step[Any]) -> ProvidersDiscovered:
    query = "SELECT body::jsonb->'data' FROM runtime.ledger WHERE run_id = $1 AND type = $2"
    (fact,) = await step.reads.row(query, step.run_id, ProvidersDiscovered.type)
    return ProvidersDiscovered.model_validate(fact)


@dataclass(frozen=True)
class Planned:
    """What discovery and planning have settled for a mission."""

    offers: dict[str, Offer]
    plan: Plan
    audition_ids: Sequence[int]
    reused: list[Grade]


@cached
async def planned_for(reads: GroupRead, mission_id: UUID) -> Planned:
    offers, plan, audition_ids, reused = await reads.row(_PLANNED, mission_id)
    return Planned(
        {offer["provider"]: Offer.model_validate(offer) for offer in offers},
        Plan.model_validate(plan),
        array("i", audition_ids),
        [Grade.model_validate(grade) for grade in reused],
    )


async def offer_of(step: Step[Any], provider: str) -> Offer:
    return (await planned_for(step.reads, step.run_id)).offers[provider]


async def known_rows(db: Database, workload_id: UUID) -> list[KnownRow]:
    rows = await db.fetch(
        "SELECT id, label, fingerprint, role FROM gateway.answers"
        " LEFT JOIN evidence.roles USING (fingerprint) WHERE workload_id = $1",
        workload_id,
    )
    return [KnownRow(*row) for row in rows]


async def split_and_plan(
    step: Step[Any],
    known: list[KnownRow],
    work_rows: int,
    mandate: Mandate,
    market: ProvidersDiscovered,
) -> tuple[Split, Plan]:
    """Raises `NoPlan` if the mission cannot go ahead."""
    (key,) = await step.reads.row("SELECT key FROM evidence.secret")
    split = await asyncio.to_thread(split_rows, known, examples_wanted(mandate, market.offers), key)
    return split, make_plan(
        mandate, market.offers, work_rows, split, market.left_out, market.warnings
    )


async def contest_of(step: Step[Any]) -> Contest:
    planned = await planned_for(step.reads, step.run_id)
    return await contest_from(step, planned.offers.values(), planned.plan, planned.reused)


async def contest_from(
    step: Step[Any], offers: Iterable[Offer], plan: Plan, reused: list[Grade]
) -> Contest:
    mandate = await mandate_of(step)
    audition_pool, purchase_pool, deadline, settings, own = await step.reads.row(
        _PROGRESS, step.run_id
    )
    grades = reused or [Grade.model_validate(grade) for grade in own]
    return Contest(
        goal=mandate.options.goal,
        compare_only=mandate.options.compare_only,
        target_bp=aim_bp(mandate, plan.check_rows) or mandate.quality_bp,
        audition_rows=plan.audition_rows,
        audition_funds=audition_pool,
        funds=audition_pool + purchase_pool,
        seconds_left=int((deadline - step.now).total_seconds()) if deadline else None,
        standings=[standing_of(offer, plan, grades) for offer in offers],
        settings=SelectionSettings.model_validate(settings),
    )
