"""Installs a catalogue and a policy."""

import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from procuregraph import ApiError, Client, ProcureGraphError
from procuregraph_cli.commands import BadInput, Failed
from procuregraph_cli.local.files import write_private
from procuregraph_cli.local.stack import Stack
from procuregraph_shared.contracts.base import BadSettings, read_toml
from procuregraph_shared.contracts.catalogue import Catalogue
from procuregraph_shared.contracts.policy import Policy

_EDITED = "edited-catalogue"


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
    """Without `providers`, the sandbox gets its own vendors, unless someone has chosen others."""
    if not providers and restores_vendors(stack):
        providers = stack.catalogue
    if not (providers or policy):
        return Installed()
    with Client(stack.gateway_url, stack.owner_key) as owner:
        return install(owner, providers, policy)


def restores_vendors(stack: Stack) -> bool:
    return bool(stack.catalogue) and not stack.kept_by_up and not is_edited(stack)


def is_edited(stack: Stack) -> bool:
    """The sandbox's catalogue is as `providers add` or `providers remove` left it."""
    if not (stack.catalogue and (note := stack.catalogue.with_name(_EDITED)).exists()):
        return False
    with Client(stack.gateway_url, stack.owner_key) as owner:
        return note.read_text() == owner.providers().catalogue


@contextmanager
def editing(stack: Stack | None) -> Iterator[None]:
    """In the sandbox, a change starts from the market's vendors and outlasts the next purchase."""
    if not (stack and stack.catalogue):
        yield
        return
    note = stack.catalogue.with_name(_EDITED)
    with FileLock(note.with_suffix(".lock")), Client(stack.gateway_url, stack.owner_key) as owner:
        configure(stack)
        yield
        write_private(note, owner.providers().catalogue)


def read_catalogue(file: Path) -> dict[str, Any]:
    check_settings(file, None)
    return tomllib.loads(_read(file).decode("utf-8-sig"))


def one_off(client: Client, file: Path) -> str:
    """The id of a catalogue that has the file's entries, and is not put in force."""
    read = read_catalogue(file)
    entries, bazaars = read.get("provider", ()), read.get("bazaar", ())
    return client.create_catalogue(entries=entries, bazaars=bazaars).catalogue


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
