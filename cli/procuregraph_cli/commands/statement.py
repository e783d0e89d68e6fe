import re
from datetime import UTC, datetime
from typing import Any

import click

from procuregraph_cli.commands import BadInput, json_option, sandbox_option
from procuregraph_cli.connection import connect
from procuregraph_cli.terminal import show, show_json, table

FIGURES = ("opening", "funding", "spend", "forced", "refunds", "closing", "holds")
ENTRIES_SHOWN = 200
UNNAMED = {"agent": "(ungranted)", "tag": "(no tag)"}


@click.command("statement")
@click.option("--month", metavar="YYYY-MM", help="In UTC. By default, this month.")
@click.option("--by", type=click.Choice(["agent", "provider", "tag"]), help="Add a row for each.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@json_option
@sandbox_option
def command(month: str | None, by: str | None, as_csv: bool, as_json: bool, sandbox: bool) -> None:
    """Show a month's balances, funding, spend, refunds and holds, with their references."""
    if month is None:
        month = f"{datetime.now(UTC):%Y-%m}"
    if not re.fullmatch(r"2[0-9]{3}-(0[1-9]|1[0-2])", month):
        raise BadInput("Write --month like 2026-12.")
    if as_csv and as_json:
        raise BadInput("Choose one of --csv and --json.")
    query = {"format": "csv" if as_csv else "json"} | ({"by": by} if by else {})
    with connect(sandbox) as connection:
        reply = connection.client.request("GET", f"/api/statements/{month}", params=query)
    if as_csv:
        click.echo(reply.content, nl=False)
    elif as_json:
        show_json(reply.json())
    else:
        _show(reply.json())


def _show(statement: dict[str, Any]) -> None:
    if entries := statement["entries"]:
        headers = ["Booked (UTC)", "Kind", ">Amount", "Agent", "Provider", "Mission", "Reference"]
        show(table(headers, map(_entry, entries[-ENTRIES_SHOWN:])), "")
    if len(entries) > ENTRIES_SHOWN:
        show(f"Those are the last {ENTRIES_SHOWN} of {len(entries):,} entries; --csv has all.", "")

    by, whose = statement["by"], f" for {statement['agent']}" if statement["agent"] else ""
    state = "" if statement["complete"] else " The month is not over."
    rows = [(group["name"] or UNNAMED[by], *_figures(group)) for group in statement["groups"]]
    rows.append(("Total", *_figures(statement["total"])))
    show(
        f"Statement of {statement['month']}{whose}, in dollars.{state}",
        table([(by or "").title(), *(f">{name.title()}" for name in FIGURES)], rows),
        "",
        "Forced charges are part of spend, and holds are part of the closing balance.",
    )
    if by == "tag":
        show("A mission counts under each of its tags, and once in the total.")


def _entry(entry: dict[str, Any]) -> list[str]:
    return [
        entry["booked_at"][:16].replace("T", " "),
        entry["kind"],
        entry["amount"],
        entry["agent"] or "",
        entry["provider"] or "",
        (entry["mission_id"] or "")[:8],
        entry["reference"] or "",
    ]


def _figures(figures: dict[str, str | None]) -> list[str]:
    return [figures[name] or "" for name in FIGURES]
