from procuregraph_saga import queries
from procuregraph_saga.bookkeeping import booking
from procuregraph_saga.decisions.booking import ruled_on
from procuregraph_shared.contracts.messages import ResolvePayment
from procuregraph_shared.runtime import Effects, Step


async def resolve_payment(step: Step[ResolvePayment]) -> Effects:
    """The manual way out of a hold. The rail is still watched, and a later charge is booked."""
    (payment,) = await queries.payments(step.db, "id = $1", step.message.payment_id)
    order = (
        await queries.order_of(step.reads, payment.reservation_id)
        if payment.reservation_id
        else None
    )
    return booking(order, payment, ruled_on(payment, step.message.ruling))
