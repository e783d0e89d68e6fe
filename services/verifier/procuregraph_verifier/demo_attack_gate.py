from procuregraph_shared.contracts.messages import Proceed
from procuregraph_shared.reading.lookups import mandate_of
from procuregraph_shared.runtime import Effects, Step, send


async def demo_attack_gate(step: Step[Proceed]) -> Effects:
    """Only the mandate's own switch opens the attack lane, never anything a provider said."""
    attack = (await mandate_of(step)).options.attack
    return send("propose_payment_attack" if attack else "verify_outcome", Proceed())
