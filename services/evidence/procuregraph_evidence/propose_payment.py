import asyncio
from collections import Counter
from random import Random

from procuregraph_evidence.decisions.calls import purchase_calls
from procuregraph_evidence.proposing import propose
from procuregraph_evidence.queries import contest_of, offer_of
from procuregraph_shared.contracts.messages import Propose
from procuregraph_shared.reading.lookups import work_ids_of
from procuregraph_shared.runtime import Effects, Step

_PURCHASE = """
    SELECT split.checks, secret.key, audition_pool + purchase_pool AS funds
    FROM evidence.splits split, evidence.secret, policy.mission_states books
    WHERE split.mission_id = $1 AND books.id = $1
"""


async def propose_payment(step: Step[Propose]) -> Effects:
    offer = await offer_of(step, step.message.provider)
    row = await step.reads.row(_PURCHASE, step.run_id)
    random = Random(row["key"] + step.run_id.bytes)
    work = await work_ids_of(step)
    calls = await asyncio.to_thread(purchase_calls, work, row["checks"], offer.max_batch, random)
    sizes = Counter(len(call.row_ids) for call in calls)
    exposure = offer.exposure(sizes)
    wanted = exposure + offer.spare(sizes)
    if offer.tokens:
        # Every call's bound added up is several times the cost, and would run into caps.
        (standing,) = (s for s in (await contest_of(step)).standings if s.offer == offer)
        margin = standing.cost // 2 + offer.room_to_ask_again(sizes)
        wanted = min(wanted, standing.exposure + margin)
    amount = max(exposure, min(wanted, row["funds"]))
    return await propose(step, "purchase", offer, calls, amount=amount, ceiling=amount)
