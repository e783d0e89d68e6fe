import click

from procuregraph_cli.commands import json_option, sandbox_option
from procuregraph_cli.connection import connect
from procuregraph_cli.terminal import answer


@click.group("spending")
def command() -> None:
    """The switch that stops all spending."""


@command.command()
@sandbox_option
@json_option
def stop(sandbox: bool, as_json: bool) -> None:
    """Hold every mission. Payments in flight are followed to their end; nothing new is signed."""
    with connect(sandbox) as connection:
        state = connection.client.request("POST", "/api/organisation/stop", repeatable=True).json()
    lift = "procuregraph spending resume" + " --sandbox" * sandbox
    answer(as_json, state, f"All spending is stopped, until you run: {lift}")


@command.command()
@sandbox_option
@json_option
def resume(sandbox: bool, as_json: bool) -> None:
    """Lift the stop."""
    with connect(sandbox) as connection:
        path = "/api/organisation/resume"
        state = connection.client.request("POST", path, repeatable=True).json()
    idle = connection.stack is not None and not connection.stack.advancing
    note = " Missions that it held go on with `up` or `missions resume ID`." * idle
    answer(as_json, state, f"The stop is lifted.{note}")
