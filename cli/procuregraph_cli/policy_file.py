"""Reads a policy file, and says how one policy differs from another."""

import json
from collections.abc import Iterator
from pathlib import Path

from procuregraph_cli.commands import BadInput
from procuregraph_shared.contracts.base import BadSettings, read_toml
from procuregraph_shared.contracts.policy import Policy


def read_policy(file: Path) -> tuple[Policy, bytes]:
    try:
        content = file.read_bytes()
        return read_toml(Policy, content), content
    except OSError as error:
        raise BadInput(f"{file} cannot be read: {error.strerror}.") from None
    except BadSettings as error:
        raise BadInput(f"{file}: {error}") from None


def differences(old: Policy, new: Policy) -> list[str]:
    return list(_differences("", old.model_dump(mode="json"), new.model_dump(mode="json")))


def _differences(name: str, before: object, after: object) -> Iterator[str]:
    if before == after:
        return
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            yield from _differences(f"{name}.{key}".lstrip("."), before.get(key), after.get(key))
    elif name == "approvals.webhook_url":  # It may hold a secret.
        yield f"{name}: {'changed' if after else 'removed'}"
    else:
        yield f"{name}: {_written(before)} -> {_written(after)}"


def _written(value: object) -> str:
    return "unset" if value is None else json.dumps(value)
