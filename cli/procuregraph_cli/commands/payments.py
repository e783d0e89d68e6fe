from uuid import UUID

import click

from procuregraph.models import Payment
from procuregraph_cli import options
from procuregraph_cli.commands import json_option, sandbox_option
from procuregraph_cli.connection import connect
from procuregraph_cli.terminal import answer, table
from procuregraph_cli.views.words import usd


@click.group("payments")
def command() -> None:
    """List a mission's payments, and correct one to the provider's invoice."""


@command.command("list")
@click.argument("mission", metavar="MISSION_ID")
@click.option("--estimated", is_flag=True, help="Only those whose amount is an estimate.")
@sandbox_option
@json_option
def list_payments(mission: str, estimated: bool, sandbox: bool, as_json: bool) -> None:
    """List a mission's payments, oldest first."""
    with connect(sandbox) as connection:
        client = connection.client
        payments = client.mission(options.mission_id(client, mission)).payments
    if estimated:
        payments = [each for each in payments if each.amount and each.basis == "estimated"]
    headers = ["Id", "Provider", ">Amount", "Basis", "Call"]
    none = f"The mission has no {'estimated ' * estimated}payments."
    document = [payment.model_dump(mode="json") for payment in payments]
    answer(as_json, document, table(headers, map(_row, payments)) if payments else none)


def _row(payment: Payment) -> list[object]:
    call = "delivered" if payment.delivered else "failed"
    return [payment.id, payment.provider, usd(payment.amount), payment.basis, call]


def _payment_id(text: str) -> UUID:
    try:
        return UUID(text)
    except ValueError:
        raise ValueError(
            f"{text!r} is not a payment's whole id; `procuregraph payments list` shows them"
        ) from None


@command.command()
@click.argument("id", type=_payment_id)
@click.argument("amount", type=options.dollars)
@click.option("--reason", required=True, type=options.reason, help="Such as the invoice's number.")
@sandbox_option
@json_option
def correct(id: UUID, amount: str, reason: str, sandbox: bool, as_json: bool) -> None:
    """Bring a metered payment to AMOUNT, the dollars that the provider billed for its call.

    The difference is booked as a new entry, with your name and reason: a refund if the bill is
    lower, and a forced charge on the organisation if it is higher.
    """
    with connect(sandbox) as connection:
        payment = connection.client.correct_payment(id, amount, reason)
    said = f"The payment to {payment.provider} now stands at {usd(payment.amount)}, as reported."
    answer(as_json, payment.model_dump(mode="json"), said)
