import click

from procuregraph_cli.commands import json_option, sandbox_option
from procuregraph_cli.connection import connect
from procuregraph_cli.options import positive_dollars
from procuregraph_cli.terminal import answer
from procuregraph_cli.views.words import usd


@click.command("fund")
@click.argument("amount", type=positive_dollars)
@click.option("--reference", help="A note for the statement, such as a purchase order.")
@sandbox_option
@json_option
def command(amount: str, reference: str | None, sandbox: bool, as_json: bool) -> None:
    """Allow the organisation to spend AMOUNT more dollars.

    This is an entry in the books, from which agents get their grants. It moves no money.
    """
    with connect(sandbox) as connection:
        funding = {"amount": amount, "reference": reference}
        organisation = connection.client.request(
            "POST", "/api/organisation/fund", json=funding, repeatable=True
        ).json()
    available = usd(organisation["available"])
    answer(as_json, organisation, f"Added {usd(amount)}. There is {available} to grant to agents.")
