from typing import Any

import click

from procuregraph_cli import options
from procuregraph_cli.commands import BadInput, json_option, sandbox_option
from procuregraph_cli.connection import connect
from procuregraph_cli.terminal import answer, table
from procuregraph_cli.views.words import count, usd

_USAGE = [">Attempts", ">Waited", ">Worked", ">Tokens", ">Spent"]


@click.command("telemetry")
@click.argument("mission", required=False)
@click.option("--nodes", is_flag=True, help="List the mission's node runs, not its stages.")
@click.option(
    "--last",
    type=click.IntRange(1, 10_000),
    default=1000,
    show_default=True,
    help="Without a mission: how many of the latest to add up.",
)
@sandbox_option
@json_option
def command(mission: str | None, nodes: bool, last: int, sandbox: bool, as_json: bool) -> None:
    """Show attempts, time, tokens and spend by stage, for one mission or for the fleet."""
    if nodes and not mission:
        raise BadInput("--nodes lists one mission's node runs. Give its id.")
    with connect(sandbox) as connection:
        client = connection.client
        if mission:
            id = options.mission_id(client, mission)
            found = client.request("GET", f"/api/missions/{id}/telemetry").json()
            title = f"Mission {id}"
        else:
            found = client.request("GET", "/api/telemetry", params={"last": last}).json()
            title = f"The last {count(found['missions'], 'mission')}"
    if nodes:
        rows = [(run["node"], run["stage"], *_usage(run)) for run in found["node_runs"]]
        answer(as_json, found, title, table(["Node", "Stage", *_USAGE], rows))
    else:
        rows = [(each["stage"], f"{each['runs']:,}", *_usage(each)) for each in found["stages"]]
        answer(as_json, found, title, table(["Stage", ">Node runs", *_USAGE], rows))


def _usage(usage: dict[str, Any]) -> list[str]:
    times = (f"{usage[name] / 1000:,.3f} s" for name in ("wait_ms", "duration_ms"))
    return [f"{usage['attempts']:,}", *times, f"{usage['tokens']:,}", usd(usage["spend"])]
