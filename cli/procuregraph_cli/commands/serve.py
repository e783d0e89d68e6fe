import asyncio
import gc
import signal
import sys
from contextlib import suppress

import click
import uvloop

from procuregraph_cli.commands import sandbox_option
from procuregraph_cli.json_logs import start_logging
from procuregraph_cli.server_errors import explained
from procuregraph_cli.services import load_service, run_services
from procuregraph_shared.graph import GRAPH


@click.command("serve")
@click.argument("services", nargs=-1, required=True, type=click.Choice(GRAPH.services))
@click.option("--standby", is_flag=True, help="Answer reads and administration; advance nothing.")
@click.option("--when-told", is_flag=True, hidden=True, help="Load, and await a line of input.")
@sandbox_option
def command(services: tuple[str, ...], standby: bool, when_told: bool, sandbox: bool) -> None:
    """Run services in this process, against the PostgreSQL and NATS that the settings name.

    Each needs PROCUREGRAPH_<SERVICE>_DATABASE_URL, and all need PROCUREGRAPH_NATS_URL. They wait
    for both servers and for `procuregraph migrate`. For a stack that needs no settings, use
    `procuregraph up`.
    """
    with explained(), asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
        start_logging(list(services))
        _load(services)
        if not when_told or sys.stdin.readline():
            runner.run(_until_signalled(services, standby))


def _load(services: tuple[str, ...]) -> None:
    """Modules live for good. Searching them for garbage would stall every step, time and again."""
    gc.disable()
    for service in services:
        load_service(service)
    gc.freeze()
    gc.set_threshold(20_000)  # Most objects are gone by then, without being searched.
    gc.enable()


async def _until_signalled(services: tuple[str, ...], standby: bool) -> None:
    serving = asyncio.create_task(run_services(dict.fromkeys(services), standby=standby))
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, serving.cancel)
    with suppress(asyncio.CancelledError):
        await serving
