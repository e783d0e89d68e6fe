"""Which process is told which setting. Each gets only the secrets that it needs."""

from collections.abc import Collection, Mapping
from typing import Any

from procuregraph_cli.local.home import SERVICES, Home, Settings
from procuregraph_cli.local.ports import HOST

Environment = dict[str, str]

NETWORK = "PROCUREGRAPH_X402_NETWORK"
RPC_URL = "PROCUREGRAPH_X402_RPC_URL"
WALLET_KEY = "PROCUREGRAPH_X402_WALLET_KEY"
PAYMENT_PREFIXES = ("PROCUREGRAPH_X402_", "PROCUREGRAPH_CARD_")
GATEWAY_PREFIX = "PROCUREGRAPH_GATEWAY_"
MODEL_PREFIX = "PROCUREGRAPH_MODEL_"
WITH_ROLES = {"mandate", "evidence", "verifier", "narrator"}
SANDBOX_CONSOLE = {
    "PROCUREGRAPH_GATEWAY_BANNER": "Sandbox: a practice market with play money",
    # The sandbox's chain borrows a public chain's id, whose explorer knows none of its payments.
    "PROCUREGRAPH_GATEWAY_EXPLORERS": "{}",
}
# These lead to some other deployment.
FOREIGN = ("PROCUREGRAPH_URL", "PROCUREGRAPH_API_KEY", "PROCUREGRAPH_NATS_URL")
# What Python and its libraries need to run as the user set them up.
SYSTEM = ("PATH", "HOME", "USER", "LANG", "TZ", "TMPDIR", "LD_LIBRARY_PATH")
SYSTEM_PREFIXES = ("LC_", "XDG_", "PYTHON", "SSL_CERT_", "OTEL_", "OMP_", "OPENBLAS_")


def common(user: Mapping[str, str]) -> Environment:
    """The part of the user's environment that every process gets."""
    return {
        name: value
        for name, value in user.items()
        if name in SYSTEM or name.startswith(SYSTEM_PREFIXES) or _is_tuning(name)
    }


def payment_settings(user: Mapping[str, str]) -> Environment:
    return {name: value for name, value in user.items() if name.startswith(PAYMENT_PREFIXES)}


def market_payment_settings(market: Mapping[str, str]) -> Environment:
    return {NETWORK: market["network"], RPC_URL: market["rpc_url"], WALLET_KEY: market["buyer_key"]}


def _market_cards(market: Mapping[str, Any]) -> Environment:
    # Lithic can pin a card to its merchant, and has no daily limit for repeated demos to meet.
    return dict(market["card_settings"]["lithic"])


def for_migration(home: Home, settings: Settings, user: Environment) -> Environment:
    admin = {"PROCUREGRAPH_ADMIN_DATABASE_URL": home.postgres(settings).admin_url}
    return common(user) | admin | _database_urls(home, settings, SERVICES)


def for_services(
    services: Collection[str], home: Home, settings: Settings, user: Environment, paying: bool
) -> Environment:
    environment = common(user) | {"PROCUREGRAPH_NATS_URL": home.nats(settings).url}
    environment |= _database_urls(home, settings, services)
    if "gateway" in services:
        cards = _market_cards(home.market()) if home.sandbox else {}
        environment |= _gateway(settings, user | cards | (SANDBOX_CONSOLE if home.sandbox else {}))
    if not WITH_ROLES.isdisjoint(services):
        environment |= _model(user)
    if "saga" in services:
        environment |= _saga(home, user, paying)
    return environment


def _is_tuning(name: str) -> bool:
    return (
        name.startswith("PROCUREGRAPH_")
        and not name.startswith((*PAYMENT_PREFIXES, GATEWAY_PREFIX, MODEL_PREFIX))
        and not name.endswith(("_DATABASE_URL", "_HEALTH_PORT"))
        and name not in FOREIGN
    )


def _database_urls(home: Home, settings: Settings, services: Collection[str]) -> Environment:
    postgres = home.postgres(settings)
    return {
        f"PROCUREGRAPH_{service.upper()}_DATABASE_URL": postgres.url(
            f"procuregraph_{service}", settings.passwords[service]
        )
        for service in services
    }


def _gateway(settings: Settings, user: Environment) -> Environment:
    return {name: value for name, value in user.items() if name.startswith(GATEWAY_PREFIX)} | {
        "PROCUREGRAPH_GATEWAY_HOST": HOST,
        "PROCUREGRAPH_GATEWAY_PORT": str(settings.ports["gateway"]),
        "PROCUREGRAPH_GATEWAY_OWNER_KEY": settings.owner_key,
        "PROCUREGRAPH_GATEWAY_AGENT_KEY": settings.agent_key,
        "PROCUREGRAPH_GATEWAY_RECEIPT_KEY": settings.receipt_key,
    }


def _model(user: Environment) -> Environment:
    model = {name: value for name, value in user.items() if name.startswith(MODEL_PREFIX)}
    proxies = {name: value for name, value in user.items() if name.upper().endswith("_PROXY")}
    return model | proxies if model else {}


def _saga(home: Home, user: Environment, paying: bool) -> Environment:
    # A provider's `api_key_env` may name any variable. Only those are left out that would change
    # how this process connects to the stack's own database.
    environment = {
        name: value
        for name, value in user.items()
        if not name.startswith(("PROCUREGRAPH_", "PGSSL", "PGTARGET"))
    }
    if home.sandbox:
        market = home.market()
        direct = ",".join(filter(None, [user.get("no_proxy") or user.get("NO_PROXY"), HOST]))
        environment |= market_payment_settings(market) | payment_settings(_market_cards(market))
        # A proxy cannot reach the market on this machine's loopback.
        environment |= {"NO_PROXY": direct, "no_proxy": direct}
    else:
        environment |= payment_settings(user)
    if not paying:
        environment.pop(WALLET_KEY, None)
    return environment


def wallet_address(key: str) -> str | None:
    """The address of a private key, or None if it is not one."""
    from eth_account import Account  # Slow to import, and seldom needed.

    try:
        return str(Account.from_key(key).address)
    except Exception:  # Its errors share no base class, and may quote the key.
        return None
