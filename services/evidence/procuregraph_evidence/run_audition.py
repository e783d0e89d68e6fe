from procuregraph_evidence.decisions.calls import audition_calls
from procuregraph_evidence.decisions.contest import round_reservation, round_sizes
from procuregraph_evidence.proposing import propose
from procuregraph_evidence.queries import offer_of
from procuregraph_shared.messages import RunAudition
from procuregraph_shared.runtime import Effects, Step


async def run_audition(step: Step[RunAudition]) -> Effects:
    audition = step.message
    offer = await offer_of(step, audition.provider)
    split = await step.row(
        "SELECT auditions FROM evidence.splits WHERE mission_id = $1", step.run_id
    )
    pool = split["auditions"]
    rows = pool[audition.start : audition.end]
    return await propose(
        step,
        "audition",
        offer.for_auditions(),
        audition_calls(rows, offer.max_batch),
        amount=round_reservation(offer, len(rows)),
        ceiling=sum(round_reservation(offer, size) for size in round_sizes(len(pool))),
        version=audition.round,
    )
