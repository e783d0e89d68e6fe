"""From an order to a running mission."""

from contextlib import ExitStack

from procuregraph import Client, Mission, Preview, Terms
from procuregraph_cli import options
from procuregraph_cli.buying.arguments import Arguments
from procuregraph_cli.buying.following import conclude, follow
from procuregraph_cli.connection import Connection, connect
from procuregraph_cli.local.configure import configure, install
from procuregraph_cli.terminal import activity, confirm, require_terminal, show
from procuregraph_cli.views.preview import describe
from procuregraph_cli.views.words import usd


def purchase(arguments: Arguments, sandbox: bool, yes: bool, as_json: bool) -> None:
    if not yes:
        require_terminal()
    # Until the answer is yes, no earlier mission is set going either.
    with connect(sandbox, paying=yes) as connection, ExitStack() as held:
        if connection.stack and not arguments.providers:
            configure(connection.stack)
        for line in install(connection.client, arguments.providers, arguments.policy):
            show(line, stderr=True)

        # Nobody approves their own request, so the local agent asks and the owner sponsors.
        buyer, sponsor = connection.client, False
        if connection.stack and connection.is_owner and not arguments.terms.get("agent"):
            buyer = held.enter_context(Client(buyer.url, connection.stack.agent_key))
            sponsor = True
        mission = agree(connection, buyer, arguments, yes)
        missions = follow(
            connection, mission.id, lambda: connection.client.run(mission.id, sponsor=sponsor)
        )
        conclude(connection, missions, arguments.out, as_json)


def agree(connection: Connection, buyer: Client, arguments: Arguments, yes: bool) -> Mission:
    """Show the terms, ask, and create a mission that is bound to them."""
    after = [options.mission_id(buyer, str(each)) for each in arguments.terms.get("after", ())]
    terms = arguments.terms | Terms(after=after)
    with activity("Reading the files"):
        data = buyer.upload(arguments.data)
        answer_key = arguments.answer_key and buyer.upload(arguments.answer_key)
        preview = buyer.preview(arguments.sentence, data, answer_key, **terms)
    show(*describe(preview, arguments.out, connection.sandbox), "", stderr=True)
    if not yes:
        confirm(f"Send rows to these providers and spend up to {usd(preview.budget)}?")
        show("", stderr=True)
    connection.start_paying()
    return buyer.create(arguments.sentence, data, answer_key, **terms | _confirmed(preview))


def _confirmed(preview: Preview) -> Terms:
    return {
        "budget": preview.budget,
        "quality_bp": preview.quality_bp,
        "deadline_seconds": preview.deadline_seconds,
        "providers": [quote.provider for quote in preview.quotes],
        "examples": preview.example_rows,
    }
