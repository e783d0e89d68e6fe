from procuregraph_saga.outside import Outside
from procuregraph_saga.queries import order_of, tranche_of
from procuregraph_saga.settlement import review_tranche
from procuregraph_shared.contracts.messages import CheckTranche, Retire, WorkTranche
from procuregraph_shared.runtime import Effects, Step, send


async def confirm_settlement(outside: Outside, step: Step[WorkTranche]) -> Effects:
    """Book what the rail shows for a tranche, and go on only if nothing is in doubt."""
    message = step.message
    order = await order_of(step.reads, message.reservation_id)
    tranche = await tranche_of(step.reads, order, message.tranche)
    recovery, booked = await review_tranche(outside, step, order, tranche)
    complete, last = tranche.is_complete(order), message.tranche == order.tranches
    if not recovery.settled:
        onward = send("reconcile_rail_status", message)
    elif complete and last and not order.is_checked:
        onward = send("retire_credential", Retire(reservation_id=order.id, stop=None))
    else:
        onward = send(
            "check_tranche",
            CheckTranche(
                reservation_id=order.id, tranche=message.tranche, complete=complete, last=last
            ),
        )
    return (booked + onward).if_refused(lambda _: send("confirm_settlement", message))
