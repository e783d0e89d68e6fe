"""OpenRouter. A model may have several endpoints, and its list shows the cheapest one's price."""

import json
import time
import uuid
from collections.abc import Mapping
from decimal import Decimal

from pydantic import BaseModel, ValidationError

from procuregraph_sandbox.catalogue import Offer, ProfileName
from procuregraph_sandbox.models.bill import Charge
from procuregraph_sandbox.models.chat import Chat, Endpoint
from procuregraph_sandbox.models.profiles import anthropic, openai
from procuregraph_sandbox.models.profiles.compatible import Errors, Json, Profile, pricing
from procuregraph_sandbox.models.refusal import Refusal, Trouble

_UPSTREAM_CHECKS = {"anthropic": anthropic.check_schema, "openai": openai.check_format}


class _Preferences(BaseModel):
    max_price: dict[str, Decimal] = {}
    """Dollars a million tokens."""
    require_parameters: bool = False


def _error(status: int, message: str, **metadata: object) -> Refusal:
    return Refusal(status, message, extra={"metadata": metadata})


class OpenRouter(Profile):
    name: ProfileName = "openrouter"
    request_id_header = "x-generation-id"
    context_tokens = 128_000
    ceiling_takes_context = True
    cache = (1024, 128)
    sends_retry_after = ("rate_limit", "in_flight_budget")
    errors: Errors = {
        "wrong_key": Refusal(401, "User not found."),
        "unknown_model": Refusal(400, "{model} is not a valid model ID"),
        "too_long": _error(
            400,
            "This endpoint's maximum context length is {context} tokens. Yours has {tokens}.",
            error_type="context_length_exceeded",
        ),
        "filtered": _error(403, "{model} requires moderation. Your input was flagged."),
        "no_credit": _error(402, "Insufficient credits.", limit_source="openrouter_credits"),
        "rate_limit": _error(429, "Rate limit exceeded", error_type="rate_limit_exceeded"),
        "daily_quota": Refusal(429, "Rate limit exceeded: free-models-per-day."),
        "in_flight_budget": _error(
            402,
            "This would exceed your available credits, given your in-flight requests.",
            reason="in_flight_budget_exhausted",
            limit_source="openrouter_in_flight_budget",
        ),
    }

    def check(self, chat: Chat, offer: Offer) -> None:
        """It drops fields that a model does not take, but passes a schema on to its maker."""
        author = offer.model_name.partition("/")[0]
        try:
            if author in _UPSTREAM_CHECKS:
                _UPSTREAM_CHECKS[author](chat)
        except Refusal as upstream:
            raw = json.dumps({"error": {"message": upstream.message, "param": upstream.param}})
            raise _error(400, "Provider returned error", raw=raw, provider_name=author) from None

    def effort(self, chat: Chat) -> str | None:
        match chat.others.get("reasoning"):
            case {"enabled": False}:
                return "none"
            case {"effort": str(effort)}:
                return effort
        return chat.reasoning_effort

    def endpoints(self, offer: Offer) -> list[Endpoint]:
        (listed,) = super().endpoints(offer)
        if offer.dearer_by is None:
            return [listed]
        return [listed, Endpoint("Dearer", *(p * Decimal(offer.dearer_by) for p in listed[1:]))]

    def route(self, chat: Chat, offer: Offer) -> Endpoint:
        """The dearest that the request allows, which is the worst that balancing could do."""
        try:
            wishes = _Preferences.model_validate(chat.others.get("provider", {}))
        except ValidationError:
            raise Refusal(400, "provider: Invalid input") from None
        endpoints = self.endpoints(offer)
        if wishes.require_parameters:
            needed = _parameters_in(chat)
            endpoints = [each for each in endpoints if needed <= set(self._takes(each, offer))]
            if not endpoints:
                raise Refusal(404, "No endpoints found that can handle the requested parameters.")
        for endpoint in reversed(endpoints):
            asked = {"prompt": endpoint.input, "completion": endpoint.output}
            if all(price <= wishes.max_price.get(name, price) for name, price in asked.items()):
                return endpoint
        raise Refusal(404, "No endpoints found that satisfy the max price for this request")

    def _takes(self, endpoint: Endpoint, offer: Offer) -> list[str]:
        taken = ["max_tokens", "response_format", *(["reasoning"] if offer.thinks else [])]
        if not (offer.thinks and offer.model_name.startswith("openai/")):
            taken.append("temperature")
        if endpoint == self.endpoints(offer)[-1]:
            taken.append("structured_outputs")
        return taken

    def new_ids(self) -> tuple[str, str]:
        generation = f"gen-{int(time.time())}-{uuid.uuid4().hex[:20]}"
        return generation, generation

    def message(self, text: str, thoughts: str) -> Json:
        return super().message(text, "") | {"reasoning": thoughts or None}

    def completion(self, message: Json | None, charge: Charge) -> Json:
        return super().completion(message, charge) | {"provider": charge.endpoint}

    def usage(self, charge: Charge) -> Json:
        cost = {"cost": float(charge.dollars), "is_byok": False}
        return super().usage(charge) | openai.token_details(charge) | cost

    def refusal(self, trouble: Trouble, **facts: object) -> Refusal:
        refusal = super().refusal(trouble, **facts)
        if trouble == "filtered":  # It quotes the row, which a client must keep out of its logs.
            quoted = str(facts["row"])[:100]
            refusal.extra["metadata"] = {"reasons": ["violence"], "flagged_input": quoted}
        return refusal

    def check_reader(self, path: str, headers: Mapping[str, str], key: str | None) -> None:
        """Its list of models is public, and so says nothing about a key."""
        if path == "key":
            super().check_reader(path, headers, key)

    def get(self, path: str, offers: Mapping[str, Offer]) -> Json:
        if path == "key":
            return {"data": {"label": "sandbox", "limit": None, "limit_remaining": None}}
        if path == "models":
            return {"data": [self.card(offer) for offer in offers.values()]}
        offer = offers.get(path.removeprefix("models/").removesuffix("/endpoints"))
        if offer is None or path != f"models/{offer.model_name}/endpoints":
            raise Refusal(404, "Not Found")
        endpoints = [
            {"provider_name": each.name, "tag": each.name.lower(), **self._terms(each, offer)}
            for each in self.endpoints(offer)
        ]
        return {"data": {"id": offer.model_name, "name": offer.model_name, "endpoints": endpoints}}

    def card(self, offer: Offer) -> Json:
        """One endpoint's price, beside what another takes."""
        endpoints = self.endpoints(offer)
        terms = self._terms(endpoints[-1], offer) | {"pricing": pricing(endpoints[0])}
        return {"id": offer.model_name, "name": offer.model_name, "created": 0, **terms}

    def _terms(self, endpoint: Endpoint, offer: Offer) -> Json:
        return {
            "context_length": self.context(offer),
            "pricing": pricing(endpoint),
            "supported_parameters": self._takes(endpoint, offer),
        }


def _parameters_in(chat: Chat) -> set[str]:
    used = {
        "structured_outputs": chat.response_format.type == "json_schema",
        "temperature": chat.temperature is not None,
        "reasoning": "reasoning" in chat.others or chat.reasoning_effort is not None,
    }
    return {name for name, is_used in used.items() if is_used}
