import asyncio
import os
from pathlib import Path

import click

from procuregraph_cli.commands import BadInput, sandbox_option
from procuregraph_cli.connection import Connection, connect
from procuregraph_cli.local.configure import configure
from procuregraph_cli.mcp.folders import Folders
from procuregraph_cli.mcp.server import serve


@click.command("mcp")
@click.option(
    "--folder",
    "folders",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    multiple=True,
    required=True,
    help="Where the agent may read and write files. Repeat it for several.",
)
@sandbox_option
def command(folders: tuple[Path, ...], sandbox: bool) -> None:
    """Serve tools to an AI agent over MCP, on standard input and output.

    The agent spends the grant of the agent's key in PROCUREGRAPH_API_KEY or, on the local stack
    without one, that of the agent named `local`. It can neither approve nor add funds.
    """
    with connect(sandbox, paying=True) as connection:
        key = _agent_key(connection)
        if connection.stack:
            configure(connection.stack)
        asyncio.run(serve(connection.client.url, key, Folders(folders)))


def _agent_key(connection: Connection) -> str:
    if connection.stack and connection.is_owner:
        return connection.stack.agent_key
    role = connection.client.request("GET", "/api/session").json()["role"]
    if role != "agent":
        raise BadInput(
            f"PROCUREGRAPH_API_KEY has the role {role}, and an AI agent may hold only an agent's "
            "key. Make one with `procuregraph keys create`."
        )
    return os.environ["PROCUREGRAPH_API_KEY"]
