"""Reads prices from an endpoint's list of models, in OpenRouter's form."""

import json
from decimal import ROUND_CEILING, Decimal
from typing import Any

from procuregraph_shared.contracts.catalogue import Provider
from procuregraph_shared.contracts.shapes import find

_FINEST = Decimal("1e-12")
_DOLLARS_MAX = 10**6


def read_model_list(body: bytes) -> dict[str, Any] | None:
    """Each model's `pricing`, with every number as the text that was sent."""
    try:
        models = find(json.loads(body, parse_float=str, parse_int=str), "/data")
    except (ValueError, RecursionError):
        return None
    if not isinstance(models, list):
        return None
    return {str(find(model, "/id")): find(model, "/pricing") for model in models}


def with_prices(provider: Provider, pricing: object) -> Provider | None:
    prices = {
        "input_price": _price(find(pricing, "/prompt"), per=10**6),
        "output_price": _price(find(pricing, "/completion"), per=10**6),
        "price_per_call": _price(find(pricing, "/request") or "0", per=1),
    }
    return None if None in prices.values() else provider.model_copy(update=prices)


def _price(listed: object, per: int) -> str | None:
    """None for anything but a plain price. A router that cannot say lists -1."""
    try:
        dollars = (Decimal(str(listed)) * per).quantize(_FINEST, ROUND_CEILING)
        return f"{abs(dollars).normalize():f}" if 0 <= dollars < _DOLLARS_MAX else None
    except ArithmeticError:
        return None
