"""Catalogue entries as a table."""

from collections.abc import Iterable, Mapping
from typing import Any

from rich.table import Table
from rich.text import Text

from procuregraph_cli.terminal import table, text
from procuregraph_shared.models.pricing import OWN_PRICE
from procuregraph_shared.models.vendors import is_on_this_machine, shown_address

Entry = Mapping[str, Any]


def entries_table(entries: Iterable[Entry], sources: Mapping[str, str | None] = {}) -> Table:
    def row(entry: Entry) -> list[str]:
        source = sources.get(entry["id"])
        origin = f", from {source}" if source and source != OWN_PRICE else ""
        key = entry.get("api_key_env") or ""
        return [entry["id"], shown_address(entry["url"]), key, price(entry) + origin]

    return table(["Provider", "Address", "Key", "Price"], map(row, entries))


def real_money_warning(entries: Iterable[Entry]) -> list[Text]:
    """For the sandbox, where all else is paid in play money."""
    real = [entry["id"] for entry in entries if not is_on_this_machine(entry["url"])]
    warning = f"Warning: calls to {', '.join(real)} cost real money, even from the sandbox."
    return [text(warning, "yellow")] if real else []


def price(entry: Entry) -> str:
    def is_due(name: str) -> bool:
        return bool((entry.get(name) or "").strip("0."))

    parts = []
    if is_due("input_price") or is_due("output_price"):
        cached = f" (${entry['cached_price']} cached)" if entry.get("cached_price") else ""
        parts = [f"${entry['input_price']} in{cached}, ${entry['output_price']} out per 1M tokens"]
    for name, unit in (("price_per_item", "an item"), ("price_per_call", "a call")):
        parts += [f"${entry.get(name)} {unit}"] * is_due(name)
    is_priced = any(entry.get(name) for name in ("input_price", "price_per_item", "price_per_call"))
    return " + ".join(parts) or ("free" if is_priced else "looked up for each purchase")
