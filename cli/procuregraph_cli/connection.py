"""How every command reaches a gateway: `with connect(sandbox, paying) as connection: ...`."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import httpx

from procuregraph import ApiError, Client, ProcureGraphError
from procuregraph_cli.commands import BadInput, Failed
from procuregraph_cli.local import stack
from procuregraph_cli.terminal import activity, plain


@dataclass(frozen=True)
class Connection:
    client: Client
    stack: stack.Stack | None
    """None on the server at PROCUREGRAPH_URL."""
    is_owner: bool
    """The client holds the local owner's key."""


def is_remote(sandbox: bool) -> bool:
    """--sandbox always means play money, whatever server the environment names."""
    return bool(os.environ.get("PROCUREGRAPH_URL")) and not sandbox


@contextmanager
def connect(sandbox: bool, paying: bool = False, *, as_owner: bool = False) -> Iterator[Connection]:
    """The server at PROCUREGRAPH_URL, or else the local stack, on which `paying` runs missions.

    The client's errors become the command's: exit 2 for a refused request, 1 for a failure.
    """
    url, key = os.environ.get("PROCUREGRAPH_URL"), os.environ.get("PROCUREGRAPH_API_KEY")
    with ExitStack() as held:
        local = None
        if not is_remote(sandbox):
            with activity("Starting the sandbox" if sandbox else "Starting the local stack"):
                local = held.enter_context(stack.use(sandbox, paying))
            if as_owner or not key or url not in (None, "", local.gateway_url):
                key = local.owner_key  # Another server's key is not sent here.
            url = local.gateway_url
        try:
            client = held.enter_context(Client(url, key, retry_seconds=90 if local else 15))
        except (ValueError, httpx.InvalidURL) as error:
            raise BadInput(plain(error)) from None
        try:
            yield Connection(client, local, local is not None and key == local.owner_key)
        except ProcureGraphError as error:
            refused = isinstance(error, ApiError) and error.status < 500 and not error.retryable
            raise (BadInput if refused else Failed)(plain(error)) from None
