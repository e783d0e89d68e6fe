"""From a command's arguments to a running mission."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

import click

from procuregraph import ApiError, Client, Mission, Preview, Terms
from procuregraph_cli import options
from procuregraph_cli.buying.arguments import Arguments
from procuregraph_cli.buying.catalogue import with_catalogue
from procuregraph_cli.buying.following import conclude, follow
from procuregraph_cli.connection import Connection, connect
from procuregraph_cli.terminal import activity, confirm, require_terminal, show, show_json
from procuregraph_cli.views.preview import describe
from procuregraph_cli.views.words import usd


def purchase(arguments: Arguments, sandbox: bool, yes: bool, as_json: bool) -> NoReturn:
    if not (yes or arguments.dry_run):
        require_terminal()
    # Until the answer is yes, no earlier mission is set going either.
    with connect(sandbox, paying=yes and not arguments.dry_run) as connection:
        purchase_on(connection, arguments, yes, as_json)


def purchase_on(connection: Connection, arguments: Arguments, yes: bool, as_json: bool) -> NoReturn:
    arguments = with_catalogue(connection, arguments, may_ask=not yes)
    with ExitStack() as held:
        # Nobody approves their own request, so the local agent asks and the owner sponsors.
        buyer, sponsor = connection.client, False
        if connection.stack and connection.is_owner and not arguments.terms.get("agent"):
            buyer = held.enter_context(Client(buyer.url, connection.stack.agent_key))
            sponsor = True
        if arguments.dry_run:
            _dry_run(connection, buyer, arguments, as_json)
        mission = agree(connection, buyer, arguments, yes)
    if mission.status != "created":
        joining = f"Joining mission {mission.id}, which the same command began."
        show(f"{joining} Nothing is bought twice.", "", stderr=True)
    missions = follow(connection, mission.id, lambda: _go_on(connection.client, mission, sponsor))
    conclude(connection, missions, arguments.out, as_json, arguments.terms.get("details"))


def agree(connection: Connection, buyer: Client, arguments: Arguments, yes: bool) -> Mission:
    """Show the terms, ask, and create a mission that is bound to them, or find its twin."""
    arguments, preview = _previewed(connection, buyer, arguments)
    show(*describe(preview, arguments.out, connection.sandbox), "", stderr=True)
    if not yes:
        confirm(f"Send rows to these providers and spend up to {usd(preview.budget)}?")
        show("", stderr=True)
    connection.start_paying()
    terms = arguments.terms | _confirmed(preview)
    return buyer.create(
        arguments.sentence, arguments.data, arguments.answer_key, join=True, **terms
    )


def _dry_run(
    connection: Connection, buyer: Client, arguments: Arguments, as_json: bool
) -> NoReturn:
    _, preview = _previewed(connection, buyer, arguments)
    if as_json:
        show_json(preview.model_dump(mode="json"))
    closing = "This was a dry run. No row was sent to a provider, and nothing was spent."
    show(*describe(preview, arguments.out, connection.sandbox), "", closing, stderr=as_json)
    raise click.exceptions.Exit(0)


def _previewed(
    connection: Connection, buyer: Client, arguments: Arguments
) -> tuple[Arguments, Preview]:
    """With the arguments as the server knows them: files and missions by their ids."""
    after = [options.mission_id(buyer, str(each)) for each in arguments.terms.get("after", ())]
    terms = arguments.terms | Terms(after=after)
    with activity("Reading the files"):
        data, key = arguments.data, arguments.answer_key
        data = buyer.upload(data).id if isinstance(data, Path) else data
        key = buyer.upload(key).id if isinstance(key, Path) else key
        # Only an admin's preview checks the models of a catalogue that is not in force.
        asker = connection.client if terms.get("retries") else buyer
        preview = asker.preview(arguments.sentence, data, key, **terms)
    return replace(arguments, data=data, answer_key=key, terms=terms), preview


def _confirmed(preview: Preview) -> Terms:
    confirmed: Terms = {
        "budget": preview.budget,
        "quality_bp": preview.quality_bp or None,
        "deadline_seconds": preview.deadline_seconds,
        "catalogue": preview.catalogue,
        "examples": preview.example_rows,
    }
    if preview.quotes:
        confirmed["providers"] = [quote.provider for quote in preview.quotes]
    return confirmed


def _go_on(client: Client, mission: Mission, sponsor: bool) -> None:
    try:
        if mission.status == "created":
            client.run(mission.id, sponsor=sponsor)
        elif mission.status == "paused" or (mission.wait and not mission.wait.until):
            client.resume(mission.id)
    except ApiError as error:
        if error.code not in ("already_running", "already_ending"):  # Its twin got there first.
            raise
