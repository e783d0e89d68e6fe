import signal
from contextlib import suppress
from pathlib import Path

import click

from procuregraph import Client
from procuregraph_cli.commands import Failed, sandbox_option
from procuregraph_cli.local.configure import check_settings, configure
from procuregraph_cli.local.home import Home
from procuregraph_cli.local.stack import Hold
from procuregraph_cli.options import FILE
from procuregraph_cli.sign_in import sign_in_link


@click.command("up")
@sandbox_option
@click.option("--providers", type=FILE, help="Install this catalogue of providers (TOML).")
@click.option("--policy", type=FILE, help="Install this spending policy (TOML).")
@click.option("--processes", is_flag=True, help="Run each service in a process of its own.")
def command(sandbox: bool, providers: Path | None, policy: Path | None, processes: bool) -> None:
    """Keep the local stack running until Ctrl-C. Unfinished missions resume."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    check_settings(providers, policy)
    home = Home.of_user(sandbox)
    click.echo(f"Starting the local stack in {home.folder}", err=True)
    with Hold(home) as hold, suppress(KeyboardInterrupt):
        stack = hold.acquire(paying=True, split=processes, keeper=True)
        configure(stack, providers, policy)
        hold.mark_configured()
        with Client(stack.gateway_url, stack.owner_key) as owner:
            link = sign_in_link(owner, stack.agent_key)
        flag = " --sandbox" if sandbox else ""
        click.echo(
            f"ProcureGraph is ready at {stack.gateway_url}\n"
            f"  Open the console: {link}\n"
            f"  That link works once. Another:  procuregraph console{flag}\n"
            f"  Commands find it by themselves: procuregraph missions list{flag}\n"
            f"  The key for other clients:      procuregraph status{flag} --json\n"
            f"  Logs: {home.log('supervisor').parent}\n"
            "Press Ctrl-C to stop."
        )
        if not hold.wait_until_stopped():
            raise Failed("The supervisor was killed. Run `procuregraph up` again to resume.")
    if hold.farewell and not hold.farewell["stopped"]:
        click.echo("Other commands are using the stack. It stops with the last of them.", err=True)
    else:
        click.echo("Stopped.", err=True)
