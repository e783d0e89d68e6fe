from contextlib import suppress

from procuregraph_saga import queries
from procuregraph_saga.decisions.records import covering
from procuregraph_saga.holds_and_claims import keep_cases, next_review
from procuregraph_saga.outside import Outside
from procuregraph_saga.rails.rail import RailError
from procuregraph_saga.settlement import observe
from procuregraph_shared.contracts.facts import ReservationRetired
from procuregraph_shared.contracts.messages import GradeAudition, Proceed, Retire
from procuregraph_shared.procedures import saga_db
from procuregraph_shared.runtime import Effects, Step, record, send
from procuregraph_shared.runtime.topology import Exit


async def retire_credential(outside: Outside, step: Step[Retire]) -> Effects:
    """End a reservation: release all that is neither spent nor held, and watch the rest."""
    order, stop = await queries.order_of(step.reads, step.message.reservation_id), step.message.stop
    rail = outside.rails[order.rail]
    payments = await queries.payments_of(step.reads, order)
    if credential := covering(payments):
        with suppress(RailError):  # It stays held, and each review tries again.
            await rail.retire(order, credential, step.save)
        payments = await queries.payments_of(step.reads, order)

    payments, effects = await observe(rail, order, payments)
    effects += record(ReservationRetired(reservation_id=order.id, stop=stop))
    effects += saga_db.retire(reservation_id=order.id, stop=stop)
    effects += await keep_cases(step, order, payments)
    for payment in payments:
        effects += next_review(rail, payment, step.now)

    if order.purpose == "audition":
        effects += send("grade_audition", GradeAudition(proposal_id=order.id, failure=stop))
    elif stop and not await _delivered_anything(step):
        detail = f"{order.provider.id} delivered nothing"
        effects += send("close_mission", Exit(reason=stop, detail=detail))
    else:
        effects += send("parse_provider_response", Proceed())
    return effects.if_refused(lambda _: send("retire_credential", step.message))


async def _delivered_anything(step: Step[Retire]) -> bool:
    query = (
        "SELECT EXISTS (SELECT FROM saga.calls WHERE reservation_id = $1 AND state = 'delivered')"
    )
    return bool(await step.db.fetchval(query, step.message.reservation_id))
