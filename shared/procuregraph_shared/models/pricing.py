"""Fills in a model's prices and context size. What its entry says always stands."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import NamedTuple
from urllib.parse import quote

import httpx

from procuregraph_shared.contracts.catalogue import CHAT_PATH, Provider
from procuregraph_shared.contracts.offers import PRICES
from procuregraph_shared.models.library import library_terms
from procuregraph_shared.models.listings import Terms, endpoint_terms, listed_terms
from procuregraph_shared.models.vendors import is_on_this_machine, vendor_of

OLLAMA_CONTEXT_TOKENS = 4096
"""Its default. It cuts a longer prompt and does not say so."""

OWN_PRICE = "its entry"

Get = Callable[[httpx.URL], Awaitable[bytes | None]]


class Priced(NamedTuple):
    provider: Provider
    source: str | None
    """Where its prices are from, or None if it has none."""


def route(provider: Provider, path: str) -> httpx.URL:
    """Another route of the server that takes the entry's chat requests."""
    url = httpx.URL(provider.url)
    return url.copy_with(path=url.path.removesuffix(CHAT_PATH) + path)


def model_path(provider: Provider) -> str:
    return f"/models/{quote(provider.model or '', safe='/:')}"


async def with_terms(provider: Provider, card: object, get: Get) -> Priced:
    """`card` is the model's item in its server's list, if that is known."""
    vendor, name = vendor_of(provider), provider.model or ""
    sources: dict[str, Terms] = {}
    if vendor == "openrouter" and not provider.is_priced:
        body = await get(route(provider, f"{model_path(provider)}/endpoints"))
        sources["OpenRouter's endpoints"] = endpoint_terms(provider, body or b"")
    sources["the server's list"] = listed_terms(card)
    if vendor == "ollama":
        sources["Ollama on this machine"] = _ollama_terms(provider)
    elif vendor or provider.url.startswith("https:"):  # Or the library has no seller to offer.
        sources["genai-prices"] = await asyncio.to_thread(library_terms, vendor, provider.url, name)

    sizes = [terms["context_tokens"] for terms in sources.values() if "context_tokens" in terms]
    priced = (source for source, terms in sources.items() if "input_price" in terms)
    source = OWN_PRICE if provider.is_priced else next(priced, None)
    terms = sources.get(source or "", {})
    context = provider.context_tokens or min(sizes, default=None)
    filled = provider.model_copy(update=terms | {"context_tokens": context})
    return Priced(with_price_cap(filled) if terms else filled, source)


def with_price_cap(provider: Provider) -> Provider:
    """Without a cap, OpenRouter may route to an endpoint that costs more than was shown."""
    routing = (provider.extra_body or {}).get("provider", {})
    if vendor_of(provider) != "openrouter" or not isinstance(routing, dict):
        return provider
    prices = provider.model_dump(include=set(PRICES))
    names = {"prompt": "input_price", "completion": "output_price"}
    cap = {name: float(prices[field]) for name, field in names.items() if prices[field]}
    body = (provider.extra_body or {}) | {"provider": {"max_price": cap, **routing}}
    return provider.model_copy(update={"extra_body": body}) if cap else provider


def _ollama_terms(provider: Provider) -> Terms:
    if (provider.model or "").endswith(("-cloud", ":cloud")):  # It runs elsewhere, for money.
        return {}
    free = {"input_price": "0", "output_price": "0"} if is_on_this_machine(provider.url) else {}
    return free | {"context_tokens": OLLAMA_CONTEXT_TOKENS}
