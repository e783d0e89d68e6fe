"""Assembles a mix's file anew. It pays nothing, so after a crash it is simply done again."""

import asyncio
from collections import Counter, defaultdict
from time import monotonic
from uuid import UUID, uuid5

from procuregraph_shared.contracts.facts import LocalModelFitted
from procuregraph_shared.contracts.messages import Proceed
from procuregraph_shared.contracts.outcomes import Filled, Plan
from procuregraph_shared.domain.repeats import dominant_texts
from procuregraph_shared.reading.lookups import mandate_of
from procuregraph_shared.runtime import (
    NOTHING,
    Effects,
    Interrupted,
    Step,
    insert,
    record,
    send,
    sql,
)
from procuregraph_shared.runtime.topology import Exit
from procuregraph_shared.weights import WeightsMissing
from procuregraph_verifier.assessing import store_trust
from procuregraph_verifier.local.asking import Worker
from procuregraph_verifier.local.requests import Embed, Fit, Fitted, Said
from procuregraph_verifier.queries import purchases_of

TEXTS_AT_ONCE = 500
ROWS_IN_A_BATCH = 5000
SECONDS_BETWEEN_LOOKS = 2

_JOB = """
    SELECT w.id, w.work_rows, w.known_rows, w.labels, w.repeats, row_ids, audition_ids, plan,
        ARRAY(SELECT ROW(id, label) FROM evidence.teaching_rows WHERE workload_id = w.id),
        (SELECT count(*) FROM evidence.purchases WHERE mission_id = $1)
    FROM evidence.check_rows checks JOIN gateway.workload_sizes w ON w.id = checks.workload_id
    WHERE mission_id = $1
"""
_TEXTS = """
    SELECT left(text, 2000) FROM gateway.texts WHERE workload_id = $1 AND id >= $2 AND id < $3
    ORDER BY id
"""
_ROUTED = (
    "SELECT provider, row_ids, answers, confidences FROM verifier.routed WHERE mission_id = $1"
)
_AUDITIONED = """
    SELECT provider, array_agg(id), array_agg(answer), array_agg(confidence)
    FROM evidence.auditioned WHERE mission_id = $1 GROUP BY provider
"""
_CLEAR = """
    WITH ranking AS (DELETE FROM verifier.rankings WHERE mission_id = ($1->>'id')::uuid)
    DELETE FROM verifier.assembled WHERE mission_id = ($1->>'id')::uuid
"""

_worker = Worker()


async def fit_local_model(step: Step[Proceed]) -> Effects:
    request, repeats, purchases = await _request(step)
    try:
        await _embed(step, request)
        fitted = await _worker.ask(request)
    except WeightsMissing as missing:
        return send("wind_up", Exit(reason="local_model_missing", detail=str(missing)))
    except Interrupted:
        fitted = None
    if fitted is None:
        return send(
            "fit_local_model", Proceed()
        )  # The runtime holds it for as long as a pause lasts.
    stored = await asyncio.to_thread(_stored, step.run_id, fitted, repeats, purchases)
    return stored + send("plan_mix", Proceed())


async def _request(step: Step[Proceed]) -> tuple[Fit, list[int], int]:
    """With each work row's repeats, and the number of purchases so far."""
    (
        (id, work_rows, known_rows, labels, repeats, checks, steering, stored, known, purchases),
    ) = await step.db.fetch(_JOB, step.run_id)
    mandate, plan = await mandate_of(step), Plan.model_validate(stored)
    costs = {quote.provider: quote.cost for quote in plan.quotes}
    stopped = {each.provider for each in await purchases_of(step) if each.poor_work}

    async def said(query: str) -> dict[str, list[Said]]:
        """What a provider that was stopped has said is neither learnt from nor delivered."""
        found = defaultdict(list)
        for provider, *answers in await step.db.fetch(query, step.run_id):
            found[provider].append(Said(*answers))
        names = sorted(found.keys() - stopped, key=lambda name: (costs.get(name, 0), name))
        return {name: found[name] for name in names}

    request = Fit(
        workload_id=id,
        work=mandate.work,
        work_rows=work_rows,
        rows=work_rows + known_rows,
        labels=labels,
        aims=plan.audition_aims or plan.aims_for_checks(mandate.quality_bp),
        checks=checks,
        steering=steering,
        known=dict(known),
        bought=await said(_ROUTED),
        auditioned=await said(_AUDITIONED),
        dominant=await asyncio.to_thread(dominant_texts, repeats or ()),
    )
    return request, repeats or [1] * work_rows, purchases


async def _embed(step: Step[Proceed], request: Fit) -> None:
    """Raises `Interrupted` if the mission is paused or halted meanwhile."""
    id, looked_at = request.workload_id, monotonic()
    done = await _worker.ask(Embed(id))
    while done < request.rows:
        if monotonic() - looked_at > SECONDS_BETWEEN_LOOKS:
            await step.save(NOTHING, starts_work=True)
            looked_at = monotonic()
        texts = [text for (text,) in await step.db.fetch(_TEXTS, id, done, done + TEXTS_AT_ONCE)]
        done = await _worker.ask(Embed(id, done, texts))


def _stored(mission_id: UUID, fitted: Fitted, repeats: list[int], purchases: int) -> Effects:
    batches, trust, filled = [], [], Counter[str]()
    for source, tenth, confidence_bp, row_ids, answers in fitted.batches:
        named = {"mission_id": mission_id, "order_id": uuid5(mission_id, f"{source} {tenth}")}
        trust.append(named | {"tranches_kept": None, "kept_bp": confidence_bp, "doubtful_bp": None})
        filled[source] += sum(repeats[id] for id in row_ids if id < len(repeats))
        for start in range(0, len(row_ids), ROWS_IN_A_BATCH):
            part = slice(start, start + ROWS_IN_A_BATCH)
            rows = {"row_ids": row_ids[part], "answers": answers[part]}
            batches.append(
                named | {"batch": start, "purchases": purchases, "source": source} | rows
            )
    ranking = {
        "prospects": fitted.prospects,
        "row_ids": fitted.ranking,
        "confidences_bp": fitted.confidences_bp,
    }
    fact = LocalModelFitted(
        model=fitted.model,
        trained_on=fitted.trained_on,
        steered=fitted.prospects.steered,
        expected_bp=fitted.prospects.expected_bp,
        filled=Filled(by_source=+filled),
    )
    return (
        record(fact)
        + sql(_CLEAR, id=mission_id)
        + insert("verifier.assembled", *batches)
        + insert("verifier.rankings", {"mission_id": mission_id, **ranking})
        + store_trust(trust)
    )
