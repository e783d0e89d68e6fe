"""The vendors that VENDOR/NAME can name, and the variables that their own tools read."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from pydantic import ValidationError

from procuregraph_shared.contracts.base import BadSettings, explain
from procuregraph_shared.contracts.catalogue import CHAT_PATH, Provider, origin_of
from procuregraph_shared.contracts.choices import ModelChoice

OLLAMA_PORT = 11434


@dataclass(frozen=True)
class Vendor:
    key_variables: tuple[str, ...]
    address_variables: tuple[str, ...]
    address: str | None
    """Its own base address, if all its users share one."""
    path: str = ""
    """What its address variable conventionally leaves out of the base address."""
    hosts: str | None = None
    """A pattern for the names of its own servers."""


VENDORS = {
    "openai": Vendor(
        ("OPENAI_API_KEY",),
        ("OPENAI_BASE_URL", "OPENAI_API_BASE"),
        "https://api.openai.com/v1",
        hosts=r"(\w+\.)?api\.openai\.com",
    ),
    "anthropic": Vendor(
        ("ANTHROPIC_API_KEY",),
        ("ANTHROPIC_BASE_URL",),
        "https://api.anthropic.com/v1",
        "/v1",
        r"api\.anthropic\.com",
    ),
    "gemini": Vendor(
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        ("GEMINI_BASE_URL", "GOOGLE_GEMINI_BASE_URL"),
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "/v1beta/openai",
        r"generativelanguage\.googleapis\.com",
    ),
    "openrouter": Vendor(
        ("OPENROUTER_API_KEY",),
        ("OPENROUTER_BASE_URL",),
        "https://openrouter.ai/api/v1",
        "/api/v1",
        r"(\w+\.)?openrouter\.ai",
    ),
    "mistral": Vendor(
        ("MISTRAL_API_KEY",),
        ("MISTRAL_BASE_URL",),
        "https://api.mistral.ai/v1",
        "/v1",
        r"api\.mistral\.ai",
    ),
    "azure": Vendor(
        ("AZURE_OPENAI_API_KEY",),
        ("AZURE_OPENAI_ENDPOINT",),
        None,
        "/openai/v1",
        r".+\.(openai|cognitiveservices|services\.ai)\.azure\.com",
    ),
    "ollama": Vendor(
        ("OLLAMA_API_KEY",), ("OLLAMA_HOST",), f"http://127.0.0.1:{OLLAMA_PORT}/v1", "/v1"
    ),
}


def first_set(variables: tuple[str, ...], environment: Mapping[str, str]) -> str | None:
    return next((name for name in variables if environment.get(name, "").strip()), None)


def address_in(environment: Mapping[str, str], vendor: str) -> str | None:
    """The base address that the vendor's variable gives, if that is set."""
    if not (variable := first_set(VENDORS[vendor].address_variables, environment)):
        return None
    value = environment[variable].strip()
    try:
        parts = urlsplit(_as_ollama_reads(value) if vendor == "ollama" else value)
        path = _completed(parts.path.rstrip("/").removesuffix(CHAT_PATH), vendor)
        return ModelChoice(model=f"{vendor}/any", url=parts._replace(path=path).geturl()).url
    except ValueError:  # The value is not quoted, since it may hold a password.
        raise BadSettings(
            f"{variable} must be an http or https address with no credentials in it, like "
            f"{VENDORS[vendor].address or 'https://NAME.openai.azure.com'}."
        ) from None


def _as_ollama_reads(value: str) -> str:
    """It is also where the server listens, so it may be just `0.0.0.0` or `:8080`."""
    has_scheme = "://" in value
    parts = urlsplit(value if has_scheme else f"http://{value}")
    host = "127.0.0.1" if parts.hostname in (None, "0.0.0.0", "::") else str(parts.hostname)
    host = f"[{host}]" if ":" in host else host
    port = parts.port or (None if has_scheme else OLLAMA_PORT)
    return parts._replace(netloc=f"{host}:{port}" if port else host).geturl()


def _completed(path: str, vendor: str) -> str:
    """People write these addresses both with and without the path, or with a part of it."""
    wanted = VENDORS[vendor].path
    if path.endswith(("/v1", wanted)) or (vendor == "gemini" and path.endswith("/openai")):
        return path
    return path.removesuffix(wanted.rpartition("/")[0]) + wanted


def vendor_at(url: str) -> str | None:
    host = urlsplit(url).hostname or ""
    own = (name for name, each in VENDORS.items() if each.hosts and re.fullmatch(each.hosts, host))
    return next(own, None)


def vendor_of(provider: Provider) -> str | None:
    """The address comes first, as OPENAI_BASE_URL may lead to any other vendor."""
    return vendor_at(provider.url) or provider.vendor


def is_on_this_machine(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def may_need_no_key(vendor: str, url: str) -> bool:
    return vendor == "ollama" or (vendor == "openai" and vendor_at(url) is None)


def entry_for(choice: ModelChoice, environment: Mapping[str, str]) -> Provider:
    """With only the prices that the choice gives. Raises `BadSettings`."""
    vendor = VENDORS[choice.vendor]
    if not (url := choice.url or address_in(environment, choice.vendor) or vendor.address):
        raise BadSettings(f"Set {vendor.address_variables[0]} to the address of your resource.")
    key = choice.api_key_env or first_set(vendor.key_variables, environment)
    if not (key or may_need_no_key(choice.vendor, url)):
        key = vendor.key_variables[0]
    filled = {
        "id": choice.provider_id,
        "api": "openai",
        "rail": "metered",
        "vendor": choice.vendor,
        "model": choice.name,
        "url": url,
        "api_key_env": key if choice.send_key else None,
    }
    try:
        return Provider.model_validate(choice.model_dump(exclude={"send_key"}) | filled)
    except ValidationError as error:
        raise BadSettings(explain(error.errors())) from None


def shown_address(url: str) -> str:
    """Without the query, which may hold a secret."""
    origin = origin_of(url).removesuffix(":443") if url.startswith("https") else origin_of(url)
    return origin + urlsplit(url).path.removesuffix(CHAT_PATH)
