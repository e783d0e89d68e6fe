"""What the gateway answers about a provider's bill. Amounts are exact dollars."""

from datetime import date
from decimal import Decimal
from uuid import UUID

from procuregraph.models import Model


class Correction(Model):
    payment_id: UUID
    booked: Decimal
    amount: Decimal
    """What to correct the payment to."""


class Tokens(Model):
    input: int
    output: int


class Difference(Model):
    kind: str
    """`estimate`, `amount`, `tokens`, `not_in_books` or `not_on_bill`."""
    day: date | None
    model: str | None
    request_id: str | None
    calls: int
    booked: Decimal
    estimated: Decimal
    billed: Decimal | None
    booked_tokens: Tokens | None
    billed_tokens: Tokens | None
    corrections: list[Correction]
    certain: bool
    """The bill bears the corrections out. If not, other use of the account could be the cause."""


class Comparison(Model):
    first_day: date
    last_day: date
    providers: list[str]
    matched_by: str
    """`request` or `day`."""
    calls: int
    booked: Decimal
    estimated: Decimal
    billed: Decimal | None
    """None if the export has only tokens."""
    differences: list[Difference]
    warnings: list[str]


class CorrectedPayment(Model):
    id: UUID
    mission_id: UUID
    provider: str
    amount: Decimal
    basis: str
