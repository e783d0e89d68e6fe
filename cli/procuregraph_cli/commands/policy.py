from itertools import pairwise
from pathlib import Path
from typing import Any

import click

from procuregraph_cli import options
from procuregraph_cli.commands import json_option, sandbox_option, yes_option
from procuregraph_cli.connection import connect
from procuregraph_cli.policy_file import differences, read_policy
from procuregraph_cli.terminal import answer, confirm, show, table
from procuregraph_cli.views.words import moment
from procuregraph_shared.contracts.policy import Policy


@click.group("policy")
def command() -> None:
    """Put a policy in force, and see who did so before. `backtest` tries one first."""


@command.command()
@click.argument("file", type=options.FILE)
@sandbox_option
@yes_option
@json_option
def promote(file: Path, sandbox: bool, yes: bool, as_json: bool) -> None:
    """Make FILE the whole policy, in running missions too. Needs an admin's key."""
    candidate, content = read_policy(file)
    with connect(sandbox) as connection:
        current = connection.client.request("GET", "/api/policy").json()
        changes = differences(_policy(current), candidate)
        if not changes:
            answer(as_json, _public(current), f"{file} is already in force: {_told(current)}.")
            return
        show(f"{file} changes version {current['version']}:", stderr=True)
        show(*(f"  {change}" for change in changes), stderr=True)
        if not yes:
            confirm("Put it in force?", "The policy is as it was.")
        toml = {"Content-Type": "application/toml"}
        new = connection.client.request("PUT", "/api/policy", content=content, headers=toml).json()
    answer(as_json, _public(new), f"Now in force: {_told(new)}.")


@command.command()
@sandbox_option
@json_option
def history(sandbox: bool, as_json: bool) -> None:
    """List every version of the policy, newest first: who, when, and what changed."""
    with connect(sandbox) as connection:
        versions = list(connection.client.pages("/api/policy/versions"))
    rows = []
    for version, before in pairwise([*versions, versions[-1]]):
        first, *rest = differences(_policy(before), _policy(version)) or [""]
        by = version["installed_by"] or "(the defaults)"
        rows.append([version["version"], moment(version["installed_at"]), by, first])
        rows += [["", "", "", change] for change in rest]
    answer(
        as_json, list(map(_public, versions)), table([">Version", "From", "By", "Changes"], rows)
    )


def _policy(version: dict[str, Any]) -> Policy:
    return Policy.model_validate(version["policy"])


def _public(version: dict[str, Any]) -> dict[str, Any]:
    """Without the webhook's address, which may hold a secret: output ends up in logs."""
    hidden = {"approvals": {"webhook_url"}}
    return version | {"policy": _policy(version).model_dump(mode="json", exclude=hidden)}


def _told(version: dict[str, Any]) -> str:
    by = f"promoted by {version['installed_by']}" if version["installed_by"] else "the defaults"
    return f"version {version['version']}, {by}, from {moment(version['installed_at'])}"
