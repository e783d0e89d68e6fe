"""Runs a tranche's calls side by side, as many at once as the provider takes."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import closing

from procuregraph_saga import queries
from procuregraph_saga.calling import Caller, Ending, Outcome, unsendable
from procuregraph_saga.decisions.asks import Ask
from procuregraph_saga.decisions.records import Order, covering
from procuregraph_saga.rails.rail import Rail, price_limit
from procuregraph_saga.requests import Requests
from procuregraph_saga.room import Allowance, Room
from procuregraph_shared.contracts.messages import WorkTranche
from procuregraph_shared.runtime import NOTHING, Step
from procuregraph_shared.runtime.database import is_outage

_GO_ON = {Ending.ANSWERED, Ending.NO_ROOM}


async def buy_in_lanes(
    step: Step[WorkTranche], order: Order, rail: Rail, tranche: queries.Tranche
) -> set[Ending]:
    """How the calls ended. After the first that goes wrong, no other begins."""
    requests = await Requests.of(step.reads, order)
    caller, asks_max = Caller(step, order, rail, requests.api), requests.api.asks_max
    room, allowance = Room(step.save), await Allowance.of(step.reads, order, asks_max)
    credential, endings = covering(tranche.payments), set[Ending]()

    async def buy(ask: Ask) -> Ask | None:
        """Returns what to ask next about the same planned call, if anything."""
        encoded = await requests.encode(ask)
        set_aside = price_limit(order, encoded.request) if ask.part > 1 else 0
        if not allowance.take(set_aside):
            return None  # Its rows stay blank.
        with room.place() as open_payment:
            outcome = await caller.buy(encoded, tranche.next_attempt(ask), credential, open_payment)
            await _keep(step, outcome, endings)
        if set_aside and outcome.payment:
            allowance.give_back(set_aside - outcome.payment.captured - outcome.payment.held)
        return ask.following(outcome.answers.labels, asks_max) if outcome.answers else None

    async def lane(asks: Iterator[Ask]) -> None:
        ask = next(asks, None)
        while ask and endings <= _GO_ON:
            ask = await buy(ask) or next(asks, None)

    wanted = [ask for ask in tranche.unanswered if ask.part <= asks_max]
    with closing(requests.in_turn(wanted)) as asks:
        await _side_by_side(order, lambda: lane(asks), endings)
    return endings


async def resend_in_lanes(
    step: Step[WorkTranche], order: Order, rail: Rail, tranche: queries.Tranche
) -> set[Ending]:
    """Sends calls again with the payments that they have, and so with the bytes that they had."""
    asks, endings = {ask.number: ask for ask in tranche.unanswered}, set[Ending]()
    payments = {payment.call_id: payment for payment in tranche.payments}
    calls = (call for call in tranche.calls if call.id in step.message.resend)

    async def lane() -> None:
        for call in calls:
            try:
                requests = await Requests.of(step.reads, order)
                encoded = await requests.encode(asks[call.number])
            except Exception as error:
                if is_outage(error):
                    raise
                encoded = None
            if encoded and encoded.request.sha256 == call.request_sha256:
                caller = Caller(step, order, rail, requests.api)
                outcome = await caller.resend(call, encoded, payments[call.id])
            else:
                outcome = unsendable(order, call)
            await _keep(step, outcome, endings)

    await _side_by_side(order, lane, endings)
    return endings


async def _keep(step: Step[WorkTranche], outcome: Outcome, endings: set[Ending]) -> None:
    endings.add(outcome.ending)  # Before the save, so that no lane begins a call meanwhile.
    if outcome.effects is not NOTHING:
        await step.save(outcome.effects)


async def _side_by_side(
    order: Order, lane: Callable[[], Awaitable[None]], endings: set[Ending]
) -> None:
    async def watched() -> None:
        try:
            await lane()
        except Exception:
            endings.add(Ending.FAILED)
            raise

    # One lane's error must not cut off the others' calls, which may have been paid for.
    lanes = (watched() for _ in range(order.offer.concurrency))
    for error in await asyncio.gather(*lanes, return_exceptions=True):
        if error:
            raise error
