"""What auditions and purchases share: a stored call plan, and a proposal to policy."""

from typing import Any
from uuid import uuid4

from procuregraph_evidence.decisions.calls import PlannedCall
from procuregraph_shared.contracts.facts import PaymentProposed
from procuregraph_shared.contracts.messages import Authorize
from procuregraph_shared.contracts.offers import Offer
from procuregraph_shared.contracts.policy import Proposal, Purpose
from procuregraph_shared.domain.money import Micros
from procuregraph_shared.reading.lookups import mandate_of
from procuregraph_shared.runtime import Effects, Step, insert, record, send


async def propose(
    step: Step[Any],
    purpose: Purpose,
    offer: Offer,
    calls: list[PlannedCall],
    *,
    amount: Micros,
    ceiling: Micros,
    version: int = 1,
) -> Effects:
    proposal = Proposal(
        id=uuid4(),
        version=version,
        purpose=purpose,
        work=(await mandate_of(step)).work,
        provider=offer.provider,
        rail=offer.rail,
        payee=offer.payee,
        network=offer.network,
        asset=offer.asset,
        items=sum(len(call.row_ids) for call in calls),
        amount=amount,
        ceiling=ceiling,
    )
    stored = proposal.model_dump(include={"id", "provider", "purpose", "version"})
    planned = (
        {"proposal_id": proposal.id, "number": number, **call._asdict()}
        for number, call in enumerate(calls, 1)
    )
    return (
        insert("evidence.proposals", {"mission_id": step.run_id, **stored})
        + insert("evidence.calls", *planned)
        + to_policy(proposal)
    )


def to_policy(proposal: Proposal) -> Effects:
    proposed = record(PaymentProposed(proposal=proposal))
    return proposed + send("authorize_and_reserve", Authorize(proposal=proposal))
