from procuregraph_evidence.queries import catalogue
from procuregraph_shared.facts import ProvidersDiscovered
from procuregraph_shared.lookups import mandate_of
from procuregraph_shared.messages import Proceed
from procuregraph_shared.runtime import Effects, Step, insert, record, send


async def discover_providers(step: Step[Proceed]) -> Effects:
    providers = await catalogue(step.db, await mandate_of(step))
    copies = (
        {"mission_id": step.run_id, "provider": each.id, "entry": each, "offer": each.offer()}
        for each in providers
    )
    return (
        record(ProvidersDiscovered(offers=[provider.offer() for provider in providers]))
        + insert("evidence.offers", *copies)
        + send("plan_evidence", Proceed())
    )
