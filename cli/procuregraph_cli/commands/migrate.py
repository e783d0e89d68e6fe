import asyncio

import click

from procuregraph_cli.commands import sandbox_option
from procuregraph_cli.server_errors import explained
from procuregraph_cli.services import migrate_database


@click.command("migrate")
@sandbox_option
def command(sandbox: bool) -> None:
    """Create or update the schema and roles of the database at PROCUREGRAPH_ADMIN_DATABASE_URL.

    A service's role gets the password in its PROCUREGRAPH_<SERVICE>_DATABASE_URL, if that is set.
    The local stack does this by itself.
    """
    with explained():
        asyncio.run(migrate_database())
    click.echo("The database is up to date.")
