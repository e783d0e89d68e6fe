import click

from procuregraph_cli.commands import json_option, sandbox_option
from procuregraph_cli.connection import connect
from procuregraph_cli.terminal import activity, answer, text
from procuregraph_cli.views.words import count, sentence


@click.command("audit")
@sandbox_option
@json_option
def command(sandbox: bool, as_json: bool) -> None:
    """Check the books and ledgers against each other, the chain and the card issuer.

    Exits 1 if anything disagrees.
    """
    with connect(sandbox) as connection, activity("Auditing"):
        audit = connection.client.request("POST", "/api/audit").json()
    problems = audit["problems"]
    answer(
        as_json,
        audit,
        f"Checked the books, the ledgers of {count(audit['missions'], 'mission')}, and "
        f"{count(audit['payments_checked'], 'payment')} against the rails.",
        *(f"  {sentence(problem)}" for problem in problems),
        text(f"{count(len(problems), 'problem')} found.", "red" if problems else "green"),
    )
    raise click.exceptions.Exit(0 if audit["ok"] else 1)
