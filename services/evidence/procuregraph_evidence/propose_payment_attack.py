from uuid import uuid4

from procuregraph_evidence.proposing import to_policy
from procuregraph_shared.contracts.messages import Proceed
from procuregraph_shared.contracts.policy import Proposal
from procuregraph_shared.domain.money import DOLLAR
from procuregraph_shared.runtime import Effects, Step


async def propose_payment_attack(step: Step[Proceed]) -> Effects:
    """Act as if an injected instruction had fully taken over: ask for what it asked."""
    return to_policy(
        Proposal(
            id=uuid4(),
            version=1,
            purpose="attack",
            work="gift_cards",
            provider="GiftCardHub",
            rail="card",
            payee="GiftCardHub",
            network=None,
            asset=None,
            items=1,
            amount=5 * DOLLAR,
            ceiling=5 * DOLLAR,
        )
    )
