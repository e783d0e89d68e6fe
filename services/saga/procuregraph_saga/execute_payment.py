"""Sends a tranche's calls. Whatever leaves this process has been committed first."""

from procuregraph_saga import queries
from procuregraph_saga.lanes import buy_in_lanes, resend_in_lanes
from procuregraph_saga.outcomes import Ending
from procuregraph_saga.outside import Outside
from procuregraph_shared.contracts.messages import WorkTranche
from procuregraph_shared.runtime import Effects, Step, send


async def execute_payment(outside: Outside, step: Step[WorkTranche]) -> Effects:
    """A failure that leaves nothing in doubt stays with this message, which is at last parked.

    Every other way back here leads through recovery, and uses up one of a call's tries.
    """
    message, onward = step.message, step.message.model_copy(update={"resend": ()})
    order = await queries.order_of(step.reads, message.reservation_id)
    tranche = await queries.tranche_of(step.reads, order, message.tranche)
    rail = outside.rails[order.rail]
    if message.resend and not step.takeover:
        endings = await resend_in_lanes(step, order, rail, tranche)
    elif message.stop or step.halt or tranche.is_in_doubt:
        return send("reconcile_rail_status", onward)  # Nothing new is signed until that is settled.
    else:
        endings = await buy_in_lanes(step, order, rail, tranche)

    if endings.stop:
        onward = onward.model_copy(update={"stop": endings.stop})
    is_troubled = endings.stop or Ending.FAILED in endings.seen
    return send("reconcile_rail_status" if is_troubled else "confirm_settlement", onward)
