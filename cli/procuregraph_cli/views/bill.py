"""Where a provider's bill and the books differ, and what would settle it."""

from collections.abc import Iterator

from rich.table import Table

from procuregraph.bills import Comparison, Correction, Difference, Tokens
from procuregraph_cli.terminal import fields, table
from procuregraph_cli.views.words import count, spent, usd

DIFFERENCES_SHOWN = 50
COMMANDS_SHOWN = 10

_KINDS = {
    "estimate": ("estimate", "The books assumed the most that a call could cost."),
    "amount": ("other amount", "Check the catalogue's prices, and other use of the account."),
    "tokens": ("other tokens", "Check for other use of the account."),
    "not_in_books": ("not in books", "Something else used the account, or the call was free here."),
    "not_on_bill": ("not on bill", "Check that the export is complete, and of the right account."),
}


def comparison(found: Comparison) -> Iterator[Table | str]:
    differences = found.differences
    if differences:
        headers = ["Day", "Model", "Request", ">Books", ">Bill", "Difference"]
        yield from (table(headers, map(_row, differences[:DIFFERENCES_SHOWN])), "")
    if len(differences) > DIFFERENCES_SHOWN:
        yield from (f"Those are the first {DIFFERENCES_SHOWN}; --json has all.", "")
    yield fields(_summary(found))


def _row(difference: Difference) -> list[object]:
    booked, billed = difference.booked_tokens, difference.billed_tokens
    return [
        difference.day or "",
        difference.model or "",
        difference.request_id or count(difference.calls, "call"),
        _tokens(booked) if booked else usd(difference.booked),
        _tokens(billed) if billed else usd(difference.billed or 0),
        _KINDS[difference.kind][0],
    ]


def _tokens(tokens: Tokens) -> str:
    return f"{tokens.input:,} in, {tokens.output:,} out"


def _summary(found: Comparison) -> Iterator[tuple[str, object]]:
    by = "request id" if found.matched_by == "request" else "day and model"
    yield "Days", f"{found.first_day} to {found.last_day} in UTC, compared by {by}"
    whom = f" to {', '.join(found.providers)}" if found.providers else ""
    yield "Books", f"{spent(found.booked, found.estimated)} for {count(found.calls, 'call')}{whom}"
    if found.billed is not None:
        yield "Bill", usd(found.billed)
    if found.differences:
        yield "Result", count(len(found.differences), "difference")
    else:
        yield "Result", "They agree, within rounding."
    for kind in dict.fromkeys(difference.kind for difference in found.differences):
        yield "Result", "{}: {}".format(*_KINDS[kind])
    for warning in found.warnings:
        yield "Warning", warning


def commands(heading: str, corrections: list[Correction], ending: str) -> Iterator[str]:
    """`ending` holds the flags that each command needs."""
    if corrections:
        yield from ("", heading)
    for each in corrections[:COMMANDS_SHOWN]:
        yield f"  procuregraph payments correct {each.payment_id} {each.amount:f} {ending}"
    if len(corrections) > COMMANDS_SHOWN:
        yield f"  and {len(corrections) - COMMANDS_SHOWN:,} more, which --json lists"
