"""The `procuregraph` command. A subcommand is imported only when it runs, so help is instant."""

import gc
import json
import sys
from importlib import import_module
from typing import Any

import click

from procuregraph_cli.commands import JSON_OWED
from procuregraph_cli.escaping import plain

# name: (module in procuregraph_cli.commands, one-line help)
COMMANDS = {
    "demo": ("demo", "Run a whole mission in the sandbox, with play money."),
    "buy": ("buy", "Buy labels for a file, at a quality and within a budget."),
    "compare": ("compare", "Audition providers on your rows, and buy nothing more."),
    "providers": ("providers", "Add, list, test and remove providers."),
    "sample": ("sample", "Write a sheet of rows to label, to serve as an answer key."),
    "missions": ("missions", "List, inspect, approve, pause, resume and cancel missions."),
    "fund": ("fund", "Add to what the organisation may spend."),
    "agents": ("agents", "Create agents, and grant or freeze their budgets."),
    "prompts": ("prompts", "Generate, evaluate and activate an agent's model prompts."),
    "keys": ("keys", "Create and revoke API keys."),
    "cases": ("cases", "See and resolve holds, incidents and refund claims."),
    "spending": ("spending", "Stop all spending, or lift the stop."),
    "audit": ("audit", "Check the books against the ledgers and the rails."),
    "graph": ("graph", "Print the graph that every mission follows."),
    "telemetry": ("telemetry", "Show time, tokens and spend by stage."),
    "backtest": ("backtest", "Try a candidate policy on past missions."),
    "policy": ("policy", "Promote a policy, and see who changed it before."),
    "receipt": ("receipt", "Export a signed receipt, or verify one with no server."),
    "statement": ("statement", "Show the books for a month, or compare them with a bill."),
    "payments": ("payments", "List payments, and correct one to the provider's invoice."),
    "up": ("up", "Keep the local stack running in the foreground."),
    "console": ("console", "Print a link that signs you in to the web console."),
    "mcp": ("mcp", "Serve tools to an AI agent over MCP."),
    "status": ("status", "Show whether the local stack is ready, and how to connect."),
    "doctor": ("doctor", "Check programs and settings; install what is missing."),
    "sandbox": ("sandbox", "Manage the practice market's local stack."),
    "serve": ("serve", "Run services against a PostgreSQL and NATS of your own."),
    "migrate": ("migrate", "Create or update the database's schema and roles."),
    "restore": ("restore", "Reconcile a restored backup with the rails, before starting."),
    "secrets": ("secrets", "Generate a deployment's passwords and keys."),
    "streams": ("streams", "Rebuild the stream of ledger events from PostgreSQL."),
}
_USING_NATS = ("procuregraph_cli.commands.serve", "procuregraph_cli.commands.migrate")


def _import_nats() -> None:
    """It would load aiohttp, which is slow, for the websockets that no setting here allows."""
    if "aiohttp" not in sys.modules:
        sys.modules["aiohttp"] = None  # type: ignore[assignment]
        try:
            import_module("nats")
        finally:
            del sys.modules["aiohttp"]  # web3 needs it.


def _load(module: str) -> Any:
    """Modules live for good. Searching them for garbage would take a third of a short command."""
    if module not in sys.modules:
        gc.disable()
        try:
            if module in _USING_NATS:
                _import_nats()
            import_module(module)
        finally:
            gc.freeze()
            gc.enable()
    return import_module(module)


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, _ = COMMANDS[cmd_name]
        command: click.Command = _load(f"procuregraph_cli.commands.{module}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.ClickException as error:
            if ctx.meta.get(JSON_OWED):
                click.echo(json.dumps({"error": error.format_message()}, indent=2))
            if message := vars(error).get("message"):
                vars(error)["message"] = "\n".join(map(plain, message.split("\n")))
            raise

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="procuregraph")
def main() -> None:
    """Buy machine work on evidence: audition providers, pay in tranches, check the result."""
