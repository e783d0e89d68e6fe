from typing import Any

import click

from procuregraph_cli import options
from procuregraph_cli.commands import json_option, sandbox_option
from procuregraph_cli.connection import connect
from procuregraph_cli.terminal import answer, fields, show
from procuregraph_cli.views.words import moment, spaced, usd


@click.group("cases")
def command() -> None:
    """See and resolve what needs a person: holds, incidents, refund claims and parked steps."""


@command.command("list")
@click.option("--all", "closed", is_flag=True, help="Closed cases too.")
@sandbox_option
@json_option
def list_cases(closed: bool, sandbox: bool, as_json: bool) -> None:
    """List open cases, oldest first."""
    with connect(sandbox) as connection:
        cases = list(connection.client.pages("/api/cases", closed=closed))
    lines = [(case["id"][:8], line) for case in cases for line in _describe(case)]
    answer(as_json, cases, fields(lines) if cases else f"No {'' if closed else 'open '}cases.")


def _describe(case: dict[str, Any]) -> list[str]:
    money = [f"{usd(case['amount'])}"] * (case["amount"] != "0.00")
    money += [f"{usd(case['held'])} still held"] * (case["held"] != "0.00")
    what = ", ".join(filter(None, [spaced(case["code"]), case["provider"], *money]))
    where = f" in mission {case['mission_id'][:8]}" if case["mission_id"] else ""
    lines = [f"{spaced(case['kind'])}: {what}", f"opened {moment(case['opened_at'])}{where}"]
    if case["detail"]:
        lines.append(case["detail"])
    if case["closed_at"]:
        lines.append(f"closed by {case['closed_by'] or 'the rail'}: {case['resolution']}")
    return lines


@command.command()
@click.argument("id")
@click.option("--reason", required=True, help="Why. It is recorded in the ledger.")
@click.option(
    "--ruling",
    type=click.Choice(["release", "spend"]),
    help="For held money: return it to the agent, or book it as spent.",
)
@sandbox_option
def resolve(id: str, reason: str, ruling: str | None, sandbox: bool) -> None:
    """Close a case. A parked step is tried again."""
    with connect(sandbox) as connection:
        cases = {case["id"]: case for case in connection.client.pages("/api/cases", closed=True)}
        case = cases[str(options.only_id(list(cases), id, "case"))]
        resolution = {"reason": reason, "ruling": ruling}
        connection.client.request("POST", f"/api/cases/{case['id']}/resolve", json=resolution)
    parked = case["kind"] == "parked_message"
    show("The step will be tried again when its mission runs." if parked else "The case is closed.")
