from procuregraph_gateway.auth import Caller
from procuregraph_gateway.door import Door
from procuregraph_shared.cases import ORGANISATION
from procuregraph_shared.facts import Administered
from procuregraph_shared.money import Micros
from procuregraph_shared.runtime import Effects, record


async def administer(
    door: Door,
    caller: Caller,
    action: str,
    effects: Effects,
    subject: str | None = None,
    amount: Micros | None = None,
) -> None:
    """Apply an admin's change together with its entry in the organisation's ledger."""
    done = Administered(by=caller.owner, action=action, subject=subject, amount=amount)
    await door.submit(ORGANISATION, record(done) + effects)
