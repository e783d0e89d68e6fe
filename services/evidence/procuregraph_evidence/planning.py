"""Splits a job's known rows and plans it. A preview and its mission both do this."""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from procuregraph_evidence.decisions.planning import examples_wanted, make_plan
from procuregraph_evidence.decisions.split import KnownRow, Split, split_rows
from procuregraph_shared.contracts.facts import ProvidersDiscovered
from procuregraph_shared.contracts.mandate import Mandate
from procuregraph_shared.contracts.outcomes import Need, Plan
from procuregraph_shared.domain.answers import AnswerSheet
from procuregraph_shared.runtime import Database, Step


@dataclass(frozen=True)
class Carried:
    """What a retry starts with."""

    sheet: AnswerSheet
    check_ids: Collection[int]
    """The known rows that were hidden in the earlier work."""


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
    carried: Carried | None,
) -> tuple[Split, Plan]:
    """Raises `NoPlan` if the mission cannot go ahead."""
    (key,) = await step.reads.row("SELECT key FROM evidence.secret")
    split = await asyncio.to_thread(split_rows, known, examples_wanted(mandate, market.offers), key)
    rest = None
    if carried and any(carried.sheet.values):
        # A new check row would be bought with the rest, and so say nothing of the carried answers.
        split = replace(split, checks=[id for id in split.checks if id in carried.check_ids])
        work = await asyncio.to_thread(carried.sheet.open_among, range(work_rows))
        rest = Need(work_rows=len(work), check_rows=len(carried.sheet.open_among(split.checks)))
    return split, make_plan(
        mandate, market.offers, work_rows, split, market.left_out, market.warnings, rest
    )
