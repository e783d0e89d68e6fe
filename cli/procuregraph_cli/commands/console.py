import click

from procuregraph_cli.commands import Failed, sandbox_option
from procuregraph_cli.connection import connect, is_remote
from procuregraph_cli.local.home import Home
from procuregraph_cli.local.roster import Roster
from procuregraph_cli.sign_in import sign_in_link


@click.command("console")
@sandbox_option
def command(sandbox: bool) -> None:
    """Print a link that signs you in to the web console. It works once, within 15 minutes."""
    # A stack that this command started would stop before the link could be opened.
    if not is_remote(sandbox) and not Roster.of(Home.of_user(sandbox)).serving:
        flag = " --sandbox" if sandbox else ""
        raise Failed(f"The local stack is not running. `procuregraph up{flag}` prints a link.")
    with connect(sandbox) as connection:
        stack = connection.stack if connection.is_owner else None
        click.echo(sign_in_link(connection.client, stack.agent_key if stack else None))
