"""Reads a server's list of models, and OpenRouter's list of one model's endpoints."""

import json
from decimal import ROUND_CEILING, Decimal
from typing import Any

from procuregraph_shared.contracts.catalogue import Provider
from procuregraph_shared.contracts.shapes import find

Terms = dict[str, Any]
"""Fields of a catalogue entry."""

_FINEST = Decimal("1e-12")
_DOLLARS_MAX = 10**6
# As OpenRouter, vLLM, Mistral, Groq and Anthropic call it.
_CONTEXTS = (
    *("context_length", "max_model_len", "max_context_length"),
    *("context_window", "max_input_tokens"),
)
_PARAMETERS = {"json_schema": "structured_outputs", "json_object": "response_format", "none": None}


def _document(body: bytes) -> Any:
    """With every number as the text that was sent."""
    try:
        return json.loads(body, parse_float=str, parse_int=str)
    except (ValueError, RecursionError):
        return None


def read_model_list(body: bytes) -> dict[str, Any] | None:
    """Each model's card, by its id."""
    models = find(_document(body), "/data")
    if not isinstance(models, list):
        return None
    return {str(find(model, "/id")): model for model in models}


def card_of(name: str, models: dict[str, Any]) -> Any:
    """Gemini lists `models/NAME`, Ollama `NAME:latest`, and Mistral has aliases."""
    for spelling in (name, f"models/{name}", f"{name}:latest"):
        if spelling in models:
            return models[spelling]
    aliased = (card for card in models.values() if name in _list_at(card, "/aliases"))
    return next(aliased, None)


def listed_terms(card: object) -> Terms:
    """Prices are read in OpenRouter's form, and only if they are all there."""
    terms: Terms = {
        "input_price": as_price(find(card, "/pricing/prompt"), per=10**6),
        "output_price": as_price(find(card, "/pricing/completion"), per=10**6),
        "price_per_call": as_price(find(card, "/pricing/request") or "0", per=1),
    }
    if None in terms.values():
        terms = {}
    elif (cached := as_price(find(card, "/pricing/input_cache_read"), per=10**6)) not in (
        None,
        "0",
    ):
        terms["cached_price"] = cached  # A zero stands for a server that has no cache.
    for field in _CONTEXTS:
        size = str(find(card, f"/{field}"))
        if size.isascii() and size.isdecimal() and len(size) < 10 and int(size) >= 256:
            return terms | {"context_tokens": int(size)}
    return terms


def endpoint_terms(provider: Provider, body: bytes) -> Terms:
    """Those of the cheapest endpoint that can take the entry's requests."""
    endpoints = [
        each
        for each in _list_at(_document(body), "/data/endpoints")
        if "input_price" in listed_terms(each) and _is_allowed(provider, each)
    ]

    def order(endpoint: object) -> tuple[bool, Decimal]:
        terms, is_down = listed_terms(endpoint), str(find(endpoint, "/status")).startswith("-")
        return is_down, Decimal(terms["input_price"]) + Decimal(terms["output_price"])

    for kind in [provider.response_format] if provider.response_format else _PARAMETERS:
        needed = _PARAMETERS[kind]
        able = [e for e in endpoints if needed in (None, *_list_at(e, "/supported_parameters"))]
        if able:
            plainer = {} if kind == "json_schema" else {"response_format": kind}
            return listed_terms(min(able, key=order)) | plainer
    return {}


def _is_allowed(provider: Provider, endpoint: object) -> bool:
    """By the entry's own routing preferences."""
    tag = str(find(endpoint, "/tag"))
    names = (tag, tag.partition("/")[0], find(endpoint, "/provider_name"))
    only = _list_at(provider.extra_body, "/provider/only")
    ignored = _list_at(provider.extra_body, "/provider/ignore")
    return not any(n in ignored for n in names) and (not only or any(n in only for n in names))


def _list_at(document: object, pointer: str) -> list[Any]:
    return found if isinstance(found := find(document, pointer), list) else []


def as_price(listed: object, per: int) -> str | None:
    """None for anything but a plain price. A router that cannot say lists -1."""
    try:
        dollars = (Decimal(str(listed)) * per).quantize(_FINEST, ROUND_CEILING)
        return f"{abs(dollars).normalize():f}" if 0 <= dollars < _DOLLARS_MAX else None
    except ArithmeticError:
        return None
