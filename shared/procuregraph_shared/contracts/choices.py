"""A model that an admin names as VENDOR/NAME, and what a free check finds out about a provider."""

from typing import Annotated, Self, get_args

from pydantic import AfterValidator, Field, model_validator

from procuregraph_shared.contracts.base import Contract, Name
from procuregraph_shared.contracts.catalogue import (
    KeyVariable,
    ModelName,
    Provider,
    Url,
    VendorName,
    model_id,
)
from procuregraph_shared.contracts.offers import Price


def _with_vendor(text: str) -> str:
    vendor, _, name = text.partition("/")
    if vendor not in get_args(VendorName) or not name.strip("/"):
        raise ValueError(
            f"write VENDOR/NAME, where VENDOR is one of {', '.join(get_args(VendorName))}; for "
            "any other compatible server, set OPENAI_BASE_URL and write openai/NAME"
        )
    return text


class ModelChoice(Contract):
    """Whatever is left out comes from the saga's variables, or is looked up."""

    model: Annotated[ModelName, AfterValidator(_with_vendor)]
    id: Name | None = None
    url: Url | None = None
    api_key_env: KeyVariable | None = None
    send_key: bool = True
    """False keeps the vendor's key from a server that needs none."""
    input_price: Price | None = None
    cached_price: Price | None = None
    output_price: Price | None = None
    context_tokens: int | None = Field(None, ge=256)
    max_batch: int = Field(25, ge=1, le=10_000)
    concurrency: int = Field(8, ge=1, le=32)
    skip_check: bool | None = None

    @model_validator(mode="after")
    def _has_whole_prices(self) -> Self:
        given = (self.input_price, self.output_price)
        if any((*given, self.cached_price)) and not all(given):
            raise ValueError("give both input_price and output_price, or no price")
        return self

    @property
    def vendor(self) -> str:
        return self.model.partition("/")[0]

    @property
    def name(self) -> str:
        return self.model.partition("/")[2]

    @property
    def provider_id(self) -> str:
        return self.id or model_id(self.vendor, self.name)


class Finding(Contract):
    provider: str
    problem: str | None = None
    """Why it cannot be bought from."""
    detail: str | None = None
    """The cause and the remedy, in our own words."""
    entry: Provider | None = None
    """For a model that was named: its catalogue entry, as far as it could be filled in."""
    price_source: str | None = None
