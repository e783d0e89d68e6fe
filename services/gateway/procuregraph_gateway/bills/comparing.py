"""Pairs a bill's lines with calls: by request id where it can, and the rest by day and model."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from math import ceil
from typing import Literal

from pydantic import BaseModel

from procuregraph_gateway.bills.cells import model_key
from procuregraph_gateway.bills.charges import Charge
from procuregraph_gateway.bills.differences import Difference, difference, micros
from procuregraph_gateway.bills.reading import Bill, Line
from procuregraph_gateway.tables import BadFile
from procuregraph_shared.domain.money import ShownDollars


class Comparison(BaseModel):
    first_day: date
    last_day: date
    providers: list[str]
    """Those whose payments were compared."""
    matched_by: Literal["request", "day"]
    calls: int
    booked: ShownDollars
    estimated: ShownDollars
    billed: ShownDollars | None
    """None if the export has only tokens."""
    differences: list[Difference]
    warnings: list[str]


@dataclass
class _Pair:
    request_id: str | None = None
    lines: list[Line] = field(default_factory=list)
    charges: list[Charge] = field(default_factory=list)


def compare(
    bill: Bill, charges: Sequence[Charge], days: tuple[date, date], providers: Collection[str]
) -> Comparison:
    """Without `providers`, the bill's own request ids or models say whose it is."""
    first, last = days
    lines = [line for line in bill.lines if first <= (line.day or first) <= last]
    ids = {line.request_id for line in lines if line.request_id}
    charges = [c for c in charges if first <= c.day <= last or c.call.request_id in ids]
    charges = _of_this_bill(bill, charges, ids, providers)
    matched = ids.intersection(charge.call.request_id for charge in charges)
    found = _differences(bill, list(_pairs(lines, charges, matched)))
    return Comparison(
        first_day=first,
        last_day=last,
        providers=sorted({charge.provider for charge in charges}),
        matched_by="request" if matched else "day",
        calls=len(charges),
        booked=sum(charge.amount for charge in charges),
        estimated=sum(charge.amount for charge in charges if charge.is_estimate),
        billed=ceil(micros(lines)) if bill.has_costs else None,
        differences=sorted(found, key=lambda each: each.day or first),
        warnings=list(_warnings(bill, charges, unmatched=bool(ids and not matched))),
    )


def _differences(bill: Bill, pairs: list[_Pair]) -> Iterator[Difference]:
    days_with_strays = {
        line.day for pair in pairs if not pair.charges for line in pair.lines if line.is_billed
    }
    for pair in pairs:
        if found := difference(bill, pair.lines, pair.charges, pair.request_id):
            if not pair.lines and found.day in days_with_strays:
                found.certain = False  # The bill may have these calls under another model's name.
            yield found


def _of_this_bill(
    bill: Bill, charges: list[Charge], ids: set[str], providers: Collection[str]
) -> list[Charge]:
    if providers:
        if unknown := sorted(set(providers) - {charge.provider for charge in charges}):
            problem = f"the books have no metered call to {', '.join(unknown)} on its days."
            raise BadFile.at(bill.name, f"{problem} They have calls to: {_names(charges)}.")
        return [charge for charge in charges if charge.provider in providers]
    hosts = {charge.host for charge in charges if charge.call.request_id in ids}
    if not hosts:
        models = {model_key(line.model) for line in bill.lines if line.model}
        likely = [c for c in charges if not models or model_key(c.model or c.provider) in models]
        hosts = {charge.host for charge in likely}
        if len(hosts) > 1:
            problem = f"it could be the bill of any of {_names(likely)}. Name its providers."
            raise BadFile.at(bill.name, problem)
    return [charge for charge in charges if charge.host in hosts]


def _names(charges: Sequence[Charge]) -> str:
    return ", ".join(sorted({charge.provider for charge in charges})) or "none"


def _pairs(lines: Sequence[Line], charges: Sequence[Charge], matched: set[str]) -> Iterator[_Pair]:
    has_days, has_models = any(e.day for e in lines), any(e.model for e in lines)
    by_request: dict[str, _Pair] = {}
    by_day: dict[tuple[date | None, str], _Pair] = defaultdict(_Pair)

    def day_and_model(day: date | None, model: str | None) -> tuple[date | None, str]:
        return day if has_days else None, model_key(model or "") if has_models else ""

    for charge in charges:
        id = charge.call.request_id
        # A call that failed may be billed under an id that never reached us.
        if id and (id in matched or (matched and not charge.is_estimate)):
            by_request.setdefault(id, _Pair(id)).charges.append(charge)
        elif charge.amount or not matched:
            by_day[day_and_model(charge.day, charge.model or charge.provider)].charges += [charge]
    for line in lines:
        id, key = line.request_id, day_and_model(line.day, line.model)
        if id and (id in matched or (matched and key not in by_day)):
            by_request.setdefault(id, _Pair(id)).lines.append(line)
        else:
            by_day[key].lines.append(line)
    yield from by_request.values()
    yield from by_day.values()


def _warnings(bill: Bill, charges: Sequence[Charge], *, unmatched: bool) -> Iterator[str]:
    if not charges:
        yield "The books have no metered call that fits the bill's days and models."
    elif unmatched:
        yield "None of the bill's request ids is in the books, so days were compared."
    if blank := sum(line.lacks_cost for line in bill.lines):
        yield f"The cost is blank on {blank:,} of the bill's lines, and was taken as zero."
    if not bill.has_costs:
        yield "The export has tokens and no costs. The cost export would check the amounts."
    elif bill.decimals == 2:
        yield "The bill is in whole cents, so half a cent on each line goes unnoticed."
