"""`statement --compare`: holds a provider's export against the books, and books what it proves."""

import shlex
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path

import click

from procuregraph.bills import Comparison, Correction
from procuregraph_cli.connection import connect
from procuregraph_cli.files import check_input
from procuregraph_cli.terminal import answer, confirm, require_terminal, show
from procuregraph_cli.views import bill as view
from procuregraph_cli.views.words import count, usd


def compare_bill(
    bill: Path,
    *,
    month: str | None,
    providers: Sequence[str],
    correct: bool,
    yes: bool,
    as_json: bool,
    sandbox: bool,
) -> None:
    """Exits 1 if a difference is left."""
    check_input(bill)
    if correct and not yes:
        require_terminal()
    reason = f"the bill {''.join(filter(str.isprintable, bill.name))[:150]}"
    with connect(sandbox) as connection:
        client = connection.client
        found = client.compare_bill(bill, month=month, providers=providers)
        if correct and (certain := _corrections(found, certain=True)):
            if not yes:
                show(*view.comparison(found), "", stderr=True)
                confirm(f"Correct {_change(certain)}?", "Nothing was booked.")
            for each in certain:
                client.correct_payment(each.payment_id, each.amount, reason)
            show(f"Corrected {_change(certain)}.", "", stderr=True)
            found = client.compare_bill(bill, month=month, providers=providers)

    ending = f"--reason {shlex.quote(reason)}{' --sandbox' * sandbox}"
    borne_out = "The bill bears these corrections out. Add --correct to book them all:"
    doubtful = "These settle the rest, if the export is complete and nothing else used the account:"
    answer(
        as_json,
        found.model_dump(mode="json"),
        *view.comparison(found),
        *view.commands(borne_out, _corrections(found, certain=True), ending),
        *view.commands(doubtful, _corrections(found, certain=False), ending),
    )
    if found.differences:
        raise click.exceptions.Exit(1)


def _corrections(found: Comparison, *, certain: bool) -> list[Correction]:
    chosen = (difference for difference in found.differences if difference.certain == certain)
    return [correction for difference in chosen for correction in difference.corrections]


def _change(corrections: list[Correction]) -> str:
    before = sum((each.booked for each in corrections), Decimal(0))
    after = sum((each.amount for each in corrections), Decimal(0))
    return f"{count(len(corrections), 'payment')} from {usd(before)} to {usd(after)}"
