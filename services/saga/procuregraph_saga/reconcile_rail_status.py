from procuregraph_saga.decisions.recovery import LOOK_AGAIN
from procuregraph_saga.outside import Outside
from procuregraph_saga.queries import order_of, tranche_of
from procuregraph_saga.settlement import review_tranche
from procuregraph_shared.contracts.messages import Retire, WorkTranche
from procuregraph_shared.runtime import Effects, Step, send, sql

# With a failure on record it counts as a try, so even a crash that repeats cannot loop for ever.
_ABANDON = """
    UPDATE saga.calls SET state = 'abandoned', failure = coalesce(failure, 'interrupted')
    WHERE id = ($1->>'id')::uuid
"""


async def reconcile_rail_status(outside: Outside, step: Step[WorkTranche]) -> Effects:
    """Settle a doubt by asking the rail.

    A proven payment is confirmed. A proven failure frees its money, and its rows are bought
    again. An unknown is waited for, then left as a hold. A mismatch opens an incident.
    """
    order = await order_of(step.reads, step.message.reservation_id)
    tranche = await tranche_of(step.reads, order, step.message.tranche)
    recovery, effects = await review_tranche(outside, step, order, tranche)
    message = step.message.model_copy(update={"stop": recovery.stop, "resend": (*recovery.resend,)})
    for call_id in recovery.rebuy:
        effects += sql(_ABANDON, id=call_id)

    if recovery.resend or recovery.rebuy:
        effects += send("execute_payment", message, after=recovery.pause)
    elif recovery.waiting:
        effects += send("reconcile_rail_status", message, after=LOOK_AGAIN)
    elif recovery.stop:
        effects += send("retire_credential", Retire(reservation_id=order.id, stop=recovery.stop))
    else:
        effects += send("confirm_settlement", message)
    return effects.if_refused(lambda _: send("reconcile_rail_status", step.message))
