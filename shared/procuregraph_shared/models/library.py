"""List prices and context sizes from the data that ships in `genai-prices`. Nothing is fetched."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlsplit

from procuregraph_shared.models.listings import Terms, as_price

_SELLERS = {"gemini": "google", "openrouter": None, "ollama": None}
"""Where the library has another name for a vendor, or cannot know its prices."""
_SNAPSHOT = re.compile(r"-(latest|\d{8}|\d{4}-\d\d-\d\d)$")


def library_terms(vendor: str | None, url: str, name: str) -> Terms:
    """Empty unless the library knows this very model. The first call is slow."""
    from genai_prices.data import providers
    from genai_prices.types import TieredPrices, TimeOfDateConstraint

    # A pattern must cover the whole host, or a look-alike would get the real seller's prices.
    origin_ends = len(urlsplit(url)._replace(path="", query="", fragment="").geturl())
    matches = ((each, re.match(each.api_pattern, url)) for each in providers)
    here = [each for each, match in matches if match and match.end() >= origin_ends]
    seller = _SELLERS.get(vendor or "", vendor)
    if vendor and not seller:
        return {}
    sellers = here or [each for each in providers if each.id == seller]
    name = name.lower().removeprefix("models/")
    model = sellers[0].find_model(name, all_providers=providers) if sellers else None
    # Its matching goes by prefixes too, and would price a new `-pro` as the plain model.
    if not model or {name, _SNAPSHOT.sub("", name)}.isdisjoint({model.id, *_names(model.match)}):
        return {}

    prices = vars(model.get_prices(datetime.now(UTC)))
    fields = {"input_price": "input_mtok", "output_price": "output_mtok"}
    fields |= {"cached_price": "cache_read_mtok"}
    terms: Terms = {}
    limits = [model.context_window] if model.context_window else []
    for field, key in fields.items():
        if isinstance(price := prices.get(key), TieredPrices):
            limits += [tier.start for tier in price.tiers]  # No call may reach a dearer tier.
            price = price.base
        if price is not None:
            terms[field] = as_price(price, per=1)
    conditions = model.prices if isinstance(model.prices, list) else []
    by_the_hour = any(isinstance(each.constraint, TimeOfDateConstraint) for each in conditions)
    per_request = prices.get("requests_kcount")
    if by_the_hour or per_request or not (terms.get("input_price") and terms.get("output_price")):
        terms = {}
    return terms | ({"context_tokens": min(limits)} if limits else {})


def _names(clause: Any) -> Iterator[str]:
    for each in getattr(clause, "or_", ()):
        yield from _names(each)
    if name := getattr(clause, "equals", None) or getattr(clause, "starts_with", None):
        yield name.lower()
