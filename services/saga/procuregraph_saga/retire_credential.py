from contextlib import suppress

from procuregraph_saga import queries
from procuregraph_saga.decisions.records import covering
from procuregraph_saga.holds_and_claims import keep_cases, next_review
from procuregraph_saga.outside import Outside
from procuregraph_saga.rails.rail import RailError
from procuregraph_saga.settlement import observe
from procuregraph_shared.contracts.facts import ReservationRetired
from procuregraph_shared.contracts.messages import PlanOrder, Retire
from procuregraph_shared.procedures import saga_db
from procuregraph_shared.runtime import Effects, Step, record, send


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
    effects += send("plan_next_order", PlanOrder(order_id=order.id, stop=stop))
    return effects.if_refused(lambda _: send("retire_credential", step.message))
