"""Reads --model, --price and --context, together with the vendors' variables."""

import os
from collections.abc import Sequence
from typing import Any

import click
from pydantic import ValidationError

from procuregraph_cli.commands import BadInput
from procuregraph_shared.contracts.base import BadSettings, explain
from procuregraph_shared.contracts.choices import ModelChoice
from procuregraph_shared.models.vendors import VENDORS, address_in, first_set, may_need_no_key

# fmt: off
price_option = click.option(
    "--price", "prices", multiple=True, metavar="[MODEL=]IN,OUT[,CACHED]",
    help="A model's dollars per million tokens, instead of those that are looked up.")
context_option = click.option(
    "--context", "contexts", multiple=True, metavar="[MODEL=]TOKENS",
    help="A model's context size, instead of the one that is looked up.")
# fmt: on

_PRICES = ("input_price", "output_price", "cached_price")


def read_choices(
    models: Sequence[str], prices: Sequence[str] = (), contexts: Sequence[str] = (), **common: Any
) -> list[ModelChoice]:
    fields: dict[str, dict[str, Any]] = {model: {"model": model, **common} for model in models}
    for given in prices:
        model, value = _for_model("--price", given, list(fields))
        try:
            fields[model] |= read_prices(value)
        except ValueError as error:
            raise BadInput(f"--price {given}: {error}") from None
    for given in contexts:
        model, value = _for_model("--context", given, list(fields))
        fields[model]["context_tokens"] = value
    choices = list(map(_validated, fields.values()))
    ids = [choice.provider_id for choice in choices]
    if twice := [choice.model for choice in choices if ids.count(choice.provider_id) > 1]:
        raise BadInput(
            f"{' and '.join(twice)} would have the same id. Add each by itself, with "
            "`procuregraph providers add MODEL --id ID`."
        )
    return choices


def read_prices(text: str) -> dict[str, str]:
    parts = [part.strip().removeprefix("$") for part in text.split(",")]
    prices = {name: "0" * p.startswith(".") + p for name, p in zip(_PRICES, parts, strict=False)}
    try:
        if len(parts) in (2, 3):
            ModelChoice.model_validate({"model": "openai/any", **prices})
            return prices
    except ValidationError:
        pass
    raise ValueError("write dollars per million tokens in and out, like 0.15,0.60, or 0,0 if free")


def _for_model(flag: str, given: str, models: list[str]) -> tuple[str, str]:
    model, _, value = given.rpartition("=")
    if not model and len(models) == 1:
        return models[0], value
    if model not in models:
        example = f", like {flag} {models[0]}={value}" if models else ", and give it as --model"
        raise BadInput(f"{flag} {given}: say which of the models it is for{example}.")
    return model, value


def _validated(fields: dict[str, Any]) -> ModelChoice:
    try:
        return ModelChoice.model_validate(fields)
    except ValidationError as error:
        raise BadInput(
            f"{fields['model']}: {explain(error.errors())}".replace(": model:", ":")
        ) from None


def as_set_here(choice: ModelChoice, is_local: bool) -> ModelChoice:
    """With what this command's variables say. The saga's own settle whatever is left.

    The local stack is handed this command's key, so it must get the address that goes with it.
    """
    vendor = VENDORS[choice.vendor]
    try:
        url = choice.url or address_in(os.environ, choice.vendor)
    except BadSettings as error:
        raise BadInput(str(error)) from None
    known: dict[str, Any] = {"url": url}
    if not choice.api_key_env:
        key = first_set(vendor.key_variables, os.environ)
        # A key belongs with its variable's address, and not with one that a flag gives.
        if url and may_need_no_key(choice.vendor, url) and (choice.url or (is_local and not key)):
            known["send_key"] = False
        elif key and is_local:
            known |= {"api_key_env": key, "url": url or vendor.address}
    if choice.vendor == "ollama" and not choice.context_tokens:
        told = os.environ.get("OLLAMA_CONTEXT_LENGTH", "").strip()
        known["context_tokens"] = None if told in ("", "0") else told
    return _validated(choice.model_dump() | known)
