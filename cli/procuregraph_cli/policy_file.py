"""Reads a policy file, and says how one policy differs from another."""

import json
from pathlib import Path

from procuregraph_cli.commands import BadInput
from procuregraph_shared.contract import BadSettings, read_toml
from procuregraph_shared.policy import Policy


def read_policy(file: Path) -> tuple[Policy, bytes]:
    try:
        content = file.read_bytes()
        return read_toml(Policy, content), content
    except OSError as error:
        raise BadInput(f"{file} cannot be read: {error.strerror}.") from None
    except BadSettings as error:
        raise BadInput(f"{file}: {error}") from None


def differences(old: Policy, new: Policy) -> list[str]:
    before, after = _settings(old), _settings(new)
    return [
        # The webhook's address may hold a secret.
        f"{name}: {'changed' if after[name] else 'removed'}"
        if name == "approvals.webhook_url"
        else f"{name}: {_written(before[name])} -> {_written(after[name])}"
        for name in before
        if before[name] != after[name]
    ]


def _settings(policy: Policy) -> dict[str, object]:
    return {
        f"{table}.{name}": value
        for table, settings in policy.model_dump(mode="json").items()
        for name, value in settings.items()
    }


def _written(value: object) -> str:
    return "unset" if value is None else json.dumps(value)
