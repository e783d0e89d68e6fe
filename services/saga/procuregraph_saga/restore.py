"""Makes a restored database safe to start the services on. Every part is safe to repeat."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from uuid import UUID

from procuregraph_saga import queries
from procuregraph_saga.decisions.records import Gap, Payment
from procuregraph_saga.decisions.restoring import may_have_paid
from procuregraph_saga.lost_payments import book_lost
from procuregraph_saga.outside import open_outside
from procuregraph_saga.rails.rail import RailError
from procuregraph_shared.contracts.catalogue import Provider
from procuregraph_shared.contracts.facts import Administered, MissionRestored
from procuregraph_shared.contracts.offers import Offer
from procuregraph_shared.contracts.policy import Policy
from procuregraph_shared.procedures import runtime_db
from procuregraph_shared.procedures.cases import ORGANISATION
from procuregraph_shared.reading.lookups import events_of
from procuregraph_shared.runtime import Database, record, sql
from procuregraph_shared.runtime.store import Store

CLOCK_ERROR = timedelta(minutes=10)

_OPEN_MISSIONS = """
    SELECT id FROM gateway.missions m
    WHERE NOT EXISTS (SELECT FROM runtime.ledger WHERE run_id = m.id AND type = 'mission.ended')
    ORDER BY number
"""
_PAUSE = "UPDATE runtime.runs SET paused = true WHERE id = ($1->>'id')::uuid"
# A paused mission gets no follow-on, which might be one that has run and paid already.
_NO_FOLLOW_ONS = """
    UPDATE runtime.runs SET paused = true
    WHERE id IN (SELECT run_id FROM runtime.pending
        WHERE node IN ('wake_dependents', 'consider_fallback'))
"""
_UNDER_WAY = """
    mission_id = $1 AND reservation_id NOT IN (SELECT reservation_id FROM saga.retirements)
"""
_LIMITS = """
    SELECT settings, (SELECT min(installed_at) FROM policy.versions) AS first_start,
        (SELECT coalesce(max(authorization_seconds), 0) FROM policy.reservation_states
            WHERE id NOT IN (SELECT reservation_id FROM saga.retirements)) AS seconds
    FROM policy.current
"""


class RestoreError(Exception):
    pass


@dataclass
class Restored:
    payments: list[Payment] = field(default_factory=list)
    providers_unchecked: list[str] = field(default_factory=list)
    may_have_paid: dict[UUID, bool] = field(default_factory=dict)
    """For each open mission."""


async def restore(store: Store, wait: timedelta, tell: Callable[[str], None]) -> Restored:
    """`wait` is the least time to allow for authorisations to expire."""
    restored = Restored()
    missions = await _hold_everything(store)
    gap = await _gap(store.db, wait)
    async with open_outside() as outside:
        used = {row[0] for row in await store.db.fetch("SELECT DISTINCT rail FROM saga.payments")}
        if missing := sorted(used - set(outside.rails)):
            raise RestoreError(f"the {missing[0]} rail has been used, and its settings are missing")
        if "x402" in outside.rails:
            tell(f"Waiting for a final block later than {gap.expired_by:%H:%M:%S} UTC.")
        stored = defaultdict[str, list[Payment]](list)
        for name, rail in outside.rails.items():
            stored[name] = await queries.payments(store.db, "rail = $1", name)
            try:
                restored.payments += await book_lost(store, name, rail, gap)
            except RailError as error:
                raise RestoreError(f"the {name} rail could not be read ({error.code})") from None

    def was_searched(offer: Offer) -> bool:
        return outside.rails[offer.rail].would_find(gap, stored[offer.rail], offer)

    catalogue = await store.db.fetch("SELECT entry FROM evidence.catalogue ORDER BY id")
    offers = (Provider.model_validate(entry).offer() for (entry,) in catalogue)
    restored.providers_unchecked = [offer.provider for offer in offers if not was_searched(offer)]
    lost = await queries.payments(store.db, "details ? 'lost'")
    for id in missions:
        restored.may_have_paid[id] = await _may_have_paid(store.db, id, lost, was_searched)
        if not restored.may_have_paid[id]:
            await store.submit(id, record(MissionRestored(may_have_paid=False)))
    return restored


async def _hold_everything(store: Store) -> list[UUID]:
    """Until the rails have been read, every open mission may have paid."""
    stopping = runtime_db.set_all_paused(all_paused=True) + sql(_NO_FOLLOW_ONS)
    await store.submit(
        ORGANISATION, record(Administered(by="operator", action="restore")) + stopping
    )
    missions = [id for (id,) in await store.db.fetch(_OPEN_MISSIONS)]
    for id in missions:
        await store.submit(id, record(MissionRestored(may_have_paid=True)) + sql(_PAUSE, id=id))
    return missions


async def _gap(db: Database, wait: timedelta) -> Gap:
    ((settings, first_start, seconds),) = await db.fetch(_LIMITS)
    limits = Policy.model_validate(settings).x402
    lifetime = max(wait, timedelta(seconds=max(seconds, limits.authorization_seconds)))
    return Gap(first_start - CLOCK_ERROR, datetime.now(UTC) + lifetime, limits.assets)


async def _may_have_paid(
    db: Database, id: UUID, lost: list[Payment], was_searched: Callable[[Offer], bool]
) -> bool:
    (created,) = await events_of(db, id, limit=1)
    own = await db.fetch("SELECT offer FROM evidence.mission_offers WHERE mission_id = $1", id)
    offers = [Offer.model_validate(offer) for (offer,) in own]
    # What an earlier restore found, before this mission existed, cannot be its doing.
    found_since = [payment for payment in lost if payment.created_at > created.at]
    under_way = await queries.payments(db, _UNDER_WAY, id)
    return may_have_paid(offers, list(filter(was_searched, offers)), under_way, found_since)
