from procuregraph_gateway.auth import Caller
from procuregraph_gateway.gateway import Gateway
from procuregraph_shared.contracts.facts import Administered
from procuregraph_shared.domain.money import Micros
from procuregraph_shared.procedures.cases import ORGANISATION
from procuregraph_shared.runtime import Effects, record


async def administer(
    gateway: Gateway,
    caller: Caller,
    action: str,
    effects: Effects,
    subject: str | None = None,
    amount: Micros | None = None,
) -> None:
    """Apply an admin's change together with its entry in the organisation's ledger."""
    done = Administered(by=caller.owner, action=action, subject=subject, amount=amount)
    await gateway.submit(ORGANISATION, record(done) + effects)
