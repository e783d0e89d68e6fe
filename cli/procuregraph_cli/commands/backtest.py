from pathlib import Path
from uuid import UUID

import click

from procuregraph_cli import ledgers, options
from procuregraph_cli.commands import BadInput, json_option, sandbox_option
from procuregraph_cli.policy_file import read_policy
from procuregraph_cli.terminal import fields, show, show_json, table
from procuregraph_cli.views.words import count, spaced, usd
from procuregraph_records.backtest import Backtest, Change, Money
from procuregraph_shared.domain.money import format_dollars

NEWEST = 200


@click.command("backtest")
@click.argument("candidate", type=options.FILE)
@click.argument("sources", nargs=-1, metavar="[ID|RECEIPT]...")
@click.option(
    "--limit",
    type=click.IntRange(1, 10**9),
    metavar="N",
    help=f"With none named, read the newest N missions.  [default: {NEWEST}]",
)
@sandbox_option
@json_option
def command(
    candidate: Path, sources: tuple[str, ...], limit: int | None, sandbox: bool, as_json: bool
) -> None:
    """List the past decisions that the policy file CANDIDATE would change, and their money.

    It reads the server's missions, or those that you name by id or by receipt, and changes
    nothing. Exits 1 if a mission had to be left out because it does not replay.
    """
    policy, _ = read_policy(candidate)
    if sources and limit:
        raise BadInput("Name missions or give --limit, but not both.")
    past = ledgers.named(sources, sandbox) if sources else ledgers.newest(limit or NEWEST, sandbox)
    result, seen = Backtest(), set[UUID]()
    for ledger in past:
        if ledger.mission_id not in seen:
            seen.add(ledger.mission_id)
            result.add(ledger, policy)
    if not sources and len(seen) == (limit or NEWEST):
        result.cannot_know.append(f"No mission before the newest {len(seen)} was read (--limit).")
    if as_json:
        show_json(result.model_dump(mode="json"))
    elif seen:
        _show(result)
    else:
        show("No missions yet." + " Those of the practice market need --sandbox." * (not sandbox))
    if result.left_out:
        raise click.exceptions.Exit(1)


def _show(result: Backtest) -> None:
    tested = f"{count(result.decisions, 'decision')} in {count(result.missions, 'mission')}"
    show(f"{len(result.changes):,} of {tested} would change.", "")
    if result.changes:
        show(table(["Mission", ">Step", "Was", "Would be"], map(_row, result.changes)), "")
        totals = (
            [spaced(effect), total.decisions, *_money(total)]
            for effect, total in result.totals.items()
        )
        show(table(["Change", ">Decisions", ">Involved", ">Was spent", ">Instead"], totals), "")
    notes = [("Unknown", limit) for limit in result.cannot_know]
    if any(change.follows_a_change for change in result.changes):
        notes.append(("Unknown", "A step with * follows a change, and might never have come up."))
    notes += [("Left out", f"{id}: {fault}") for id, fault in result.left_out.items()]
    show(fields(notes))


def _row(change: Change) -> list[object]:
    step = f"{'*' * change.follows_a_change}{change.step}"
    was, would_be = change.was, change.would_be
    if change.instead is not None:
        was, would_be = f"{was} ({_usd(change.amount)})", f"{would_be} ({_usd(change.instead)})"
    return [str(change.mission_id)[:8], step, was, would_be]


def _money(money: Money) -> list[str]:
    amounts = (money.amount, money.spent, money.instead)
    return ["" if amount is None else _usd(amount) for amount in amounts]


def _usd(amount: int) -> str:
    return usd(format_dollars(amount))
