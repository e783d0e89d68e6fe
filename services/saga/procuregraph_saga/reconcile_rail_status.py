from datetime import datetime, timedelta

from procuregraph_saga.decisions.records import Order
from procuregraph_saga.decisions.recovery import LOOK_AGAIN
from procuregraph_saga.outside import Outside
from procuregraph_saga.queries import order_of, tranche_of
from procuregraph_saga.settlement import review_tranche
from procuregraph_shared.contracts.facts import ProviderAwaited
from procuregraph_shared.contracts.messages import Retire, WorkTranche
from procuregraph_shared.domain.stops import FOR_A_PERSON
from procuregraph_shared.procedures import saga_db
from procuregraph_shared.runtime import Effects, Step, record, send, sql

_WORTH_TELLING = timedelta(seconds=2)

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
        if recovery.cause and recovery.pause >= _WORTH_TELLING:
            effects += _awaited(order, recovery.cause, step.now + recovery.pause)
    elif recovery.waiting:
        effects += send("reconcile_rail_status", message, after=LOOK_AGAIN)
    elif recovery.stop and _waits_for_a_person(outside, order, recovery.stop) and not step.halt:
        effects += _awaited(order, recovery.stop, None) + saga_db.wait_for_a_person(
            reservation_id=order.id
        )
        effects += send(
            "prepare_rail", WorkTranche(reservation_id=order.id, tranche=message.tranche)
        )
    elif recovery.stop:
        effects += send("retire_credential", Retire(reservation_id=order.id, stop=recovery.stop))
    else:
        effects += send("confirm_settlement", message)
    return effects.if_refused(lambda _: send("reconcile_rail_status", step.message))


def _waits_for_a_person(outside: Outside, order: Order, stop: str) -> bool:
    """Only on an account, where nothing lapses. A bad key ends an audition, as a slip would."""
    is_a_slip = order.is_hurried and stop in ("provider_key_missing", "unauthorized")
    on_account = not outside.rails[order.rail].has_witness
    return stop in FOR_A_PERSON and order.may_wait and on_account and not is_a_slip


def _awaited(order: Order, reason: str, until: datetime | None) -> Effects:
    provider = order.provider.id
    return record(
        ProviderAwaited(reservation_id=order.id, provider=provider, reason=reason, until=until)
    )
