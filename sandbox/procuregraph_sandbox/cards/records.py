"""Cards and charges as the card network sees them, whoever the issuer is. Amounts are cents."""

import secrets
from datetime import UTC, datetime
from typing import Annotated, Literal
from uuid import uuid4

from pydantic import BaseModel, Field, computed_field

Cents = Annotated[int, Field(strict=True, ge=1)]
State = Literal["open", "frozen", "closed"]


def new_id() -> str:
    return str(uuid4())


def now() -> datetime:
    return datetime.now(UTC)


def _card_number() -> str:
    digits = f"411111{secrets.randbelow(10**9):09d}"
    luhn = sum(sum(divmod(int(d) * (2 - i % 2), 10)) for i, d in enumerate(digits))
    return f"{digits}{-luhn % 10}"


class Acceptor(BaseModel):
    id: str
    name: str
    category: str


class Card(BaseModel):
    id: str = Field(default_factory=new_id)
    number: str = Field(default_factory=_card_number)
    cvc: str = Field(default_factory=lambda: f"{secrets.randbelow(1000):03d}")
    created: datetime = Field(default_factory=now)
    state: State = "open"
    limit: int  # 0 is no limit
    limit_duration: str = "FOREVER"
    type: str = "SINGLE_USE"
    memo: str = ""
    categories: list[str] = []
    expires: datetime | None = None

    @property
    def expiry(self) -> tuple[str, str]:
        return f"{self.created.month:02d}", str(self.created.year + 5)


class Event(BaseModel):
    id: str = Field(default_factory=new_id)
    type: Literal["authorization", "capture", "reversal", "expiry", "refund", "refund_reversal"]
    cents: int
    declined: str | None = None
    at: datetime = Field(default_factory=now)


class Charge(BaseModel):
    id: str = Field(default_factory=new_id)
    card_id: str
    acceptor: Acceptor
    events: list[Event] = []
    held: int = 0

    @computed_field  # type: ignore[prop-decorator]
    @property
    def settled(self) -> int:
        """Net money that has left the account; negative for a refund."""
        signs = {"capture": 1, "refund": -1, "refund_reversal": 1}
        return sum(signs.get(event.type, 0) * event.cents for event in self.events)

    @property
    def declined(self) -> str | None:
        """Why the charge was declined, unless it was then captured by force."""
        return self.events[-1].declined

    @property
    def has_settled(self) -> bool:
        return any(event.type in ("capture", "refund") for event in self.events)
