"""Installs a catalogue and a policy on the local stack."""

from pathlib import Path

import httpx

from procuregraph_cli.commands import BadInput, Failed
from procuregraph_cli.local.stack import Stack


def configure(stack: Stack, providers: Path | None = None, policy: Path | None = None) -> None:
    """Without `providers`, the sandbox gets its own vendors, unless a running `up` has chosen."""
    if not providers and not stack.kept_by_up:
        providers = stack.catalogue
    for route, file in (("providers", providers), ("policy", policy)):
        if file:
            _install(stack, route, file)


def _install(stack: Stack, route: str, file: Path) -> None:
    try:
        response = httpx.put(
            f"{stack.gateway_url}/api/{route}",
            content=file.read_bytes(),
            headers={
                "Authorization": f"Bearer {stack.owner_key}",
                "Content-Type": "application/toml",
            },
            timeout=60,
            trust_env=False,  # The owner's key must not go to a proxy.
        )
    except OSError as error:
        raise BadInput(f"{file} cannot be read: {error.strerror}.") from error
    except httpx.TransportError as error:
        raise Failed(f"{file} was not installed: the gateway did not answer ({error}).") from error
    if response.status_code in (413, 422):
        raise BadInput(f"{file}: {response.json()['detail']}")
    if not response.is_success:
        raise Failed(f"{file} was not installed: the gateway answered {response.status_code}.")
