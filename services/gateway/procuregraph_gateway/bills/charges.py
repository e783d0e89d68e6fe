"""The books' side of a comparison: each metered payment, with what was said of its call."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from urllib.parse import urlsplit
from uuid import UUID

from procuregraph_gateway.bookings import Call, calls_of
from procuregraph_shared.domain.money import Micros
from procuregraph_shared.runtime import Database

_PAYMENTS = """
    SELECT * FROM saga.metered_payments WHERE created_at >= $1 AND created_at < $2
    ORDER BY created_at, id
"""


@dataclass(frozen=True, slots=True)
class Charge:
    payment_id: UUID
    day: date
    provider: str
    host: str
    """Providers at one host are taken to share a bill."""
    model: str | None
    amount: Micros
    bound: Micros
    is_estimate: bool
    delivered: bool
    call: Call

    @property
    def is_in_doubt(self) -> bool:
        return self.is_estimate or self.amount > self.bound


async def charges_around(db: Database, first: date, last: date) -> list[Charge]:
    """With a day more at each end: a provider may date a call on the other side of midnight."""
    start = datetime.combine(first - timedelta(days=1), time(), UTC)
    end = datetime.combine(last + timedelta(days=2), time(), UTC)
    async with (
        db.acquire() as connection,
        connection.transaction(isolation="repeatable_read", readonly=True),
    ):
        rows = await connection.fetch(_PAYMENTS, start, end)
        calls = await calls_of(connection, {row["mission_id"] for row in rows})
    return [
        Charge(
            payment_id=row["id"],
            day=row["created_at"].date(),
            provider=row["provider"],
            host=urlsplit(row["url"]).netloc.rpartition("@")[2],
            model=row["model"],
            amount=row["amount"],
            bound=row["bound"],
            is_estimate=row["basis"] == "estimated" and row["amount"] > 0,
            delivered=row["delivered"],
            call=calls.get(str(row["call_id"]), Call()),
        )
        for row in rows
    ]
