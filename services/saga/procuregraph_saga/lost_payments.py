"""After a restore, books the payments that the rails show and the database lacks.

No service is running, so this commits directly, with an administrator's connection.
"""

from dataclasses import asdict, replace
from datetime import UTC, datetime
from uuid import UUID, uuid4

from procuregraph_saga import queries
from procuregraph_saga.bookkeeping import booking, opening
from procuregraph_saga.decisions.booking import observed
from procuregraph_saga.decisions.records import Gap, Payment
from procuregraph_saga.holds_and_claims import next_review
from procuregraph_saga.rails.rail import Rail
from procuregraph_shared.contracts.facts import PaymentFound
from procuregraph_shared.procedures.cases import ORGANISATION, open_case
from procuregraph_shared.runtime import Effects, GroupRead, insert, record
from procuregraph_shared.runtime.store import Store

_OPEN_RESERVATIONS = """
    SELECT id, mission_id, provider, payee, remaining - saga.held(id) AS room
    FROM policy.reservation_states r WHERE rail = $1 AND lower(payee) = lower($2)
        AND NOT EXISTS (SELECT FROM saga.retirements WHERE reservation_id = r.id)
"""
_CUT_SHORT = """
    rail = $1 AND reservation_id IS NOT NULL AND call_id IS NULL AND NOT details ? 'card_id'
        AND held > 0
"""


async def book_lost(store: Store, name: str, rail: Rail, gap: Gap) -> list[Payment]:
    """Returns what it booked. Running it again books nothing twice."""
    await _retire_cards_being_issued(store, name, rail)
    lost = await rail.find_lost(gap, await queries.payments(store.db, "rail = $1", name))
    return [await _book(store, rail, payment) for payment in lost]


async def _retire_cards_being_issued(store: Store, name: str, rail: Rail) -> None:
    """Such a payment finds its own card, which would otherwise be taken for a lost one."""
    for payment in await queries.payments(store.db, _CUT_SHORT, name):
        assert payment.reservation_id
        order = await queries.order_of(GroupRead(store.db), payment.reservation_id)

        async def save(effects: Effects, run: UUID = order.mission_id, **_: bool) -> None:
            await store.submit(run, effects)

        await rail.retire(order, payment, save)


async def _book(store: Store, rail: Rail, payment: Payment) -> Payment:
    """It goes to the only open reservation for its payee, or else to the organisation."""
    candidates = await store.db.fetch(_OPEN_RESERVATIONS, payment.rail, payment.payee)
    if len(candidates) == 1 and payment.amount <= candidates[0]["room"]:
        id, mission_id, provider, payee, _ = candidates[0]
        payment = replace(payment, reservation_id=id, call_id=uuid4(), payee=payee)
        effects = opening(payment)
    else:
        mission_id = provider = None
        about = {"rail": payment.rail, "payee": payment.payee, "amount": payment.amount}
        found = PaymentFound.model_validate({"payment_id": payment.id, **about})
        effects = record(found) + insert("saga.payments", asdict(payment))

    after = observed(payment, await rail.observe_lost(payment))
    effects += booking(None, payment, after) + next_review(rail, after, datetime.now(UTC))
    effects += open_case(
        "incident",
        "paid_after_backup",
        mission_id=mission_id,
        payment_id=payment.id,
        subject=payment.id,
        provider=provider,
        amount=payment.amount,
    )
    await store.submit(mission_id or ORGANISATION, effects)
    return after
