"""What `doctor` looks at. A check returns what it found, or raises Failed with the remedy."""

import os
import re
import subprocess
from collections.abc import Mapping
from urllib.parse import urlsplit

from procuregraph_cli.commands import Failed
from procuregraph_cli.local import programs
from procuregraph_cli.local.environments import NETWORK, RPC_URL, WALLET_KEY, wallet_address
from procuregraph_cli.local.home import Home
from procuregraph_cli.local.ports import HOST
from procuregraph_cli.local.processes import MISSING_EXTRA, sandbox_installed
from procuregraph_shared.domain import money

OLDEST_VERSIONS = {"postgres": (15, 0), "nats-server": (2, 9), "anvil": (1, 0)}
BALANCE_OF = "0x70a08231"


def program(name: str) -> str:
    path = programs.find(name)
    try:
        said = subprocess.run([path, "--version"], capture_output=True, text=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Failed(f"{path} does not run. Install it again.") from error
    if not (version := re.search(r"(\d+)\.(\d+)[.\d]*", said.stdout)):
        raise Failed(f"{path} does not tell its version. Install it again.")
    major, minor = OLDEST_VERSIONS[name]
    if (int(version[1]), int(version[2])) < (major, minor):
        raise Failed(
            f"{path} is version {version[0]}. Install {major}.{minor} or later, "
            f"and set {programs.setting(name)} to its path."
        )
    return f"{version[0]} at {path}"


def sandbox_extra() -> str:
    if not sandbox_installed():
        raise Failed(MISSING_EXTRA)
    return "installed"


def home_folder(home: Home) -> str:
    nearest = next(path for path in (home.root, *home.root.parents) if os.path.lexists(path))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        raise Failed(f"{nearest} is not a folder that you can write to. Set PROCUREGRAPH_HOME.")
    return str(home.folder)


def server(settings: Mapping[str, str]) -> str:
    if not (url := settings.get("PROCUREGRAPH_URL")):
        return "the local stack"
    if not settings.get("PROCUREGRAPH_API_KEY"):
        raise Failed("PROCUREGRAPH_URL is set, so set PROCUREGRAPH_API_KEY too.")
    return _host(url, "PROCUREGRAPH_URL")


def wallet(settings: Mapping[str, str]) -> str:
    missing = [name for name in (NETWORK, RPC_URL, WALLET_KEY) if not settings.get(name)]
    if len(missing) == 3:
        return "none is set, so providers on the x402 rail cannot be paid"
    if missing:
        raise Failed(f"To pay by x402, set {' and '.join(missing)} too.")
    if not (address := wallet_address(settings[WALLET_KEY])):
        raise Failed(f"{WALLET_KEY} must be a private key of 64 hex digits.")
    return address


def chain(settings: Mapping[str, str]) -> str:
    """The chain behind the RPC address is the network's, and how much USDC the wallet has there."""
    from x402.mechanisms.evm.default_assets import get_default_asset  # Slow to import.

    network, url = settings.get(NETWORK, ""), settings[RPC_URL]
    if not re.fullmatch(r"eip155:\d+", network):
        raise Failed(f"{NETWORK} must name a chain by its id, such as eip155:8453 for Base.")
    actual = f"eip155:{_ask_chain(url, 'eth_chainId')}"
    if actual != network:
        raise Failed(f"{RPC_URL} leads to {actual}, but {NETWORK} is {network}. Correct one.")
    try:
        usdc = get_default_asset(network, "USDC")["asset"]
    except ValueError as error:
        raise Failed(f"No USDC is known on {network}. Set {NETWORK} to another.") from error
    if not (address := wallet_address(settings.get(WALLET_KEY, ""))):
        return network
    balance = usdc_balance(url, usdc, address)
    return f"{network}, where the wallet holds {money.format_dollars(balance)} USDC"


def usdc_balance(url: str, usdc: str, address: str) -> money.Micros:
    call = {"to": usdc, "data": BALANCE_OF + address.removeprefix("0x").zfill(64)}
    return _ask_chain(url, "eth_call", call, "latest")


def _ask_chain(url: str, method: str, *params: object) -> int:
    import httpx

    host = _host(url, RPC_URL)
    request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    try:
        proxied = urlsplit(url).hostname not in (HOST, "localhost")
        return int(
            httpx.post(url, json=request, timeout=10, trust_env=proxied).json()["result"], 16
        )
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, KeyError, TypeError) as error:
        raise Failed(f"{host} did not answer {method}. Check {RPC_URL}.") from error


def _host(url: str, setting: str) -> str:
    """The only part of an address that is safe to show: the rest often holds a key."""
    if not re.match(r"https?://[^/]", url):
        raise Failed(f"{setting} must start with https:// or http://.")
    return urlsplit(url).netloc.rpartition("@")[2]
