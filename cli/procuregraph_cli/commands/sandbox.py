import shutil

import click

from procuregraph_cli.commands import Failed, sandbox_option
from procuregraph_cli.local.home import Home
from procuregraph_cli.local.roster import Roster


@click.group("sandbox")
def command() -> None:
    """Manage the practice market's local stack."""


@command.command()
@sandbox_option
@click.option("--yes", is_flag=True, help="Do not ask first.")
def reset(sandbox: bool, yes: bool) -> None:
    """Delete the sandbox's missions, books and chain. Real missions are not touched."""
    home = Home.of_user(sandbox=True)
    if not (lock := home.try_lock()):
        raise Failed("The sandbox is running. Stop the commands that use it, then try again.")
    with lock:
        if not home.folder.exists():
            click.echo("There is no sandbox to delete.")
            return
        if not yes:
            click.confirm(f"Delete the missions, books and chain in {home.folder}?", abort=True)
        Roster.of(home).end_all()
        # Renamed first, so that an interruption cannot leave books without their chain.
        discarded = home.folder.with_suffix(".deleted")
        shutil.rmtree(discarded, ignore_errors=True)
        shutil.rmtree(home.folder.rename(discarded))
    click.echo("The sandbox is deleted. It starts afresh on its next use.")
