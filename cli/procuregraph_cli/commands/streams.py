from collections import Counter
from datetime import UTC, datetime

import click

from procuregraph_cli.commands import json_option, sandbox_option
from procuregraph_cli.connection import connect
from procuregraph_cli.terminal import activity, answer
from procuregraph_cli.views.words import count


@click.group("streams")
def command() -> None:
    """The JetStream stream in which other systems read ledger events."""


@command.command()
@click.option(
    "--since",
    type=click.DateTime(["%Y-%m-%d"]),
    metavar="YYYY-MM-DD",
    help="Only ledgers that have grown on or after this day, in UTC.",
)
@sandbox_option
@json_option
def rebuild(since: datetime | None, sandbox: bool, as_json: bool) -> None:
    """Restore PROCUREGRAPH_EVENTS from PostgreSQL.

    Each ledger that the stream does not hold whole is published again from its first event.
    Consumers are kept, and missions may run meanwhile.
    """
    query = {"since": since.replace(tzinfo=UTC).isoformat()} if since else {}
    totals = Counter[str]()
    with connect(sandbox) as connection, activity("Rebuilding the stream"):
        while True:
            page = connection.client.request(
                "POST", "/api/streams/rebuild", params=query, repeatable=True
            ).json()
            query["cursor"] = page.pop("next_cursor")
            totals.update(page)
            if not query["cursor"]:
                break
    answer(
        as_json,
        dict(totals),
        f"Checked {count(totals['ledgers_checked'], 'ledger')}, and restored "
        f"{totals['ledgers_restored']} with {count(totals['events_restored'], 'event')}.",
    )
