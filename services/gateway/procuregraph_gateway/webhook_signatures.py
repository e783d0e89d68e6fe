"""Checks that a webhook came from a card issuer. Pass the body exactly as it arrived.

An event is only a cue to ask the issuer about a card, so nothing else in it is read.
"""

import hmac
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import orjson
from standardwebhooks import Webhook, WebhookVerificationError


class BadSignature(Exception):
    """The sender is not known to be the issuer."""


class MalformedEvent(Exception):
    """The issuer signed something that is not an event."""


@dataclass(frozen=True)
class Event:
    id: str
    card_id: str | None  # None when the event is not about a card


def verify_rain(body: bytes, headers: Mapping[str, str], secret: str) -> Event:
    """Rain signs no timestamp, so only the event's id guards against a replay."""
    _require(secret)
    expected = hmac.new(secret.encode(), body, "sha256").hexdigest().encode()
    if not any(
        hmac.compare_digest(expected, value.encode())
        for name, value in headers.items()
        # While a key is being rotated, ours may be either of the two.
        if name.lower() in ("signature", "secondary-signature")
    ):
        raise BadSignature("the signature does not match the body and Rain's webhook secret")
    event = _parse(body)
    if (event_id := _text_at(event, "id")) is None:
        raise MalformedEvent("the event has no id")
    path = ("id",) if event.get("resource") == "card" else ("spend", "cardId")
    return Event(event_id, _text_at(event, "body", *path))


def verify_lithic(body: bytes, headers: Mapping[str, str], secret: str) -> Event:
    """Use the library behind Lithic's SDK: any listed signature, within five minutes of now."""
    _require(secret)
    lowered = {name.lower(): value for name, value in headers.items()}
    try:
        Webhook(secret).verify(body, lowered, json_parse=False)
    except WebhookVerificationError as error:
        raise BadSignature(f"Lithic's signature was not accepted: {error}") from None
    return Event(lowered["webhook-id"], _text_at(_parse(body), "card_token"))


def _require(secret: str) -> None:
    # Anyone can sign with an empty key.
    if not secret:
        raise BadSignature("no webhook secret is set for this issuer")


def _parse(body: bytes) -> dict[str, Any]:
    try:
        event = orjson.loads(body)
    except orjson.JSONDecodeError:
        event = None
    if not isinstance(event, dict):
        raise MalformedEvent("the body is not a JSON object")
    return event


def _text_at(value: object, *path: str) -> str | None:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, str) and value else None
