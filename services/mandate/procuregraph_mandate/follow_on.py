"""Keeps the promise of `fallback` to a mission whose purchase ended under format 1.

There a fallback was a mission of its own, opened after the first one's end.
"""

from datetime import datetime
from typing import Any, TypeVar
from uuid import UUID, uuid4, uuid5

from procuregraph_mandate.decisions.follow_on import RULE, Aftermath, decide, is_runner_up
from procuregraph_shared.contracts import facts as f
from procuregraph_shared.contracts.mandate import DEADLINE_SECONDS_MAX, Brief, Mandate
from procuregraph_shared.contracts.messages import Proceed
from procuregraph_shared.contracts.outcomes import Fallback, Tally
from procuregraph_shared.domain.money import format_dollars
from procuregraph_shared.graph import GRAPH
from procuregraph_shared.reading.lookups import events_of
from procuregraph_shared.reading.summary import summarise
from procuregraph_shared.runtime import NOTHING, Effects, Step, record, send, sql
from procuregraph_shared.runtime.envelope import Envelope
from procuregraph_shared.runtime.ledger import Fact, event_body
from procuregraph_shared.runtime.topology import OUTSIDE

F = TypeVar("F", bound=Fact)

_OPEN_FOLLOW_ON = """
    SELECT gateway.open_follow_on(
        ($1->>'first')::uuid, ($1->>'id')::uuid, $1->'brief',
        ARRAY(
            SELECT generate_series(0, work_rows - 1) FROM gateway.briefs
            WHERE mission_id = ($1->>'first')::uuid
            EXCEPT SELECT id FROM verifier.labelled_rows
            WHERE mission_id = ($1->>'first')::uuid AND tranche <= ($1->>'kept')::integer
            ORDER BY 1
        ),
        $1->>'created', $1->>'admitted', $1->>'start'
    )
"""


async def decide_follow_on(step: Step[Proceed]) -> Effects:
    """The decision and the follow-on commit together, so there is one."""
    query = "SELECT terms FROM mandate.mandates WHERE mission_id = $1"
    terms = await step.reads.value(query, step.run_id)
    if terms is None or not (mandate := Mandate.model_validate(terms)).options.fallback:
        return NOTHING
    events = await events_of(step.db, step.run_id)
    if summarise(step.run_id, events).ended_at:
        return NOTHING

    facts = [event.fact for event in events]
    aftermath = await _aftermath(step, mandate, facts)
    fallback = decide(aftermath)
    id = uuid5(step.run_id, "follow-on") if fallback.provider else None
    decided = record(
        f.FallbackDecided(rule=RULE, inputs=aftermath.model_dump(), fallback=fallback, follow_on=id)
    ) + send("narrate", Proceed())
    if id is None:
        return decided

    (stored,) = await step.reads.row(
        "SELECT brief FROM gateway.briefs WHERE mission_id = $1", step.run_id
    )
    created = _all(f.MissionCreated, facts)[0].model_copy(
        update={"work_rows": fallback.rows, "follows": step.run_id, "after": []}
    )
    return decided + sql(
        _OPEN_FOLLOW_ON,
        first=step.run_id,
        id=id,
        brief=_narrowed(stored, fallback, aftermath),
        kept=fallback.tranches_kept,
        **_opening(id, created, _all(f.MissionAdmitted, facts)[0], step.now),
    )


async def _aftermath(step: Step[Proceed], mandate: Mandate, facts: list[Fact]) -> Aftermath:
    paused, deadline = await step.reads.row(
        "SELECT paused, deadline FROM runtime.run_states WHERE id = $1", step.run_id
    )
    counts = await step.db.fetch(
        "SELECT tranche, count(*) FROM verifier.labelled_rows WHERE mission_id = $1 GROUP BY 1",
        step.run_id,
    )
    labelled = {row["tranche"]: row["count"] for row in counts}
    (ended,), checked = _all(f.MissionEnded, facts), _all(f.TrancheChecked, facts)
    offers = {o.provider: o for found in _all(f.ProvidersDiscovered, facts) for o in found.offers}
    others = [r for chosen in _all(f.ProviderSelected, facts) for r in chosen.selection.ranking[1:]]
    bought = {r.reservation_id for r in _all(f.FundsReserved, facts) if r.purpose == "purchase"}
    stops = (r.stop for r in _all(f.ReservationRetired, facts) if r.reservation_id in bought)
    return Aftermath(
        reason=ended.reason,
        stop=next(stops, None),
        quality=next((verdict.quality for verdict in _all(f.OutcomeVerified, facts)), None),
        paused=paused,
        target_bp=mandate.quality_bp,
        tranches=[Tally(n=each.n, correct=each.correct) for each in checked],
        labelled=[labelled.get(each.tranche, 0) for each in checked],
        work_rows=_all(f.MissionCreated, facts)[0].work_rows,
        check_rows=sum(planned.plan.check_rows for planned in _all(f.EvidencePlanned, facts)),
        runners_up=[offers[r.provider] for r in others if is_runner_up(r, mandate.quality_bp)],
        unspent=ended.returned,
        seconds_left=int((deadline - step.now).total_seconds()) if deadline else None,
    )


def _all(kind: type[F], facts: list[Fact]) -> list[F]:
    return [fact for fact in facts if isinstance(fact, kind)]


def _narrowed(brief: dict[str, Any], fallback: Fallback, aftermath: Aftermath) -> Brief:
    """Every term is stated, so no model is asked to read the sentence again."""
    options = {"providers": [fallback.provider], "fallback": False, "attack": False}
    seconds = aftermath.seconds_left and min(aftermath.seconds_left, DEADLINE_SECONDS_MAX)
    terms = {
        "budget": format_dollars(fallback.budget),
        "quality_bp": aftermath.target_bp,
        "deadline_seconds": seconds,
    }
    return Brief.model_validate(brief | terms | {"options": brief["options"] | options})


def _opening(
    id: UUID, created: f.MissionCreated, admitted: f.MissionAdmitted, now: datetime
) -> dict[str, str]:
    """The events and the message with which the gateway starts any mission."""
    start = Envelope(id=uuid4(), run=id, sender=OUTSIDE, node="compile_mandate", body={})
    return {
        "created": event_body(created, "wake_dependents", now, GRAPH.digest),
        "admitted": event_body(admitted, "wake_dependents", now, GRAPH.digest),
        "start": start.model_dump_json(),
    }
