"""Reads that several of this service's nodes make."""

import asyncio
from datetime import datetime
from math import ceil
from typing import Any
from uuid import UUID

from procuregraph_evidence.decisions.calls import purchase_sizes
from procuregraph_evidence.decisions.contest import Contest, Standing, aim_bp
from procuregraph_evidence.decisions.planning import examples_wanted, make_plan
from procuregraph_evidence.decisions.split import KnownRow, Split, split_rows
from procuregraph_shared.catalogue import Offer, Provider
from procuregraph_shared.mandate import Mandate
from procuregraph_shared.outcomes import Plan
from procuregraph_shared.runtime import Database, Step

_CONTEST = """
    SELECT m.terms, s.plan, books.audition_pool, books.purchase_pool, run.deadline,
        (SELECT jsonb_agg(offer ORDER BY provider) FROM evidence.offers WHERE mission_id = $1)
            AS offers,
        (SELECT coalesce(jsonb_agg(to_jsonb(g) || jsonb_build_object('provider', p.provider)), '[]')
            FROM evidence.grades g JOIN evidence.proposals p ON p.id = g.proposal_id
            WHERE p.mission_id = $1) AS grades
    FROM mandate.current m, evidence.splits s, policy.mission_states books, runtime.run_states run
    WHERE m.mission_id = $1 AND s.mission_id = $1 AND books.id = $1 AND run.id = $1
"""


async def catalogue(db: Database, mandate: Mandate) -> list[Provider]:
    rows = await db.fetch(
        "SELECT entry FROM evidence.providers WHERE $1::text[] IS NULL OR id = ANY($1) ORDER BY id",
        mandate.options.providers,
    )
    return [Provider.model_validate(row["entry"]) for row in rows]


async def offer_of(step: Step[Any], provider: str) -> Offer:
    query = "SELECT offer FROM evidence.offers WHERE mission_id = $1 AND provider = $2"
    return Offer.model_validate((await step.row(query, step.run_id, provider))["offer"])


async def split_and_plan(
    step: Step[Any], workload_id: UUID, mandate: Mandate, offers: list[Offer]
) -> tuple[Split, Plan]:
    """Raises `NoPlan` if the mission cannot go ahead."""
    workload = await step.row(
        "SELECT work_rows, key FROM gateway.workload_sizes, evidence.secret WHERE id = $1",
        workload_id,
    )
    known = await step.db.fetch(
        "SELECT id, label, fingerprint, graded FROM gateway.answers"
        " LEFT JOIN evidence.roles USING (fingerprint) WHERE workload_id = $1",
        workload_id,
    )
    rows, wanted = (KnownRow(*row) for row in known), examples_wanted(mandate, offers)
    split = await asyncio.to_thread(split_rows, rows, wanted, workload["key"])
    return split, make_plan(mandate, offers, workload["work_rows"], split)


async def contest_of(step: Step[Any]) -> Contest:
    row = await step.row(_CONTEST, step.run_id)
    mandate, plan = Mandate.model_validate(row["terms"]), Plan.model_validate(row["plan"])
    offers = map(Offer.model_validate, row["offers"])
    deadline: datetime | None = row["deadline"]
    return Contest(
        goal=mandate.options.goal,
        compare_only=mandate.options.compare_only,
        target_bp=aim_bp(mandate, plan.check_rows) or mandate.quality_bp,
        audition_rows=plan.audition_rows,
        audition_funds=row["audition_pool"],
        funds=row["audition_pool"] + row["purchase_pool"],
        seconds_left=int((deadline - step.now).total_seconds()) if deadline else None,
        standings=[
            _standing(offer, plan, [g for g in row["grades"] if g["provider"] == offer.provider])
            for offer in offers
        ],
    )


def _standing(offer: Offer, plan: Plan, grades: list[dict[str, Any]]) -> Standing:
    sizes = purchase_sizes(plan.work_rows, plan.check_rows, offer.max_batch)
    items = plan.work_rows + plan.check_rows
    at_once = min(offer.concurrency, ceil(items / offer.max_batch))
    projections = [
        ceil(g["latency_ms"] * items / g["n"] / at_once / 1000) for g in grades if g["n"]
    ]
    failures = (grade["failure"] for grade in grades if grade["failure"])
    return Standing(
        offer=offer,
        cost=offer.cost(sizes),
        exposure=offer.exposure(sizes),
        rounds=len(grades),
        n=sum(grade["n"] for grade in grades),
        correct=sum(grade["correct"] for grade in grades),
        seconds=min(projections, default=None),
        failure=plan.left_out.get(offer.provider) or next(failures, None),
    )
