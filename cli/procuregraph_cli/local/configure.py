"""Installs a catalogue and a policy."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from procuregraph import ApiError, Client, ProcureGraphError
from procuregraph_cli.commands import BadInput, Failed
from procuregraph_cli.local.stack import Stack
from procuregraph_shared.contracts.base import BadSettings, read_toml
from procuregraph_shared.contracts.catalogue import Catalogue
from procuregraph_shared.contracts.policy import Policy


def check_settings(providers: Path | None, policy: Path | None) -> None:
    """Refuse a broken file before a stack is started for it, or the other file is installed."""
    for model, file in ((Catalogue, providers), (Policy, policy)):
        try:
            if file:
                read_toml(model, _read(file))
        except BadSettings as error:
            raise BadInput(f"{file}: {error}") from None


class Installed(NamedTuple):
    catalogue: str | None = None
    """The id of the catalogue, if one was installed. A mission that names it gets no other."""
    lines: Sequence[str] = ()
    """What was replaced, in words."""


def configure(stack: Stack, providers: Path | None = None, policy: Path | None = None) -> Installed:
    """Without `providers`, the sandbox gets its own vendors, unless a running `up` has chosen."""
    if not providers and not stack.kept_by_up:
        providers = stack.catalogue
    if not (providers or policy):
        return Installed()
    with Client(stack.gateway_url, stack.owner_key) as owner:
        return install(owner, providers, policy)


def install(client: Client, providers: Path | None, policy: Path | None) -> Installed:
    catalogue, lines = None, []
    for route, name, file in (("providers", "catalogue", providers), ("policy", "policy", policy)):
        if not file:
            continue
        try:
            toml = {"Content-Type": "application/toml"}
            reply = client.request("PUT", f"/api/{route}", content=_read(file), headers=toml)
        except ProcureGraphError as error:
            refused = isinstance(error, ApiError) and error.status < 500
            raise (BadInput if refused else Failed)(f"{file} was not installed. {error}") from None
        catalogue = reply.headers.get("Catalogue", catalogue)
        lines.append(f"{file} is now the {name} at {client.url}.")
    return Installed(catalogue, lines)


def _read(file: Path) -> bytes:
    if not file.is_file():  # It is read twice, which a pipe does not survive.
        raise BadInput(f"{file} is not an ordinary file. Save the settings in one.")
    try:
        return file.read_bytes()
    except OSError as error:
        raise BadInput(f"{file} cannot be read: {error.strerror}.") from None
