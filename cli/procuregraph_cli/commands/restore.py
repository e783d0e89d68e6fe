import asyncio
import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from typing import Any

import click

from procuregraph_cli import options
from procuregraph_cli.commands import BadInput, json_option, sandbox_option
from procuregraph_cli.connection import is_remote
from procuregraph_cli.local import environments, stack
from procuregraph_cli.local.home import Home
from procuregraph_cli.server_errors import explained
from procuregraph_cli.services import restore_database
from procuregraph_cli.terminal import answer, show, table
from procuregraph_cli.views.words import count, usd
from procuregraph_shared.domain.money import format_dollars

_ADVICE = {True: "may have paid since: cancel it", False: "has paid nothing since: it can resume"}


@click.command("restore")
@click.option(
    "--wait",
    type=options.duration,
    metavar="TIME",
    help="Allow this long for authorisations to expire, if the backup's policy allows less.",
)
@sandbox_option
@json_option
def command(wait: int | None, sandbox: bool, as_json: bool) -> None:
    """Run this after loading a backup, and before starting any service.

    It stops spending, waits for authorisations to expire, books the payments that the rails show
    and the backup lacks, and pauses the open missions. It needs PROCUREGRAPH_ADMIN_DATABASE_URL and
    the saga's settings for the rails, or else works on the local stack.
    """
    on_a_server = "PROCUREGRAPH_ADMIN_DATABASE_URL" in os.environ and not sandbox
    with _settings(on_a_server, sandbox), explained():
        tell = partial(show, stderr=True)
        restored = asyncio.run(restore_database(timedelta(seconds=wait or 0), tell, on_a_server))
    _report(restored, as_json)


@contextmanager
def _settings(on_a_server: bool, sandbox: bool) -> Iterator[None]:
    if on_a_server:
        yield
        return
    if is_remote(sandbox):
        raise BadInput("To restore a server, set PROCUREGRAPH_ADMIN_DATABASE_URL.")
    with stack.use(sandbox, paying=False) as local:
        if local.advancing:
            raise BadInput("Another command is running missions on the local stack. End it first.")
        home, user = Home.of_user(sandbox), dict(os.environ)
        settings = home.settings()
        own = environments.for_services(["saga"], home, settings, user, paying=True)
        os.environ.clear()
        os.environ.update(own | environments.for_migration(home, settings, user))
        yield


def _report(restored: Any, as_json: bool) -> None:
    payments = [
        {
            "rail": payment.rail,
            "payee": payment.payee,
            "amount": format_dollars(payment.amount),
            "reference": payment.reference,
            "booked_to": "a mission" if payment.reservation_id else "the organisation",
        }
        for payment in restored.payments
    ]
    missions = restored.may_have_paid.items()
    document = {
        "payments": payments,
        "providers_unchecked": restored.providers_unchecked,
        "missions": [{"id": str(id), "may_have_paid": paid} for id, paid in missions],
    }
    total = usd(format_dollars(sum(payment.amount for payment in restored.payments)))
    unchecked = ", ".join(restored.providers_unchecked)
    rows = [list(payment.values()) for payment in payments]
    answer(
        as_json,
        document,
        f"Booked {count(len(payments), 'payment')} that the backup lacked, for {total}.",
        *[table(["Rail", "Payee", ">Amount", "Reference", "Booked to"], rows)] * bool(rows),
        *(f"Mission {id} {_ADVICE[paid]}." for id, paid in missions),
        *[f"Payments to these could not be looked for: {unchecked}."] * bool(unchecked),
        "Spending is stopped. Start the services, run `procuregraph audit`, deal with those "
        "missions, then run `procuregraph spending resume`.",
    )
