"""Splits a job's known rows and plans it. A preview and its mission both do this."""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from procuregraph_evidence.decisions.planning import make_plan, split_for
from procuregraph_evidence.decisions.split import KnownRow, Split
from procuregraph_shared.contracts.facts import ProvidersDiscovered
from procuregraph_shared.contracts.mandate import Mandate
from procuregraph_shared.contracts.outcomes import Need, Plan
from procuregraph_shared.domain.answers import AnswerSheet
from procuregraph_shared.domain.repeats import Spread, dominant_from
from procuregraph_shared.runtime import Database, Step

_KNOWN = """
    SELECT id, label, fingerprint, role, intake, is_sampled, coalesce(is_used, false),
        coalesce(is_shown, false)
    FROM gateway.answers LEFT JOIN evidence.roles USING (fingerprint)
        LEFT JOIN evidence.known_texts USING (fingerprint)
    WHERE workload_id = $1
"""
_USED_BEFORE = (
    "SELECT (plan #>> '{provenance,used}')::int FROM evidence.splits WHERE mission_id = $1"
)


@dataclass(frozen=True)
class Carried:
    """What a retry starts with."""

    earlier: UUID
    sheet: AnswerSheet
    check_ids: Collection[int]
    """The known rows that were hidden in the earlier work."""


async def known_rows(db: Database, workload_id: UUID) -> list[KnownRow]:
    return [KnownRow(*row) for row in await db.fetch(_KNOWN, workload_id)]


async def split_and_plan(
    step: Step[Any],
    workload_id: UUID,
    known: list[KnownRow],
    work_rows: int,
    mandate: Mandate,
    market: ProvidersDiscovered,
    carried: Carried | None,
) -> tuple[Split, Plan]:
    """Raises `NoPlan` if the mission cannot go ahead."""
    key, repeats = await step.reads.row(
        "SELECT key, repeats FROM evidence.secret, gateway.workload_sizes WHERE id = $1",
        workload_id,
    )
    used_before = (await step.reads.value(_USED_BEFORE, carried.earlier) or 0) if carried else 0

    def decide() -> tuple[Split, Plan]:
        split, rest = split_for(mandate, known, market.offers, key), None
        if carried and any(carried.sheet.values):
            split, rest = _for_retry(split, carried, work_rows, used_before)
            # A mix ranks every row anew, and counts the carried answers among those it has bought.
            rest = None if mandate.is_mix and rest.work_rows else rest
        spread = Spread.of(repeats, dominant_from(sum(repeats))) if repeats else None
        left_out, notices = market.left_out, market.warnings
        return split, make_plan(
            mandate, market.offers, work_rows, split, left_out, notices, rest, spread
        )

    return await asyncio.to_thread(decide)


def _for_retry(
    split: Split, carried: Carried, work_rows: int, used_before: int
) -> tuple[Split, Need]:
    """A new check row would be bought with the rest, and so say nothing of the carried answers."""
    hidden = (row for row in split.rows if row.role == "check" and row.id in carried.check_ids)
    # The retry goes on with the same file, so its checks are as fresh as they were.
    checks = [row._replace(is_used=place < used_before) for place, row in enumerate(hidden)]
    rest = Need(
        work_rows=len(carried.sheet.open_among(range(work_rows))),
        check_rows=len(carried.sheet.open_among(row.id for row in checks)),
    )
    return replace(split, checks=checks), rest
