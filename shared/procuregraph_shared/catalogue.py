"""Providers as an admin lists them, and what their work costs."""

import re
from collections import Counter
from collections.abc import Mapping
from fractions import Fraction
from math import ceil
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from procuregraph_shared.contract import Contract, Name
from procuregraph_shared.money import CENT, DOLLAR, Micros

RailName = Literal["x402", "card", "metered"]

CallSizes = Mapping[int, int]
"""How many calls there are of each size, in items."""

USDC = {
    "eip155:8453": "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913",  # Base
    "eip155:84532": "0x036CbD53842c5426634e7929541eC2318f3dCF7e",  # Base Sepolia
    "eip155:10143": "0x534b2f3A21130d7a60830c2Df862319e593943A3",  # Monad testnet
}

CARD_EXPOSURE = Fraction(6, 5)
"""Rain lets a card be charged a fifth more than it was asked for, so that much is reserved."""

SPARE_CALLS = 2
"""How many metered calls with an unknown outcome a reservation leaves room to buy again."""


def _price(value: object) -> str:
    if not isinstance(value, str) or not re.fullmatch(r"[0-9]{1,6}(\.[0-9]{1,12})?", value):
        raise ValueError('write the price as dollars in quotes, like "0.002"')
    return value


def _url(value: str) -> str:
    parts = urlsplit(value)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("this must be an http or https address, like https://labels.example/v1")
    if parts.username is not None or not value.isprintable() or " " in value:
        raise ValueError("an address holds no spaces or credentials; name a key with api_key_env")
    return value


def _key_variable(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError("give the name of an environment variable, not the key itself")
    if name.upper().startswith("PROCUREGRAPH_"):
        raise ValueError("ProcureGraph's own settings are never sent to a provider")
    return name


Price = Annotated[str, BeforeValidator(_price)]
Url = Annotated[str, AfterValidator(_url)]
Address = Annotated[str, Field(pattern=r"^0x[0-9a-fA-F]{40}$")]
Network = Annotated[str, Field(pattern=r"^eip155:[1-9][0-9]{0,17}$")]


class Offer(Contract):
    """A provider's commercial terms. Unlike its addresses, these go into the ledger."""

    provider: Name
    rail: RailName
    payee: str
    network: str | None = None
    asset: str | None = None
    price_per_item: Price
    max_batch: int
    max_examples: int = 0
    concurrency: int = 1
    has_trial: bool = False
    listed: bool = True
    """The operator put it in the catalogue."""

    def price(self, items: int) -> Micros:
        return ceil(Fraction(self.price_per_item) * items * DOLLAR)

    def cost(self, calls: CallSizes) -> Micros:
        """What these calls cost if all goes well."""
        if self.rail == "card":
            return _whole_cents(self.price(sum(size * count for size, count in calls.items())))
        return sum(self.price(size) * count for size, count in calls.items())

    def exposure(self, calls: CallSizes) -> Micros:
        """The least that must be reserved for these calls."""
        cost = self.cost(calls)
        return _whole_cents(cost * CARD_EXPOSURE) if self.rail == "card" else cost

    def spare(self, calls: CallSizes) -> Micros:
        """The most that may be reserved on top of the exposure."""
        if self.rail != "metered":
            return 0
        return min(SPARE_CALLS, sum(calls.values())) * self.price(max(calls, default=0))

    def for_auditions(self) -> "Offer":
        if not self.has_trial:
            return self
        free = {"rail": "metered", "price_per_item": "0", "network": None, "asset": None}
        return self.model_copy(update=free)


def _whole_cents(amount: Micros | Fraction) -> Micros:
    return ceil(Fraction(amount, CENT)) * CENT


_NEEDED_BY_RAIL = {
    "x402": ("network", "pay_to"),
    "card": ("checkout_url", "merchant_id", "merchant_category"),
}


class Provider(Contract):
    id: Name
    url: Url
    api: Literal["labels"] = "labels"
    rail: RailName
    price_per_item: Price
    max_batch: int = Field(100, ge=1, le=10_000)
    max_examples: int = Field(0, ge=0, le=100_000)
    concurrency: int = Field(4, ge=1, le=32)
    trial_url: Url | None = None
    api_key_env: Annotated[str, AfterValidator(_key_variable)] | None = None
    docs: str | None = Field(None, max_length=20_000, pattern=r"^[^\x00]*$")
    network: Network | None = None
    pay_to: Address | None = None
    asset: Address | None = None
    checkout_url: Url | None = None
    merchant_id: Name | None = None
    merchant_category: Annotated[str, Field(pattern=r"^[0-9]{4}$")] | None = None

    @model_validator(mode="after")
    def _fits_its_rail(self) -> Self:
        for rail, fields in _NEEDED_BY_RAIL.items():
            for field in fields:
                if rail == self.rail and getattr(self, field) is None:
                    raise ValueError(f'{self.id} has rail = "{rail}", so it needs {field}')
                if rail != self.rail and getattr(self, field) is not None:
                    raise ValueError(f'{self.id} has {field}, which is only for rail = "{rail}"')
        if self.rail == "x402" and not self.asset and self.network not in USDC:
            raise ValueError(f"{self.id} needs asset, the address of USDC on {self.network}")
        if self.rail != "metered" and not Fraction(self.price_per_item):
            raise ValueError(f'{self.id} is free, so give it rail = "metered"')
        return self

    def offer(self) -> Offer:
        return Offer(
            provider=self.id,
            rail=self.rail,
            payee=self.pay_to or self.merchant_id or self.id,
            network=self.network,
            asset=(self.asset or USDC[self.network]) if self.network else None,
            price_per_item=self.price_per_item,
            max_batch=self.max_batch,
            max_examples=self.max_examples,
            concurrency=self.concurrency,
            has_trial=self.trial_url is not None,
        )


class Catalogue(Contract):
    provider: list[Provider] = Field([], max_length=200)

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if not self.provider:
            raise ValueError("the catalogue lists no provider; start each with [[provider]]")
        for id, count in Counter(provider.id for provider in self.provider).items():
            if count > 1:
                raise ValueError(f"{count} providers have the id {id}; give each its own")
        return self
