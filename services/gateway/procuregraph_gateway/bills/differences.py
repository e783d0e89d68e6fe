"""Judges some lines of a bill against the calls that they should be for."""

from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from math import ceil
from typing import Literal
from uuid import UUID

from pydantic import BaseModel

from procuregraph_gateway.bills.charges import Charge
from procuregraph_gateway.bills.reading import Bill, Line
from procuregraph_shared.domain.money import DOLLAR, Micros, ShownDollars

Kind = Literal["estimate", "amount", "tokens", "not_in_books", "not_on_bill"]


class Correction(BaseModel):
    payment_id: UUID
    booked: ShownDollars
    amount: ShownDollars
    """What to correct the payment to."""


class Tokens(BaseModel):
    input: int
    output: int


class Difference(BaseModel):
    kind: Kind
    day: date | None
    model: str | None
    request_id: str | None
    """None if it is about a whole day."""
    calls: int
    booked: ShownDollars
    estimated: ShownDollars
    """The part of `booked` that is only an estimate."""
    billed: ShownDollars | None
    """None if the export has only tokens."""
    booked_tokens: Tokens | None = None
    billed_tokens: Tokens | None = None
    corrections: list[Correction] = []
    """Together, they would settle it."""
    certain: bool = False
    """The bill bears the corrections out. If not, other use of the account could be the cause."""


def difference(
    bill: Bill, lines: Sequence[Line], charges: Sequence[Charge], request_id: str | None = None
) -> Difference | None:
    judge = _by_cost if bill.has_costs else _by_tokens
    if not (judged := judge(bill, lines, charges, bool(request_id))):
        return None
    amounts, certain = judged
    if not (request_id and lines):
        # A call that brought a reply is seldom free. More likely, the export lacks it.
        certain &= not any(charge.delivered and not amount for charge, amount in amounts)
    certain &= not any(line.lacks_cost for line in lines)
    kind: Kind = "amount" if bill.has_costs else "tokens"
    if any(charge.is_estimate for charge in charges):
        kind = "estimate"
    elif not (lines and charges):
        kind = "not_in_books" if lines else "not_on_bill"
    first = (lines or charges)[0]
    return Difference(
        kind=kind,
        day=first.day,
        model=first.model,
        request_id=request_id,
        calls=len(charges),
        booked=sum(charge.amount for charge in charges),
        estimated=sum(charge.amount for charge in charges if charge.is_estimate),
        billed=ceil(micros(lines)) if bill.has_costs else None,
        booked_tokens=None if bill.has_costs else _booked_tokens(charges),
        billed_tokens=None if bill.has_costs else _billed_tokens(lines),
        corrections=[
            Correction(payment_id=charge.payment_id, booked=charge.amount, amount=amount)
            for charge, amount in amounts
            if amount != charge.amount or charge.is_estimate
        ],
        certain=certain,
    )


def micros(lines: Sequence[Line]) -> Decimal:
    return sum((line.dollars for line in lines), Decimal(0)) * DOLLAR


_Judged = tuple[list[tuple[Charge, Micros]], bool]
"""The amounts that would settle a difference, and whether the bill bears them out."""


def _by_cost(
    bill: Bill, lines: Sequence[Line], charges: Sequence[Charge], by_request: bool
) -> _Judged | None:
    billed = micros(lines)
    slack = len(lines) * Decimal(DOLLAR).scaleb(-bill.decimals) / 2

    def agree(some: Sequence[Charge]) -> bool:
        # Each of our amounts was rounded up to a millionth, and each of the bill's either way.
        paid = [charge.amount for charge in some if charge.amount]
        return -slack <= sum(paid) - billed <= slack + len(paid)

    if agree(charges):
        estimates = [(charge, charge.amount) for charge in charges if charge.is_estimate]
        return (estimates, True) if estimates else None
    if not charges or billed < 0:
        return [], False
    if by_request and len(lines) == len(charges) == 1:
        return [(charges[0], ceil(billed))], True

    doubted = [charge for charge in charges if charge.is_in_doubt]
    sure = [charge for charge in charges if not charge.is_in_doubt]
    rest = 0 if agree(sure) else ceil(billed) - sum(charge.amount for charge in sure)
    if doubted and 0 <= rest <= sum(charge.amount for charge in doubted):
        # Beside lines that name their requests, a line that is left over may be anybody's.
        return list(_shared(rest, doubted)), not (rest and any(e.request_id for e in lines))
    return list(_on_the_fewest(ceil(billed), charges)), False


def _shared(total: Micros, charges: Sequence[Charge]) -> Iterator[tuple[Charge, Micros]]:
    """In proportion, since a day's total does not say which of the calls were billed."""
    weight = sum(charge.amount for charge in charges)
    for charge in charges:
        share = total * charge.amount // weight
        total, weight = total - share, weight - charge.amount
        yield charge, share


def _on_the_fewest(total: Micros, charges: Sequence[Charge]) -> Iterator[tuple[Charge, Micros]]:
    change = total - sum(charge.amount for charge in charges)
    for charge in sorted(charges, key=lambda each: (not each.is_in_doubt, -each.amount)):
        if not change:
            return
        amount = max(0, charge.amount + change)
        change -= amount - charge.amount
        yield charge, amount


def _by_tokens(
    bill: Bill, lines: Sequence[Line], charges: Sequence[Charge], by_request: bool
) -> _Judged | None:
    if _billed_tokens(lines) != _booked_tokens(charges):
        return [], False
    # Every billed token is accounted for, so a call that reported none was not billed.
    unbilled = [(c, 0) for c in charges if c.is_estimate and c.call.input_tokens is None]
    return (unbilled, True) if unbilled else None


def _billed_tokens(lines: Sequence[Line]) -> Tokens:
    return Tokens(
        input=sum(line.input_tokens for line in lines),
        output=sum(line.output_tokens for line in lines),
    )


def _booked_tokens(charges: Sequence[Charge]) -> Tokens:
    return Tokens(
        input=sum(charge.call.input_tokens or 0 for charge in charges),
        output=sum(charge.call.output_tokens or 0 for charge in charges),
    )
