"""The merchant's requests and replies, as far as it supports the Agentic Commerce Protocol."""

import secrets
from typing import Any, Literal

from pydantic import AwareDatetime, BaseModel, Field

from .api import Json
from .records import Cents


class _Item(BaseModel):
    id: Literal["labels"]
    quantity: int = Field(strict=True, ge=1)


class NewSession(BaseModel):
    line_items: tuple[_Item]
    currency: Literal["usd"]
    capabilities: Json


class _PaymentMethod(BaseModel):
    type: Literal["card"]
    card_number_type: Literal["fpan"]
    number: str
    cvc: str
    exp_month: str
    exp_year: str


class _Allowance(BaseModel):
    reason: Literal["one_time"]
    max_amount: Cents
    currency: Literal["usd"]
    checkout_session_id: str
    merchant_id: str
    expires_at: AwareDatetime


class Delegation(BaseModel):
    payment_method: _PaymentMethod
    allowance: _Allowance
    risk_signals: list[Json]
    metadata: Json


class _Credential(BaseModel):
    token: str


class _Instrument(BaseModel):
    credential: _Credential


class _Payment(BaseModel):
    handler_id: Literal["card_tokenized"]
    instrument: _Instrument


class Completion(BaseModel):
    payment_data: _Payment


class Work(BaseModel):
    items: list[Any] = Field(min_length=1)


class Delivery(BaseModel):
    reply: Json


class Session(BaseModel):
    id: str = Field(default_factory=lambda: f"cs_{secrets.token_hex(16)}")
    order_id: str = Field(default_factory=lambda: f"ord_{secrets.token_hex(16)}")
    status: str = "ready_for_payment"
    items: int
    used: int = 0
    cents: int
    messages: list[Json] = []


def session_json(session: Session, merchant_id: str, url: str) -> Json:
    totals = [{"type": "total", "display_text": "Total", "amount": session.cents}]
    line = {"id": "line_1", "item": {"id": "labels"}, "quantity": session.items}
    schemas = "https://acp.dev/schemas/handlers/tokenized.card"
    handler = {
        "id": "card_tokenized",
        "name": "dev.acp.tokenized.card",
        "version": "2026-01-22",
        "spec": "https://acp.dev/handlers/tokenized.card",
        "requires_delegate_payment": True,
        "requires_pci_compliance": False,
        "psp": "seller_managed",
        "config_schema": f"{schemas}/config.json",
        "instrument_schemas": [f"{schemas}/instrument.json"],
        "config": {"merchant_id": merchant_id},
    }
    order = {
        "id": session.order_id,
        "checkout_session_id": session.id,
        "permalink_url": f"{url}/checkout_sessions/{session.id}",
    }
    return {
        "id": session.id,
        "status": session.status,
        "currency": "usd",
        "line_items": [line | {"totals": totals}],
        "totals": totals,
        "fulfillment_options": [],
        "messages": session.messages,
        "links": [],
        "capabilities": {"payment": {"handlers": [handler]}},
    } | ({"order": order} if session.status == "completed" else {})
