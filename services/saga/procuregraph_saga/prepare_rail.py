from datetime import timedelta

from procuregraph_saga.decisions.records import Order
from procuregraph_saga.model_checks import reason_not_to_send
from procuregraph_saga.outside import Outside
from procuregraph_saga.queries import has_called, order_of, order_payment
from procuregraph_saga.rails.rail import RAIL_UNAVAILABLE, RailError
from procuregraph_shared.contracts.messages import WorkTranche
from procuregraph_shared.runtime import Effects, Interrupted, Refusal, Step, send

TRIES_MAX = 5


async def prepare_rail(outside: Outside, step: Step[WorkTranche]) -> Effects:
    message = step.message

    def stopping(reason: str) -> Effects:
        return send("reconcile_rail_status", message.model_copy(update={"stop": reason}))

    if step.halt:
        return stopping(step.halt)
    order = await order_of(step.reads, message.reservation_id)
    if message.tranche == 1 and (reason := await _free_check(step, order)):
        return stopping(reason)
    payment = await order_payment(step.reads, order)
    try:
        await outside.rails[order.rail].prepare(order, payment, step.save)
    except Interrupted:
        return send("prepare_rail", message)  # The runtime holds it for as long as the pause lasts.
    except (RailError, Refusal) as error:
        if error.code != RAIL_UNAVAILABLE or message.tries + 1 == TRIES_MAX:
            return stopping(error.code)
        again = message.model_copy(update={"tries": message.tries + 1})
        return send("prepare_rail", again, after=timedelta(seconds=0.5 * 2**message.tries))
    return send("execute_payment", message)


async def _free_check(step: Step[WorkTranche], order: Order) -> str | None:
    """A program may start a mission with no preview, and a key may have changed since one."""
    is_a_model = order.provider.api == "openai" and order.rail == "metered" and not order.is_trial
    if not is_a_model or await has_called(step.reads, order):
        return None
    return await reason_not_to_send(order.provider)
