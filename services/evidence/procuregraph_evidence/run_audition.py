from procuregraph_evidence.decisions.calls import audition_calls
from procuregraph_evidence.decisions.contest import round_reservation, round_sizes
from procuregraph_evidence.proposing import place_order
from procuregraph_evidence.queries import planned_for
from procuregraph_shared.contracts.messages import RunAudition
from procuregraph_shared.reading.lookups import mandate_of
from procuregraph_shared.runtime import Effects, Step


async def run_audition(step: Step[RunAudition]) -> Effects:
    audition, mandate = step.message, await mandate_of(step)
    planned = await planned_for(step.reads, step.run_id)
    offer, pool = planned.offers[audition.provider], planned.audition_ids
    rows = list(pool[audition.start : audition.end])
    return await place_order(
        step,
        "audition",
        offer.for_auditions(),
        audition_calls(rows, offer.max_batch),
        amount=round_reservation(offer, len(rows)),
        ceiling=sum(round_reservation(offer, size) for size in round_sizes(len(pool))),
        may_wait=len(planned.plan.quotes) == 1 and not mandate.options.compare_only,
        version=audition.round,
    )
